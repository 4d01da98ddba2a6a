import type { Subject } from '../../checks/subject.js';
import type { ContainerFact } from '../../cluster/facts/pod-spec.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { statementsOf } from '../../kube/template-fingerprint.js';

/** An apply keeps what others have added to a template, and nothing here says who added a field. */
export function onlyLacksLiveFields({ object, previous, raw }: Subject): boolean {
  const isManifestOverLive = raw && raw.metadata?.uid === undefined && previous?.uid !== undefined;
  if (!isManifestOverLive || object.kind === 'Pod' || previous.kind === 'Pod') return false;
  const hasFewer = (object.fieldCount ?? 0) < (previous.fieldCount ?? 0);
  if (!hasFewer || object.restartedAt !== previous.restartedAt) return false;
  const live = new Set(keptStatementsOf(previous));
  return keptStatementsOf(object).every((statement) => live.has(statement));
}

function keptStatementsOf({ template }: WorkloadFact): string[] {
  // It is worked out from values, so one added variable would seem to change it.
  const withoutBehaviour = (container: ContainerFact): ContainerFact => ({ ...container, behaviour: undefined });
  const spec = template && {
    ...template.spec,
    containers: template.spec.containers.map(withoutBehaviour),
    initContainers: template.spec.initContainers?.map(withoutBehaviour),
  };
  return statementsOf({ ...template, spec });
}
