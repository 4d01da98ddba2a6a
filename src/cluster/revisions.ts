// Models how controllers tell which version of a template a pod comes from: pkg/controller/history and
// pkg/controller/deployment/util/deployment_util.go in kubernetes/kubernetes.

import { isSameFingerprint } from '../kube/template-fingerprint.js';
import type { PodFact } from './facts/pod.js';
import type { Revision, WorkloadFact } from './facts/workload.js';
import { childrenOf } from './owners.js';
import type { ClusterView } from './view.js';

const REVISION_LABEL = 'controller-revision-hash';

export function isSameRevision(a: Revision, b: Revision): boolean {
  return isSameFingerprint(a.fingerprint, b.fingerprint) && a.restartedAt === b.restartedAt;
}

/** The label by which the controller tells its pods' revisions apart. */
export function revisionLabel(kind: string): string | undefined {
  if (kind === 'Deployment') return 'pod-template-hash';
  return kind === 'StatefulSet' || kind === 'DaemonSet' ? REVISION_LABEL : undefined;
}

export function findRevision(
  view: ClusterView,
  { kind, namespace, name }: WorkloadFact,
  pod: PodFact,
): Revision | undefined {
  if (kind === 'Deployment') return view.getCached('ReplicaSet', namespace, pod.controller?.name ?? '');
  const hash = pod.labels[REVISION_LABEL] ?? '';
  return view.getCached('ControllerRevision', namespace, kind === 'DaemonSet' ? `${name}-${hash}` : hash);
}

/** Whether the pod is known to be made from the workload's present template. */
export function isUpToDate(view: ClusterView, workload: WorkloadFact, pod: PodFact): boolean {
  const revision = findRevision(view, workload, pod);
  return !!revision && isSameRevision(revision, workload);
}

/** Whether the pod is known to be made from another template than the workload's present one. */
export function isOutdated(view: ClusterView, workload: WorkloadFact, pod: PodFact): boolean {
  const revision = findRevision(view, workload, pod);
  return !!revision && !isSameRevision(revision, workload);
}

export function ordinalOf(name: string, prefix: string): number | undefined {
  const suffix = name.startsWith(`${prefix}-`) ? name.slice(prefix.length + 1) : '';
  return /^(0|[1-9]\d*)$/.test(suffix) ? Number(suffix) : undefined;
}

/** Whether the StatefulSet deletes the pod because its ordinal is outside the wanted range. */
export function isOutsideOrdinals(set: WorkloadFact, pod: PodFact, replicas = set.replicas ?? 1): boolean {
  const first = set.firstOrdinal ?? 0;
  const ordinal = ordinalOf(pod.name, set.name) ?? first;
  return ordinal < first || ordinal >= first + replicas;
}

/** The ReplicaSets that still run an earlier template of the Deployment, because its rollout has not finished. */
export function olderReplicaSets(view: ClusterView, workload: WorkloadFact): WorkloadFact[] {
  return childrenOf(view, workload).flatMap((child) =>
    child.kind === 'ReplicaSet' && child.replicas && !isSameRevision(child, workload) ? child : [],
  );
}
