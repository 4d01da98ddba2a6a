import type { NotChecked } from '../checks/finding.js';
import { describeRef, refKey } from '../cluster/facts/meta.js';
import { grouped } from '../util/grouped.js';
import { counted } from '../util/phrases.js';
import type { FileNote, Position, Report, ReportedFinding } from './report.js';

// The wording that all report formats share.

const NAMED_EXAMPLES = 2;
const LISTED_GROUPS = 8;

// Control characters, line and paragraph separators, bidirectional controls, and characters that XML cannot hold.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

/** Escapes text into one line in which no character can act as a command to a terminal, a log or a parser. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function describePosition({ file, line }: Position): string {
  return file === undefined ? '' : line === undefined ? file : `${file}:${line}`;
}

export function describeNote(note: FileNote): string {
  return note.file === undefined ? note.reason : `${describePosition(note)}: ${note.reason}`;
}

export function verdictOf({ action, certainty, rule }: ReportedFinding): string {
  if (action === 'off') return 'excused';
  if (rule) return 'breaks rule';
  return certainty === 'certain' ? 'will stall' : 'may stall';
}

export function headlineOf(finding: ReportedFinding): string {
  return `${verdictOf(finding)}: ${describeRef(finding.object)}`;
}

/** The lines that follow a finding's message, each as a label and its text. */
export function notesOf({
  doubts,
  symptom,
  fix,
  excused,
  change,
  fails,
  action,
  certainty,
  because,
}: ReportedFinding): [string, string][] {
  // With `--fail-on possible`, the policy is not why a warning fails.
  const isUsualAction = fails === (certainty === 'certain') || (fails && action === 'warn');
  const notes: [string, string | undefined][] = [
    ...doubts.map(({ text }): [string, string] => ['doubt', text]),
    ['you would see', symptom],
    ['fix', fix],
    ['found in', change],
    ['excused', excused],
    [fails ? 'fails' : 'does not fail', excused || isUsualAction ? undefined : because],
  ];
  return notes.filter((note): note is [string, string] => Boolean(note[1]));
}

export function detailsOf(finding: ReportedFinding): string[] {
  return [finding.message, ...notesOf(finding).map(([label, text]) => `${label}: ${text}`)];
}

export function tallyOf({ findings, errors, counts, skipped, notChecked }: Report): string {
  const unrendered = new Set(
    notChecked
      .filter(({ cause }) => cause === 'not-rendered')
      .map(({ file, object }) => `${file} ${object && refKey(object)}`),
  ).size;
  const changed = notChecked.filter(({ isChanged }) => isChanged).length;
  const open = findings.filter(({ action }) => action !== 'off');
  const failing = open.filter(({ fails }) => fails).length;
  const parts = [
    open.length === 0 && 'no findings',
    failing > 0 && counted(failing, 'failure'),
    open.length > failing && counted(open.length - failing, 'warning'),
    changed > 0 && `${changed} changed and not checked`,
    counts.excused > 0 && `${counts.excused} excused`,
    counts.preexisting && `${counts.preexisting} already in the base revision`,
    errors.length > 0 && counted(errors.length, 'error'),
    skipped.length > 0 && `${counted(skipped.length, 'file')} skipped`,
  ];
  const where = counts.files === undefined ? '' : ` in ${counted(counts.files, 'file')}`;
  return `${counted(counts.workloads, 'workload')} checked${where}${unrendered ? `, ${counted(unrendered, 'release')} not rendered` : ''}: ${parts.filter(Boolean).join(', ')}`;
}

function largestGroupsFirst<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  return [...grouped(items, keyOf).values()].sort((a, b) => b.length - a.length);
}

function someOf(names: readonly (string | undefined)[], most: number): string {
  const unique = [...new Set(names.filter(Boolean))];
  if (unique.length <= most + 1) return unique.join(', ');
  return `${unique.slice(0, most).join(', ')} and ${unique.length - most} more`;
}

/** A skipped file has no cause. */
type Note = Omit<NotChecked, 'cause'>;

const rootCause = (note: Note): string => note.rootCause ?? note.reason;

function describeGaps(gaps: readonly Note[], most: number): string {
  const first = gaps[0] as Note;
  const { flag } = first;
  const reason = gaps.every((gap) => gap.reason === first.reason) ? first.reason : rootCause(first);
  const checks = someOf(
    gaps.map(({ check }) => check),
    most + 1,
  );
  const subjects = someOf(
    gaps.map((gap) => (gap.object ? describeRef(gap.object) : describePosition(gap))),
    most,
  );
  const what = checks && subjects ? `${checks} for ${subjects}` : checks || subjects;
  return `${what ? `${what}: ` : ''}${reason}${flag ? ` (use ${flag})` : ''}`;
}

function shortened(lines: readonly string[], verbose: boolean): readonly string[] {
  if (verbose || lines.length <= LISTED_GROUPS + 1) return lines;
  return [...lines.slice(0, LISTED_GROUPS), `and for ${lines.length - LISTED_GROUPS} more reasons (use --verbose)`];
}

/** What was not checked, a line per reason. */
export function gapLines({ notChecked }: Pick<Report, 'notChecked'>, verbose = false): readonly string[] {
  const groups = largestGroupsFirst(
    notChecked.filter(({ isChanged }) => !isChanged),
    (gap) => `${verbose ? gap.reason : rootCause(gap)} ${gap.flag}`,
  );
  return shortened(
    groups.map((gaps) => describeGaps(gaps, verbose ? Infinity : NAMED_EXAMPLES)),
    verbose,
  );
}

/** What the branch changed and podflight could not check. Nothing of it is folded away. */
export function changedGapLines({ notChecked }: Report): string[] {
  return largestGroupsFirst(
    notChecked.filter(({ isChanged }) => isChanged),
    ({ reason }) => reason,
  ).map((gaps) => describeGaps(gaps, Infinity));
}

/** The skipped files, a line per reason. */
export function skippedLines({ skipped }: Report, verbose = false): readonly string[] {
  const groups = largestGroupsFirst(skipped, ({ reason }) => reason);
  return shortened(
    groups.map((notes) => describeGaps(notes, verbose ? Infinity : NAMED_EXAMPLES)),
    verbose,
  );
}
