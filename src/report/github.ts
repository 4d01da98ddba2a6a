import type { Position, RenderOptions, Report, ReportedFinding } from './report.js';
import { coverageLines } from './text.js';
import { detailsOf, headlineOf, printable } from './wording.js';

function data(text: string): string {
  return printable(text).replaceAll('%', '%25');
}

function property(text: string): string {
  return data(text).replaceAll(':', '%3A').replaceAll(',', '%2C');
}

function command(level: string, { file, line }: Position, title: string, lines: readonly string[]): string {
  const properties = Object.entries({ file: file?.replace(/^\.\//, ''), line, title })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${property(String(value))}`);
  return `::${level} ${properties.join()}::${lines.map(data).join('%0A')}`;
}

function annotation(finding: ReportedFinding): string {
  const { fails, action, check } = finding;
  const level = fails ? 'error' : action === 'deny' || action === 'warn' ? 'warning' : 'notice';
  return command(level, finding, `${headlineOf(finding)} [${check}]`, detailsOf(finding));
}

/** Workflow commands, which GitHub Actions shows on the lines of a pull request. */
export function renderGithub(report: Report, options: RenderOptions): string {
  const level = report.failsOnUnchecked ? 'error' : 'warning';
  const lines = [
    ...report.notChecked
      .filter(({ isChanged }) => isChanged)
      .map((gap) => command(level, gap, 'changed, and not checked', [gap.reason])),
    ...report.findings.map(annotation),
    ...report.errors.map((error) => command('error', error, 'podflight', [error.reason])),
    ...coverageLines(report, { ...options, colour: false }),
  ];
  return `${lines.join('\n')}\n`;
}
