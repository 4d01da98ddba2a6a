// Models how an apply keeps the fields that others added to a live object:
// staging/src/k8s.io/kubectl/pkg/cmd/apply/patcher.go in kubernetes/kubernetes.

import type { Subject } from '../../checks/subject.js';
import type { ContainerFact } from '../../cluster/facts/pod-spec.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { areComparable, statementsOf } from '../../kube/template-fingerprint.js';

const LIVE_HAS_MORE = 'the live template has fields that the manifest lacks, so the apply may start no rollout';
const NOT_COMPARABLE =
  'the snapshot is from another version of podflight, and cannot show whether the template changes';

/** Why a manifest whose fingerprint differs from the live object's may still start no rollout. */
export function reasonForNoRollout({ object, previous, raw }: Subject): string | undefined {
  const isManifestOverLive = raw && raw.metadata?.uid === undefined && previous?.uid !== undefined;
  if (!isManifestOverLive || object.kind === 'Pod' || previous.kind === 'Pod') return undefined; // The manifest may now state what others had added. Fingerprints cannot show that.
  const mayHaveMore = !previous.ownership || previous.ownership.fingerprint !== previous.fingerprint;
  const hasFewer = mayHaveMore && (object.fieldCount ?? 0) < (previous.fieldCount ?? 0);
  const reason = areComparable(object.fingerprint, previous.fingerprint) ? hasFewer && LIVE_HAS_MORE : NOT_COMPARABLE;
  if (!reason || object.restartedAt !== previous.restartedAt) return undefined;
  const live = new Set(listKeptStatements(previous));
  return listKeptStatements(object).every((statement) => live.has(statement)) ? reason : undefined;
}

function listKeptStatements({ template }: WorkloadFact): string[] {
  // `behaviour` is derived from env values. If it were compared, one added variable would look like a changed field.
  const withoutBehaviour = (container: ContainerFact): ContainerFact => ({ ...container, behaviour: undefined });
  const spec = template && {
    ...template.spec,
    containers: template.spec.containers.map(withoutBehaviour),
    initContainers: template.spec.initContainers?.map(withoutBehaviour),
  };
  return statementsOf({ ...template, spec });
}
