import { isFinished, type PodFact } from '../cluster/facts/pod.js';
import type { WorkloadFact } from '../cluster/facts/workload.js';
import { podsOf } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { subjectOf } from '../engine/subject/subject-of.js';
import type { AuditEvaluator } from './evaluator.js';
import { explains, quoted, rejectionOf, type StuckState } from './stuck-state.js';
import type { AuditContext, AuditFinding, Owner } from './types.js';

/** Explains each of the owner's controllers whose pods the API server or the kubelet refuses. */
export function stuckControllers({ workloads }: Owner, evaluator: AuditEvaluator): AuditFinding[] {
  const { context } = evaluator;
  return workloads.flatMap((workload): AuditFinding[] => {
    const pods = podsOf(context.view, workload);
    if (!makesPodsItself(workload, context.view) || !lacksPods(workload, pods, context)) return [];
    const state = stuckStateOf(workload, pods, context);
    const causes = evaluator
      .asItStands(workload)
      .filter((each) => explains(each, state.step) && (state.says !== undefined || each.certainty === 'certain'));
    if (causes.length === 0 && state.says !== undefined) causes.push(evaluator.unexplained(workload, state));
    return causes.map((finding) => ({ ...finding, when: 'now', clusterSays: state.says }));
  });
}

function makesPodsItself(
  { kind, namespace, template, finished, suspended, podSetOf }: WorkloadFact,
  view: ClusterView,
): boolean {
  if (kind === 'CronJob' || !template || finished || suspended || podSetOf) return false;
  return kind !== 'Deployment' || !view.coverage.hasSeen('ReplicaSet', namespace);
}

function lacksPods(workload: WorkloadFact, pods: readonly PodFact[], { view, policy }: AuditContext): boolean {
  if (workload.failure) return true;
  if (view.gap('Pod', workload.namespace)) return false;
  const present = pods.filter((pod) => !isFinished(pod));
  const { kind, replicas = 1, completions, podManagementPolicy } = workload;
  if (kind === 'DaemonSet') {
    const subject = subjectOf(view, { fact: workload, previous: workload }, { declared: policy.declared });
    return present.length < (subject?.replicas ?? 0);
  }
  if (kind === 'Job') {
    const succeeded = pods.filter(({ status }) => status.phase === 'Succeeded').length;
    const left = completions === undefined ? (succeeded > 0 ? 0 : replicas) : completions - succeeded;
    return present.length < Math.min(replicas, left);
  }
  const awaitsEarlierPod = kind === 'StatefulSet' && podManagementPolicy !== 'Parallel';
  return present.length < replicas && !(awaitsEarlierPod && present.some(({ status }) => !status.ready));
}

function stuckStateOf(workload: WorkloadFact, pods: readonly PodFact[], { warningsAbout }: AuditContext): StuckState {
  if (workload.failure)
    return { step: 'creating', says: quoted({ reason: 'FailedCreate', message: workload.failure }) };
  const newest = pods.reduce<PodFact | undefined>(
    (latest, pod) => (latest && (latest.createdAt ?? '') > (pod.createdAt ?? '') ? latest : pod),
    undefined,
  );
  const rejection = newest && rejectionOf(newest);
  if (rejection) return { step: 'rejected', says: rejection };
  const [refusal] = warningsAbout(workload);
  return { step: 'creating', says: refusal && quoted(refusal) };
}
