import type { Finding, NotChecked } from '../checks/finding.js';
import { findingKey, findingOf } from '../checks/finding.js';
import type { Observation } from '../checks/observation.js';
import { type ObjectRef, refKey, refOf } from '../cluster/facts/meta.js';
import type { Gap } from '../cluster/gap.js';
import { gapOf } from '../cluster/gap.js';
import { TooMuchWork } from '../cluster/work-meter.js';
import { messageOf } from '../util/errors.js';

const TOO_MUCH_WORK = gapOf(
  'too-large',
  'it takes more work than one review may do; podflight check --live has no such limit',
);

/** Collects what checks find and what they could not check. */
export class FindingCollector {
  readonly findings: Finding[] = [];
  readonly notChecked: NotChecked[] = [];
  private readonly skippedKeys = new Set<string>();
  private check = '';
  private object: ObjectRef | undefined;

  add(check: Finding['check'], object: ObjectRef, wanted: number, observation: Observation): void {
    const finding = findingOf(check, object, wanted, observation);
    // Two pod sets of one object can have the same template.
    const isRepeated =
      object.podSetOf &&
      this.findings.some((other) => findingKey(other) === findingKey(finding) && other.field === finding.field);
    if (!isRepeated) this.findings.push(finding);
  }

  skip(check: string | undefined, object: ObjectRef | undefined, gap: Gap): void {
    const key = `${check} ${object && refKey(object)} ${gap.reason}`;
    if (this.skippedKeys.has(key)) return;
    this.skippedKeys.add(key);
    this.notChecked.push({ ...(check && { check }), ...(object && { object: refOf(object) }), ...gap });
  }

  /** Records that the running check lacks some facts. */
  readonly skipCurrent = (gap: Gap): void => this.skip(this.check, this.object, gap);

  /** Runs one check. If it throws, only its own findings are lost, and the error is recorded as "not checked". */
  runIsolated<T>(check: string, object: ObjectRef | undefined, work: () => T): T | undefined {
    this.check = check;
    this.object = object;
    try {
      return work();
    } catch (error) {
      this.skip(
        check,
        object,
        error instanceof TooMuchWork ? TOO_MUCH_WORK : gapOf('error', `internal error: ${messageOf(error)}`),
      );
      return undefined;
    }
  }
}
