import { describeRef } from '../cluster/facts/meta.js';
import type { RenderOptions, Report, ReportedFinding } from './report.js';
import { hasFailures } from './report.js';
import {
  changedGapLines,
  describeNote,
  describePosition,
  gapLines,
  notesOf,
  printable,
  skippedLines,
  tallyOf,
  verdictOf,
} from './wording.js';

const STYLES = { plain: '', bold: '1', dim: '2', red: '1;31', green: '1;32', yellow: '1;33', blue: '34' } as const;

export type Paint = (style: keyof typeof STYLES, text: string) => string;

/** Makes text safe for a terminal, and colours it if asked to. */
export function painter(colour = false): Paint {
  return (style, text) => {
    // GitHub's runner obeys `##[command]` anywhere in a line.
    const safe = printable(text).replaceAll('##[', '## [');
    return colour && STYLES[style] ? `\x1b[${STYLES[style]}m${safe}\x1b[0m` : safe;
  };
}

/** An indented line. GitHub's runner treats a line that starts with `::` as a command, even if it is indented. */
function indented(text: string, paint: Paint): string {
  return `  ${paint('plain', text.replace(/^\s*::/, '\\::'))}`;
}

export function findingLines(finding: ReportedFinding, paint: Paint): string[] {
  const { action, fails, object, check, field, line, excerpt, message } = finding;
  const verdict = paint(action === 'off' ? 'dim' : fails ? 'red' : 'yellow', verdictOf(finding));
  const where = [describePosition(finding), field].filter(Boolean).join('  ');
  return [
    `${verdict}  ${paint('bold', describeRef(object))}  ${paint('dim', `[${check}]`)}`,
    ...(where ? [`  ${paint('blue', '-->')} ${paint('plain', where)}`] : []),
    ...(excerpt && line
      ? [`  ${paint('blue', `${line} |`)} ${paint('plain', excerpt.trim().replaceAll('\t', ' '))}`]
      : []),
    indented(message, paint),
    ...notesOf(finding).map(([label, text]) => `  ${paint('dim', `${label}:`)} ${paint('plain', text)}`),
  ];
}

/** The closing lines: what was left out, and the totals. */
export function coverageLines(report: Report, { colour, verbose }: RenderOptions): string[] {
  const paint = painter(colour);
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [paint('dim', title), ...lines.map((line) => indented(line, paint))] : [];
  const isBad = report.errors.length > 0 || hasFailures(report);
  return [
    ...section('skipped:', skippedLines(report, verbose)),
    ...section('not checked:', gapLines(report, verbose)),
    paint(isBad ? 'red' : report.findings.length > 0 ? 'yellow' : 'green', tallyOf(report)),
  ];
}

export function errorLines(errors: Report['errors'], colour = false): string[] {
  const paint = painter(colour);
  return errors.map((error) => `${paint('red', 'error:')} ${paint('plain', describeNote(error))}`);
}

/** The text leaves out errors, which go to standard error. */
export function renderText(report: Report, options: RenderOptions): string {
  const paint = painter(options.colour);
  const findings = report.findings.flatMap((finding) => [...findingLines(finding, paint), '']);
  const changed = changedGapLines(report).map((line) => indented(line, paint));
  const top =
    changed.length > 0
      ? [paint(report.failsOnUnchecked ? 'red' : 'yellow', 'changed, and not checked:'), ...changed, '']
      : [];
  return `${[...top, ...findings, ...coverageLines(report, options)].join('\n')}\n`;
}
