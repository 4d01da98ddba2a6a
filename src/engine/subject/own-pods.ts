// Models which pods a controller owns, and which of them belong to the current revision:
// pkg/controller/controller_ref_manager.go and pkg/controller/deployment/util/deployment_util.go in
// kubernetes/kubernetes.

import type { Subject } from '../../checks/subject.js';
import { isFinished, type PodFact } from '../../cluster/facts/pod.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { isCustom } from '../../cluster/indexes/live-indexes.js';
import { podsSelected } from '../../cluster/indexes/pod-labels.js';
import { childrenOf, podsOf, topOwner } from '../../cluster/owners.js';
import { findRevision, isSameRevision, isUpToDate, ordinalOf, revisionLabel } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';
import { adopts, scaledWhilePaused } from './replica-sets.js';

export const NO_PODS: Subject['pods'] = { kept: [], outdated: [] };

export function isRollback(view: ClusterView, object: Subject['object'], previous: Subject['previous']): boolean {
  if (object.kind === 'Pod' || !previous || previous.kind === 'Pod' || isSameRevision(object, previous)) return false;
  return childrenOf(view, object).some(
    (child) => (child.kind === 'ReplicaSet' || child.kind === 'ControllerRevision') && isSameRevision(child, object),
  );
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
  // Without a previous version, a pod that has a controller belongs to a deleted workload of the same name, or to a
  // version that the view lacks. A pod without a controller is adopted.
  const isLeftOver = !previous && present.some(({ controller }) => controller);
  if (isLeftOver || restart || workload.kind === 'CronJob') return { kept: [], outdated: present };
  if (!revisionLabel(workload.kind) || scaledWhilePaused(view, workload)) return { kept: present, outdated: [] };

  if (workload.podSetOf) {
    // An operator adds to the template, so its pods' revisions may match no version of the object.
    const isUnchanged = !!previous && isSameRevision(previous, workload);
    const kept = present.filter((pod) => isUnchanged || isUpToDate(view, workload, pod));
    return { kept, outdated: present.filter((pod) => !kept.includes(pod)) };
  }
  const partition = (workload.firstOrdinal ?? 0) + (workload.strategy?.rollingUpdate?.partition ?? 0);
  const isHeldBack = (pod: PodFact): boolean =>
    workload.kind === 'StatefulSet' && (ordinalOf(pod.name, workload.name) ?? partition) < partition;
  const pods = { kept: [] as PodFact[], outdated: [] as PodFact[] };
  const label = revisionLabel(workload.kind) ?? '';
  const isMidRollout = !!previous?.failure || present.some(({ labels }) => labels[label] !== present[0]?.labels[label]);
  for (const pod of present) {
    const revision = findRevision(view, workload, pod);
    const origin = revision ?? previous;
    // A pod whose revision is not in the view may come from the template that a restore or a rollback brings back.
    const mayBeRestored = !revision && (isMidRollout || !previous) && hasImagesOf(pod, workload);
    const stays = isHeldBack(pod) || mayBeRestored || (!!origin && isSameRevision(origin, workload));
    pods[stays ? 'kept' : 'outdated'].push(pod);
  }
  return pods;
}

/** The workload's pods that have a node. They all stay, whatever their revision. */
export function remainingPods(view: ClusterView, workload: WorkloadFact): Subject['pods'] {
  return { kept: livePods(view, workload).filter(({ nodeName }) => nodeName), outdated: [] };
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

/** Finds a Deployment's pods when the view lacks ReplicaSets, and the orphans that a controller adopts. */
function wouldOwn(view: ClusterView, workload: WorkloadFact, pod: PodFact): boolean {
  if (workload.podSetOf) return !pod.controller || isCustom(topOwner(view, pod).kind);
  const { kind, namespace, name } = workload;
  if (kind === 'Deployment' && pod.controller) {
    const top = topOwner(view, pod);
    if (top.kind === 'ReplicaSet') return adopts(workload, view.getCached('ReplicaSet', namespace, top.name));
    return top.kind === kind && top.name === name;
  }
  if (pod.controller || pod.uid === undefined) return false;
  // The new ReplicaSet adopts only the pods that have its hash, which are those of the same template.
  if (kind === 'Deployment') return 'pod-template-hash' in pod.labels && hasImagesOf(pod, workload);
  return kind !== 'StatefulSet' || ordinalOf(pod.name, name) !== undefined;
}
