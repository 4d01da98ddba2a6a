import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { MIB } from '../files/limits.js';

const TIME_LIMIT_MS = 180_000;
const LARGEST_OUTPUT_BYTES = 256 * MIB;
const LONGEST_COMPLAINT = 600;

export interface Run {
  /** `missing`: there is no such program. */
  outcome: 'done' | 'failed' | 'missing';
  output: Buffer;
  /** What it wrote to standard error, or why it was stopped. */
  complaint: string;
}

export interface RunOptions {
  cwd: string;
  env?: Record<string, string>;
  input?: string;
}

/** Runs a program of the user's, with no shell in between. */
export function run(program: string, args: readonly string[], { cwd, env, input }: RunOptions): Promise<Run> {
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, windowsHide: true });
    const output: Buffer[] = [];
    const complaint: Buffer[] = [];
    let bytes = 0;
    const finish = (outcome: Run['outcome'], said: string): void => {
      clearTimeout(timer);
      resolve({ outcome, output: Buffer.concat(outcome === 'done' ? output : []), complaint: said });
    };
    const stop = (reason: string): void => {
      child.kill('SIGKILL');
      child.stdout.destroy();
      child.stderr.destroy();
      finish('failed', reason);
    };
    const timer = setTimeout(() => stop(`it ran for more than ${TIME_LIMIT_MS / 1000} s`), TIME_LIMIT_MS);
    const collect = (chunks: Buffer[], chunk: Buffer): void => {
      bytes += chunk.length;
      if (bytes > LARGEST_OUTPUT_BYTES) stop(`it wrote more than ${LARGEST_OUTPUT_BYTES / MIB} MiB`);
      else chunks.push(chunk);
    };
    child.stdout.on('data', (chunk: Buffer) => collect(output, chunk));
    child.stderr.on('data', (chunk: Buffer) => collect(complaint, chunk));
    child.on('error', (error: NodeJS.ErrnoException) =>
      finish(error.code === 'ENOENT' ? 'missing' : 'failed', error.message),
    );
    child.on('close', (code) => finish(code === 0 ? 'done' : 'failed', Buffer.concat(complaint).toString()));
    // A program that exits without reading breaks the pipe, and its exit status says why.
    child.stdin.on('error', () => undefined).end(input);
  });
}

/** A program's complaint on one line, without its warnings and advice. */
export function gistOf(complaint: string): string {
  const fromError = complaint.slice(Math.max(complaint.search(/^(error|fatal):/im), 0));
  const gist = fromError
    .replace(/^(error|fatal): |Use --debug flag.*/gi, '')
    .replace(/\s+/g, ' ')
    .trim();
  // Go wraps errors from the outside in, so the cause comes last.
  return gist.length > LONGEST_COMPLAINT ? `...${gist.slice(-LONGEST_COMPLAINT)}` : gist;
}

// In the words of `run`, helm, kustomize, git and Go's HTTP client.
const PASSING_FAULT =
  /it ran for more than|cannot fetch|cannot be reached|failed to (fetch|download|do request|perform|run ')|timeout running|dial tcp|status code (429|5\d\d)/;

/** Whether a program's complaint is about the network or time, and so says nothing about the files. */
export function isPassingFault(complaint: string): boolean {
  return PASSING_FAULT.test(complaint);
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

/** Like `Promise.all` over `items.map`, with one at a time for each processor. */
export function mapInParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  return pLimit(availableParallelism()).map(items, work);
}
