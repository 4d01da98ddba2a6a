import { existsSync, writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { isatty } from 'node:tty';
import { foldersUpFrom, realPath } from '../gitops/tree.js';
import { FORMATS, type Format } from '../report/formats.js';
import type { Position, Report } from '../report/report.js';
import { errorLines } from '../report/text.js';
import { fileError } from '../sources/files/text.js';
import { VERSION } from '../util/version.js';
import { EXIT } from './exit.js';
import type { ReportFile } from './options.js';

const STANDARD_OUTPUT = 1;
const STANDARD_ERROR = 2;

export function usesColour(descriptor: number = STANDARD_OUTPUT): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== '0';
  return TERM !== 'dumb' && isatty(descriptor);
}

export function print(text: string): void {
  // A reader such as `head` may close the pipe early. That must not change the exit status.
  if (process.stdout.listenerCount('error') === 0) {
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EPIPE') return;
      printErrors([{ reason: `cannot write to standard output: ${error.code}` }]);
      process.exit(EXIT.couldNotRun);
    });
  }
  process.stdout.write(text);
}

/** Writes to standard error. A failed write does not change the exit status. */
export function printAside(text: string): void {
  if (process.stderr.listenerCount('error') === 0) process.stderr.on('error', () => {});
  process.stderr.write(text);
}

export function printErrors(errors: Report['errors']): void {
  for (const line of errorLines(errors, usesColour(STANDARD_ERROR))) printAside(`${line}\n`);
}

/** The report goes to standard output, and its errors to standard error too. */
export function printReport(report: Report, format: Format, verbose = false): void {
  print(FORMATS[format](withPathsFor(format, report), { version: VERSION, colour: usesColour(), verbose }));
  printErrors(report.errors);
}

export function saveReport(report: Report, { format, file }: ReportFile, verbose = false): void {
  const text = FORMATS[format](withPathsFor(format, report), { version: VERSION, verbose });
  try {
    writeFileSync(file, text);
  } catch (error) {
    throw fileError(error, file);
  }
}

/** GitHub places annotations and SARIF results by their path from the top of the repository. */
function withPathsFor(format: Format, report: Report): Report {
  if (format !== 'github' && format !== 'sarif') return report;
  const placed = <T extends Position>(entry: T): T => {
    const real = entry.file && realPath(entry.file);
    const top = real && [...foldersUpFrom(real)].find((folder) => existsSync(join(folder, '.git')));
    return top ? { ...entry, file: relative(top, real).replaceAll(sep, '/') } : entry;
  };
  return {
    ...report,
    findings: report.findings.map(placed),
    errors: report.errors.map(placed),
    notChecked: report.notChecked.map(placed),
  };
}
