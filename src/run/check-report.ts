import type { NotChecked } from '../checks/finding.js';
import { refKey } from '../cluster/facts/meta.js';
import type { Report, ReportedFinding } from '../report/report.js';
import { reachesThreshold } from '../report/threshold.js';
import { distinct } from '../util/distinct.js';
import type { CheckedChange } from './check-change.js';
import type { CheckSettings } from './check-settings.js';
import { NOT_PROBED } from './runtime.js';

/** What reading the input left out, and how much it read. */
export type InputSummary = Pick<Report, 'notChecked' | 'skipped' | 'errors'> & { filesRead?: number; ignored?: number };

const NOTHING_TO_CHECK = 'found no Pod or workload to check (pass --allow-empty if that is expected)';

function withFlag(gap: NotChecked, { live, cluster }: CheckSettings): NotChecked {
  if (live || gap.cause !== 'not-in-view') return gap;
  return { ...gap, flag: cluster?.length ? '--live or a fuller --cluster' : '--cluster or --live' };
}

function gapKey({ check, object, file, line, reason }: NotChecked): string {
  return `${check} ${object && refKey(object)} ${file} ${line} ${reason}`;
}

function byPosition(
  { file: a = '', line: lineA = 0 }: ReportedFinding,
  { file: b = '', line: lineB = 0 }: ReportedFinding,
): number {
  return a === b ? lineA - lineB : a < b ? -1 : 1;
}

function findingsOf(
  changes: readonly CheckedChange[],
  { failOn = 'deny', showExcused }: CheckSettings,
): ReportedFinding[] {
  return changes.flatMap(({ name, findings }) =>
    findings
      .filter(({ action, excused }) => action !== 'off' || (showExcused && excused !== undefined))
      .map((finding) => ({
        ...finding,
        change: changes.length > 1 && name && name !== finding.file ? name : undefined,
        fails: reachesThreshold(finding, failOn),
      }))
      .sort(byPosition),
  );
}

export function reportOf(changes: readonly CheckedChange[], reading: InputSummary, settings: CheckSettings): Report {
  const total = (count: (change: CheckedChange) => number): number =>
    changes.reduce((sum, change) => sum + count(change), 0);
  const workloads = total((change) => change.workloads);
  const gaps = changes.flatMap(({ notChecked }) => notChecked).map((gap) => withFlag(gap, settings));
  if (workloads > 0 && !settings.probeRegistries) gaps.push(NOT_PROBED);
  const checkedNothing = workloads + total(({ clusterChanges, findings }) => clusterChanges + findings.length) === 0;
  const isEmptyRun = checkedNothing && !reading.ignored && !settings.allowEmpty && reading.errors.length === 0;
  return {
    findings: findingsOf(changes, settings),
    notChecked: distinct([...reading.notChecked, ...gaps], gapKey),
    failsOnUnchecked: settings.failOnUnchecked,
    skipped: reading.skipped,
    errors: isEmptyRun ? [{ reason: NOTHING_TO_CHECK }] : reading.errors,
    counts: {
      workloads,
      files: reading.filesRead,
      excused: total(({ findings }) => findings.filter(({ excused }) => excused !== undefined).length),
      preexisting: settings.base === undefined ? undefined : total((change) => change.preexisting),
    },
  };
}
