import { isFinished, type PodFact } from '../cluster/facts/pod.js';
import type { WorkloadFact } from '../cluster/facts/workload.js';
import { podsOf } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { subjectOf } from '../engine/subject/subject-of.js';
import type { Examiner } from './evaluator.js';
import { explains, type Hang, quoted, rejectionOf } from './stuck-state.js';
import type { AuditFinding, AuditScene, Owner } from './types.js';

/** The cause for each of the owner's controllers whose pods the API server or the kubelet refuses. */
export function stuckControllers({ workloads }: Owner, examiner: Examiner): AuditFinding[] {
  const { scene } = examiner;
  return workloads.flatMap((workload): AuditFinding[] => {
    const pods = podsOf(scene.view, workload);
    if (!makesPodsItself(workload, scene.view) || !lacksPods(workload, pods, scene)) return [];
    const hang = hangOf(workload, pods, scene);
    const causes = examiner
      .asItStands(workload)
      .filter((each) => explains(each, hang.stage) && (hang.says !== undefined || each.certainty === 'certain'));
    if (causes.length === 0 && hang.says !== undefined) causes.push(examiner.unexplained(workload, hang));
    return causes.map((finding) => ({ ...finding, when: 'now', clusterSays: hang.says }));
  });
}

function makesPodsItself({ kind, namespace, template, finished, suspended }: WorkloadFact, view: ClusterView): boolean {
  if (kind === 'CronJob' || !template || finished || suspended) return false;
  return kind !== 'Deployment' || !view.coverage.hasSeen('ReplicaSet', namespace);
}

function lacksPods(workload: WorkloadFact, pods: readonly PodFact[], { view, policy }: AuditScene): boolean {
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

function hangOf(workload: WorkloadFact, pods: readonly PodFact[], { warningsAbout }: AuditScene): Hang {
  if (workload.failure)
    return { stage: 'creating', says: quoted({ reason: 'FailedCreate', message: workload.failure }) };
  const newest = pods.reduce<PodFact | undefined>(
    (latest, pod) => (latest && (latest.createdAt ?? '') > (pod.createdAt ?? '') ? latest : pod),
    undefined,
  );
  const rejection = newest && rejectionOf(newest);
  if (rejection) return { stage: 'rejected', says: rejection };
  const [refusal] = warningsAbout(workload);
  return { stage: 'creating', says: refusal && quoted(refusal) };
}
