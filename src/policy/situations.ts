import { type Finding, findingKey } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import { type Fact, isWorkload } from '../cluster/facts/fact.js';
import type { FactMeta } from '../cluster/facts/meta.js';
import type { PodFact } from '../cluster/facts/pod.js';
import { containersOf } from '../kube/containers.js';
import type { AdmissionRequest, Situation } from './decision.js';
import { isManualPod } from './requesters.js';

/** How each situation reads after "because". */
export const SITUATIONS: Record<Situation, string> = {
  introduced: 'the request introduces it',
  partial: 'some of the new pods would start',
  curable: 'the rest of the same apply could cure it',
  manualPod: 'a person creates this bare Pod, so nothing else is about to cure it',
  controlled: 'a controller owns the object',
  deletion: 'the request deletes something that pods need',
  rollback: 'the request is a rollback',
  preexisting: 'the old version had it too',
  unchanged: 'the request starts no new pod',
};

/** What is known of an admission request beyond its findings. */
export interface Circumstances {
  request: AdmissionRequest;
  isUnchanged: boolean;
  isRollback: boolean;
  /** The findings of the version that an UPDATE replaces. If the update starts no pod, only the findings of rules. */
  before: readonly Finding[];
}

const imagesOf = ({ spec }: PodFact): string =>
  containersOf(spec)
    .map(({ container }) => container.image)
    .join();

/** A scale-down, or an edit that leaves template and replicas alone. */
export function startsNoPod(previous: Fact, next: Fact): boolean {
  if (previous.kind === 'Pod' && next.kind === 'Pod') return imagesOf(previous) === imagesOf(next);
  if (!isWorkload(previous) || !isWorkload(next)) return false;
  const resumes = (previous.suspended && !next.suspended) || (previous.paused && !next.paused);
  return (
    !resumes &&
    previous.fingerprint === next.fingerprint &&
    previous.restartedAt === next.restartedAt &&
    (next.replicas ?? previous.replicas ?? 1) <= (previous.replicas ?? 1)
  );
}

/** Whether a finding is no more certain, and no larger, than the old finding with the same cause. */
export function isNoWorseThan(finding: Finding, old: Finding): boolean {
  if (old.certainty === 'possible' && finding.certainty === 'certain') return false;
  const grew = finding.pods.wanted > old.pods.wanted && finding.pods.stuck > old.pods.stuck;
  return !(grew && builtInCheck(finding.check)?.growsWithReplicas);
}

function wasThereBefore(finding: Finding, before: readonly Finding[]): boolean {
  const key = findingKey(finding);
  return before.some((old) => findingKey(old) === key && isNoWorseThan(finding, old));
}

/** Every situation that applies to this finding. */
export function situationsOf(finding: Finding, object: FactMeta, circumstances: Circumstances): Situation[] {
  const { request, isUnchanged, isRollback, before } = circumstances;
  if (request.operation === 'DELETE' || builtInCheck(finding.check)?.isAboutRemoval) return ['deletion'];
  const situations: Situation[] = [];
  if (isUnchanged) situations.push('unchanged');
  if (wasThereBefore(finding, before)) situations.push('preexisting');
  if (isRollback) situations.push('rollback');
  if (object.controller) situations.push('controlled');
  if (finding.pods.stuck < finding.pods.wanted) situations.push('partial');
  if (finding.curable) situations.push(isManualPod(object, request) ? 'manualPod' : 'curable');
  return situations.length ? situations : ['introduced'];
}
