// Models which pods a controller owns, and which of them belong to the current revision:
// pkg/controller/controller_ref_manager.go and pkg/controller/deployment/util/deployment_util.go in
// kubernetes/kubernetes.

import type { Subject } from '../../checks/subject.js';
import { isFinished, type PodFact } from '../../cluster/facts/pod.js';
import type { Revision, WorkloadFact } from '../../cluster/facts/workload.js';
import { podsSelected } from '../../cluster/indexes/pod-labels.js';
import { childrenOf, podsOf, topOwner } from '../../cluster/owners.js';
import type { ClusterView } from '../../cluster/view.js';

export const NO_PODS: Subject['pods'] = { kept: [], outdated: [] };
const REVISION_LABEL = 'controller-revision-hash';

function isSameRevision(a: Revision, b: Revision): boolean {
  return a.fingerprint === b.fingerprint && a.restartedAt === b.restartedAt;
}

/** The label by which the controller tells its pods' revisions apart. */
export function revisionLabel(kind: string): string | undefined {
  if (kind === 'Deployment') return 'pod-template-hash';
  return kind === 'StatefulSet' || kind === 'DaemonSet' ? REVISION_LABEL : undefined;
}

export function isRollback(view: ClusterView, object: Subject['object'], previous: Subject['previous']): boolean {
  if (object.kind === 'Pod' || !previous || previous.kind === 'Pod' || isSameRevision(object, previous)) return false;
  return childrenOf(view, object).some(
    (child) => (child.kind === 'ReplicaSet' || child.kind === 'ControllerRevision') && isSameRevision(child, object),
  );
}

export function ordinalOf(name: string, prefix: string): number | undefined {
  const suffix = name.startsWith(`${prefix}-`) ? name.slice(prefix.length + 1) : '';
  return /^(0|[1-9]\d*)$/.test(suffix) ? Number(suffix) : undefined;
}

/** Splits a workload's present pods into those that stay and those that the change replaces. */
export function ownPods(
  view: ClusterView,
  workload: WorkloadFact,
  previous: WorkloadFact | undefined,
  restart: boolean,
): Subject['pods'] {
  const present = livePods(view, workload);
  if (present.length === 0) return NO_PODS;
  // If the workload has no previous version, the pods belong to a deleted workload of the same name, or to a version
  // that the view lacks.
  if (!previous || restart || workload.kind === 'CronJob') return { kept: [], outdated: present };
  if (!revisionLabel(workload.kind)) return { kept: present, outdated: [] };

  const partition = (workload.firstOrdinal ?? 0) + (workload.strategy?.rollingUpdate?.partition ?? 0);
  const isHeldBack = (pod: PodFact): boolean =>
    workload.kind === 'StatefulSet' && (ordinalOf(pod.name, workload.name) ?? partition) < partition;
  const pods = { kept: [] as PodFact[], outdated: [] as PodFact[] };
  const label = revisionLabel(workload.kind) ?? '';
  const isMidRollout = !!previous.failure || present.some(({ labels }) => labels[label] !== present[0]?.labels[label]);
  for (const pod of present) {
    const revision = findRevision(view, workload, pod);
    // During a rollout, a pod whose revision is not in the view may come from the template that a rollback restores.
    const mayBeRestored = !revision && isMidRollout && hasImagesOf(pod, workload);
    const stays = isHeldBack(pod) || mayBeRestored || isSameRevision(revision ?? previous, workload);
    pods[stays ? 'kept' : 'outdated'].push(pod);
  }
  return pods;
}

/** Whether the pod is known to be made from the workload's present template. */
export function isUpToDate(view: ClusterView, workload: WorkloadFact, pod: PodFact): boolean {
  const revision = findRevision(view, workload, pod);
  return !!revision && isSameRevision(revision, workload);
}

function hasImagesOf({ spec }: PodFact, { template }: WorkloadFact): boolean {
  return !!template?.spec.containers.every(({ image }) => spec.containers.some((other) => other.image === image));
}

function livePods(view: ClusterView, workload: WorkloadFact): PodFact[] {
  const owned = podsOf(view, workload);
  const pods =
    owned.length > 0
      ? owned
      : podsSelected(view, workload.namespace, workload.selector).filter((pod) => wouldOwn(view, workload, pod));
  return pods.filter((pod) => !pod.deleting && !isFinished(pod));
}

/** Finds a Deployment's pods when the view lacks ReplicaSets, and the orphans that other controllers adopt. */
function wouldOwn(view: ClusterView, { kind, name }: WorkloadFact, pod: PodFact): boolean {
  if (kind === 'Deployment') return topOwner(view, pod).kind === kind && topOwner(view, pod).name === name;
  if (pod.controller || pod.uid === undefined) return false;
  return kind !== 'StatefulSet' || ordinalOf(pod.name, name) !== undefined;
}

function findRevision(view: ClusterView, { kind, namespace, name }: WorkloadFact, pod: PodFact): Revision | undefined {
  if (kind === 'Deployment') return view.getCached('ReplicaSet', namespace, pod.controller?.name ?? '');
  const hash = pod.labels[REVISION_LABEL] ?? '';
  return view.getCached('ControllerRevision', namespace, kind === 'DaemonSet' ? `${name}-${hash}` : hash);
}
