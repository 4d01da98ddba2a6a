// Some links between a manifest and its pods can turn out in two ways. The engine evaluates both, and a finding is
// certain only if the pods are stuck in both.

import type { Doubt } from '../checks/doubt.js';
import type { Finding } from '../checks/finding.js';
import { findingKey, findingWithDoubt } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import type { Subject } from '../checks/subject.js';
import type { Change } from '../cluster/change.js';
import { isWorkload } from '../cluster/facts/fact.js';
import { refKey, refOf } from '../cluster/facts/meta.js';
import { containersOf } from '../kube/containers.js';
import type { Reading } from './options.js';

const KEEPS_FIELDS: Doubt = {
  code: 'apply',
  text: 'the live objects have fields that the manifests lack, and the pods may start if the apply keeps them',
};
const DROPS_FIELDS: Doubt = {
  code: 'apply',
  text: 'this happens only if the apply keeps fields that the live objects have and the manifests lack',
};
const SKIPS_SIDECAR: Doubt = {
  code: 'admission',
  text: 'this happens only if admission adds the containers that it added to earlier pods',
};

/** Of a larger change, such as the outage of a zone, only the stuck workloads are evaluated a second time. */
const MOST_READ_AGAIN = 1000;

const isStall = ({ check }: Finding): boolean => builtInCheck(check) !== undefined;
const isCertainStall = (finding: Finding): boolean => finding.certainty === 'certain' && isStall(finding);

const stuckObjects = (findings: readonly Finding[]): Set<string> =>
  new Set(findings.filter(isCertainStall).map(({ object }) => refKey(object)));

/** Doubts the certain findings of each object that `other` does not show to be stuck. */
function doubtedUnlessIn(findings: readonly Finding[], other: readonly Finding[], doubt: Doubt): Finding[] {
  const stuck = stuckObjects(other);
  return findings.map((finding) =>
    isCertainStall(finding) && !stuck.has(refKey(finding.object)) ? findingWithDoubt(finding, doubt) : finding,
  );
}

export interface ReadEvaluation {
  findings: Finding[];
  subjects: readonly Subject[];
  /** Whether the apply of some object is ambiguous. */
  isAmbiguous: boolean;
}

/** The change without the workloads that have no certain stall. */
function onlyStuck(change: Change, findings: readonly Finding[]): Change {
  const stuck = stuckObjects(findings);
  const applied = change.applied.filter(({ fact }) => !isWorkload(fact) || stuck.has(refKey(refOf(fact))));
  return { ...change, applied };
}

/** The findings of `first`, which is the evaluation of `change`, corrected by the other readings. */
export function acrossReadings(
  change: Change,
  first: ReadEvaluation,
  read: (change: Change, reading: Reading) => readonly Finding[],
): Finding[] {
  let { findings } = first;
  const injected = first.subjects.filter(({ pod }) =>
    containersOf(pod.spec).some(({ container }) => container.isInjected),
  );
  if (injected.length > 0 && findings.some(isCertainStall)) {
    const again = first.subjects.length > MOST_READ_AGAIN ? onlyStuck(change, findings) : change;
    findings = doubtedUnlessIn(findings, read(again, { injectsNothing: true }), SKIPS_SIDECAR);
  }
  if (!first.isAmbiguous) return findings;
  const kept = read(change, { keepsUnowned: true }).filter(isStall);
  const known = new Set(findings.map(({ object }) => refKey(object)));
  const added = kept.filter(({ object, certainty }) => certainty === 'certain' && !known.has(refKey(object)));
  // A manifest that drops the cause of a fault which the cluster has now is the fix for it.
  const live =
    added.length === 0 ? [] : first.subjects.flatMap(({ previous }) => (previous ? { fact: previous, previous } : []));
  const present = new Set(live.length === 0 ? [] : read({ applied: live }, {}).map(findingKey));
  return [
    ...doubtedUnlessIn(findings, kept, KEEPS_FIELDS),
    ...added
      .filter((finding) => !present.has(findingKey(finding)))
      .map((finding) => findingWithDoubt(finding, DROPS_FIELDS)),
  ];
}
