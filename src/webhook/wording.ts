import type { NotChecked } from '../checks/finding.js';
import { describeRef } from '../cluster/facts/meta.js';
import type { DecidedFinding } from '../policy/decision.js';
import { printable } from '../report/wording.js';
import { counted } from '../util/phrases.js';

// Once a request's warnings pass 4096 characters, the API server cuts each to 256. Other webhooks share that limit.
const LONGEST_WARNING = 256;
const ALL_WARNINGS = 3000;
const ROOM_FOR_GAPS = 3 * LONGEST_WARNING;
const LINES_PER_TEXT = 3;
const DENIALS_SHOWN = 10;
const PREFIX = 'podflight: ';

export function shortened(text: string, longest: number): string {
  return text.length <= longest ? text : `${text.slice(0, longest - 3).replace(/[\ud800-\udbff]$/, '')}...`;
}

export function headlineOf({ rule, certainty, object, check }: DecidedFinding): string {
  const verdict = rule ? 'breaks rule' : certainty === 'certain' ? 'will stall' : 'may stall';
  return `${verdict}: ${describeRef(object)} [${check}]`;
}

export function denialOf(findings: readonly DecidedFinding[]): string {
  const blocks = findings.slice(0, DENIALS_SHOWN).map((finding) => {
    const { field, message, symptom, fix } = finding;
    const doubts = finding.doubts.map(({ text }) => `doubt: ${text}`);
    const lines = [`--> ${field}`, message, ...doubts, symptom && `you would see: ${symptom}`, fix && `fix: ${fix}`];
    return [headlineOf(finding), ...lines.filter(Boolean)].map(printable).join('\n  ');
  });
  const more = findings.length - blocks.length;
  return [...blocks, ...(more > 0 ? [`and ${counted(more, 'more finding')}`] : [])].join('\n');
}

/** The warnings as single lines, each short enough that the API server does not cut it. */
export function warningsOf(findings: readonly DecidedFinding[], gaps: readonly NotChecked[]): string[] {
  const gapLines = fitting(
    describeGaps(gaps).map((text) => [shortened(printable(`${PREFIX}${text}`), LONGEST_WARNING)]),
    ROOM_FOR_GAPS,
    'more reason',
  );
  const findingLines = findings.map((finding) => [
    ...linesOfCause(finding),
    ...finding.doubts.flatMap(({ text }) => sentenceLines('  doubt: ', text)),
    ...(finding.fix ? sentenceLines('  fix: ', finding.fix) : []),
  ]);
  return [...fitting(findingLines, ALL_WARNINGS - lengthOf(gapLines), 'more finding'), ...gapLines];
}

/** Describes what was not checked, with one text for each reason. */
export function describeGaps(gaps: readonly NotChecked[]): string[] {
  const checksByReason = new Map<string, Set<string>>();
  for (const { reason, check } of gaps) {
    const checks = checksByReason.get(reason) ?? new Set();
    checksByReason.set(reason, check ? checks.add(check) : checks);
  }
  return [...checksByReason].map(
    ([reason, checks]) => `not checked: ${reason}${checks.size > 0 ? ` [${[...checks].join(', ')}]` : ''}`,
  );
}

const lengthOf = (lines: readonly string[]): number => lines.reduce((sum, line) => sum + line.length, 0);

/** Keeps whole groups while they fit, and then adds a line that counts the rest. */
function fitting(groups: readonly string[][], room: number, noun: string): string[] {
  const lines: string[] = [];
  for (const [position, group] of groups.entries()) {
    if (lengthOf(lines) + lengthOf(group) > room) {
      return [...lines, `${PREFIX}and ${counted(groups.length - position, noun)}`];
    }
    lines.push(...group);
  }
  return lines;
}

function linesOfCause(finding: DecidedFinding): string[] {
  const head = `${headlineOf(finding)} ${finding.field}`;
  const line = PREFIX + printable(`${head}: ${finding.message}`);
  if (line.length <= LONGEST_WARNING) return [line];
  return [shortened(PREFIX + printable(head), LONGEST_WARNING), ...sentenceLines('  cause: ', finding.message)];
}

/** Breaks a text only between its sentences, because clients show each warning on its own. */
function sentenceLines(label: string, text: string): string[] {
  const lines: string[] = [];
  for (const sentence of printable(text).split('; ')) {
    const longer = `${lines.at(-1)}; ${sentence}`;
    if (lines.length > 0 && longer.length <= LONGEST_WARNING) lines[lines.length - 1] = longer;
    else lines.push(PREFIX + label + sentence);
  }
  return lines.slice(0, LINES_PER_TEXT).map((line) => shortened(line, LONGEST_WARNING));
}
