import { type Finding, findingKey } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import type { FactMeta } from '../cluster/facts/meta.js';
import type { AdmissionRequest, Situation } from './decision.js';
import { isManualJob, isManualPod } from './requesters.js';

/** How each situation reads after "because". */
export const SITUATIONS: Record<Situation, string> = {
  introduced: 'the request introduces it',
  partial: 'some of the new pods would start',
  curable: 'the rest of the same apply could cure it',
  manualPod: 'a person creates this bare Pod, so nothing else is about to cure it',
  controlled: 'a controller owns the object',
  replicaSet: 'a Deployment makes this ReplicaSet, and cannot report its status without it',
  deletion: 'the request deletes something that pods need',
  deletedTogether: 'the same command is probably about to delete the workloads too',
  clusterChange: 'the request changes the cluster under running workloads',
  rollback: 'the request is a rollback',
  repair: 'none of its present pods could start, so the request is a step of a repair',
  preexisting: 'the old version had it too',
  unchanged: 'the request starts no new pod',
};

/** What is known of an admission request beyond its findings. */
export interface Circumstances {
  request: AdmissionRequest;
  isUnchanged: boolean;
  isRollback: boolean;
  /** The request edits a workload whose present template cannot start any pod. */
  isRepair?: boolean;
  /** The request scales a Deployment in the middle of a rollout, so an older ReplicaSet gets some of the new pods. */
  scalesOlderPods?: boolean;
  /** The findings of the version that an UPDATE replaces. If the update starts no pod, only the findings of rules. */
  before: readonly Finding[];
}

/** Whether a finding is no more certain, and no larger, than the old finding with the same cause. */
export function isNoWorseThan(finding: Finding, old: Finding): boolean {
  if (old.certainty === 'possible' && finding.certainty === 'certain') return false;
  const grew = finding.pods.wanted > old.pods.wanted && finding.pods.stuck > old.pods.stuck;
  return !(grew && builtInCheck(finding.check)?.growsWithReplicas);
}

export function wasThereBefore(finding: Finding, before: readonly Finding[]): boolean {
  const key = findingKey(finding);
  return before.some((old) => findingKey(old) === key && isNoWorseThan(finding, old));
}

/** Every situation that applies to this finding. */
export function situationsOf(
  finding: Finding,
  isRule: boolean,
  object: FactMeta,
  circumstances: Circumstances,
): Situation[] {
  const { request, isUnchanged, isRollback, isRepair, scalesOlderPods, before } = circumstances;
  if (finding.changed) return ['clusterChange'];
  if (request.operation === 'DELETE' || builtInCheck(finding.check)?.isAboutRemoval)
    return finding.curable ? ['deletion', 'deletedTogether'] : ['deletion'];
  // A broken rule does not stop pods, so the situations that are about stuck pods do not apply to it.
  const stopsPods = !isRule;
  // A running Pod gets another image or a debug container. Its requester is told what is new, whoever owns the Pod.
  if (object.kind === 'Pod' && request.operation === 'UPDATE' && !isUnchanged)
    return [wasThereBefore(finding, before) ? 'unchanged' : 'introduced'];
  const situations: Situation[] = [];
  if (isUnchanged) situations.push('unchanged');
  if (wasThereBefore(finding, before)) situations.push('preexisting');
  if (isRollback) situations.push('rollback');
  if (isRepair && stopsPods) situations.push('repair');
  if (object.controller && !isManualJob(object, request))
    situations.push(object.controller.kind === 'Deployment' && stopsPods ? 'replicaSet' : 'controlled');
  if (finding.pods.stuck < finding.pods.wanted || (scalesOlderPods && stopsPods)) situations.push('partial');
  if (finding.curable) situations.push(isManualPod(object, request) ? 'manualPod' : 'curable');
  return situations.length ? situations : ['introduced'];
}
