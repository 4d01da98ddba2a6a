import type { Observation } from '../../checks/check.js';
import type { Subject } from '../../checks/subject.js';
import type { ContainerFact } from '../../cluster/facts/pod-spec.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { statementsOf } from '../../kube/template-fingerprint.js';

const DOUBT = 'the live template has fields that the manifest lacks, so the apply may start no rollout';

/** Weakens a finding that holds only if the change replaces the subject's pods. */
export function unlessNoUpdate(subject: Subject, seen: Observation): Observation {
  if (seen.certainty !== 'certain' || !onlyLacksLiveFields(subject)) return seen;
  return { ...seen, certainty: 'possible', message: `${seen.message}; ${DOUBT}` };
}

/** An apply keeps what others have added to a template, and nothing here says who added a field. */
function onlyLacksLiveFields({ object, previous, raw }: Subject): boolean {
  const isManifestOverLive = raw && raw.metadata?.uid === undefined && previous?.uid !== undefined;
  if (!isManifestOverLive || object.kind === 'Pod' || previous.kind === 'Pod') return false;
  if (object.restartedAt !== previous.restartedAt) return false;
  const [written, live] = [fieldsOf(object), fieldsOf(previous)];
  return live.size > written.size && [...written].every((field) => live.has(field));
}

function fieldsOf({ template, annotationKeys }: WorkloadFact): Set<string> {
  // It is worked out from values, so one added variable would seem to change it.
  const withoutBehaviour = (container: ContainerFact): ContainerFact => ({ ...container, behaviour: undefined });
  const spec = template && {
    ...template.spec,
    containers: template.spec.containers.map(withoutBehaviour),
    initContainers: template.spec.initContainers?.map(withoutBehaviour),
  };
  return new Set([...statementsOf({ ...template, spec }), ...(annotationKeys?.split(' ') ?? [])]);
}
