import { describeRef } from '../cluster/facts/meta.js';
import { counted } from '../util/phrases.js';
import type { Origin } from './origin.js';
import type { RenderOptions, Report, ReportedFinding } from './report.js';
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

// GitHub refuses a comment of more than 65,536 characters.
export const ROOM_FOR_FINDINGS = 45_000;
const ROOM_PER_LIST = 5_000;

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest: number, run) => Math.max(longest, run.length), 0);
}

/** Uses a code span, because escaping alone cannot rule out markup, links, mentions and emoji. */
export function code(text: string): string {
  const safe = printable(text).replaceAll('##[', '## [');
  const longestRun = longestBacktickRun(safe);
  const fence = '`'.repeat(longestRun + 1);
  const padding = longestRun > 0 ? ' ' : '';
  return `${fence}${padding}${safe}${padding}${fence}`;
}

/** A fenced block, for text of several lines. */
export function block(lines: readonly string[]): string {
  const text = lines
    .map((line) =>
      printable(line)
        .replaceAll('##[', '## [')
        .replace(/^\s*::/, '\\::'),
    )
    .join('\n');
  const fence = '`'.repeat(Math.max(2, longestBacktickRun(text)) + 1);
  return `${fence}text\n${text}\n${fence}`;
}

export function originLine({ cluster, policy }: Origin): string {
  return `Cluster: ${code(cluster)}. Policy: ${code(policy)}.`;
}

export function findingSection(finding: ReportedFinding): string {
  const { object, check, field, message } = finding;
  const where = [describePosition(finding), field].filter(Boolean).map(code).join(' ');
  const details = [message, ...notesOf(finding).map(([label, text]) => `${label}: ${text}`)];
  return `**${verdictOf(finding)}** ${code(describeRef(object))} ${code(check)}  \n${where}\n\n${block(details)}`;
}

/** Keeps the parts that fit in `room`, and adds a line that counts the rest. */
export function fitting(parts: readonly string[], room: number, noun: string): string[] {
  let used = 0;
  const kept = parts.filter((part) => {
    const fits = used + part.length + 2 <= room;
    if (fits) used += part.length + 2;
    return fits;
  });
  return kept.length === parts.length ? kept : [...kept, `and ${counted(parts.length - kept.length, `more ${noun}`)}`];
}

export function listSection(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`**${title}**\n\n${block(fitting(lines, ROOM_PER_LIST, 'line'))}`] : [];
}

/** For a pull-request comment or a job summary. */
export function renderMarkdown(report: Report, { verbose }: RenderOptions): string {
  const failuresFirst = report.findings.toSorted((a, b) => Number(b.fails) - Number(a.fails));
  const sections = [
    '### podflight',
    ...listSection('Changed, and not checked', changedGapLines(report)),
    ...fitting(failuresFirst.map(findingSection), ROOM_FOR_FINDINGS, 'finding'),
    ...listSection('Errors', report.errors.map(describeNote)),
    ...listSection('Skipped', skippedLines(report, verbose)),
    ...listSection('Not checked', gapLines(report, verbose)),
    tallyOf(report),
  ];
  return `${sections.join('\n\n')}\n`;
}
