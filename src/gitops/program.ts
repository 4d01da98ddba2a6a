import { type ExecFileException, execFile } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { MIB } from '../sources/files/limits.js';

const TIME_LIMIT_MS = 180_000;
const LARGEST_OUTPUT_BYTES = 256 * MIB;
const LONGEST_ERROR = 600;

export interface Run {
  /** `missing`: there is no such program. */
  outcome: 'done' | 'failed' | 'missing';
  output: Buffer;
  /** What the program wrote to standard error, or why it was stopped. */
  stderr: string;
}

export interface RunOptions {
  cwd: string;
  env?: Record<string, string>;
  input?: string;
}

/** Runs a program from the user's PATH, without a shell. */
export function run(program: string, args: readonly string[], { cwd, env, input }: RunOptions): Promise<Run> {
  const options = {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'buffer',
    timeout: TIME_LIMIT_MS,
    maxBuffer: LARGEST_OUTPUT_BYTES,
    killSignal: 'SIGKILL',
    windowsHide: true,
  } as const;
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (error, output, stderr) => {
      resolve(error ? failedRun(error, stderr) : { outcome: 'done', output, stderr: stderr.toString() });
    });
    // A program that exits without reading breaks the pipe, and its exit status says why.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

function failedRun(error: ExecFileException, stderr: Buffer): Run {
  const outcome = error.code === 'ENOENT' ? 'missing' : 'failed';
  return { outcome, output: Buffer.alloc(0), stderr: causeOf(error, stderr) };
}

function causeOf({ code, killed, message }: ExecFileException, stderr: Buffer): string {
  if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return `it wrote more than ${LARGEST_OUTPUT_BYTES / MIB} MiB`;
  if (killed) return `it ran for more than ${TIME_LIMIT_MS / 1000} s`;
  // A code such as EACCES means that the program did not start. A number is its exit status.
  return typeof code === 'string' ? message : stderr.toString();
}

/** A program's error output on one line, without its warnings and advice. */
export function summarizeError(stderr: string): string {
  const fromError = stderr.slice(Math.max(stderr.search(/^(error|fatal):/im), 0));
  const summary = fromError
    .replace(/^(error|fatal): |Use --debug flag.*/gi, '')
    .replace(/\s+/g, ' ')
    .trim();
  // Go wraps errors from the outside in, so the cause comes last.
  return summary.length > LONGEST_ERROR ? `...${summary.slice(-LONGEST_ERROR)}` : summary;
}

// The error texts of `run`, helm, kustomize, git and Go's HTTP client.
const TRANSIENT_ERROR =
  /it ran for more than|cannot fetch|cannot be reached|failed to (fetch|download|do request|perform|run ')|timeout running|dial tcp|status code (429|5\d\d)/;

/** Whether a program failed because of the network or a timeout. Such an error says nothing about the files. */
export function isTransientError(stderr: string): boolean {
  return TRANSIENT_ERROR.test(stderr);
}

/** Gives `work` an empty folder outside the repository, and removes it afterwards. */
export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'podflight-')));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Like `Promise.all` over `items.map`, but runs only as many items at once as there are processors. */
export function mapInParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  return pLimit(availableParallelism()).map(items, work);
}
