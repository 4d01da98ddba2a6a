// Models which pods a workload's controller creates: pkg/controller/replicaset/replica_set.go,
// pkg/controller/daemon/daemon_controller.go and pkg/controller/statefulset/stateful_set_control.go in
// kubernetes/kubernetes.

import type { NewPods, Subject } from '../../checks/subject.js';
import { ordinalClaims, type PodClaim, volumeClaims } from '../../checks/volumes/pod-claims.js';
import { isFinished, type PodFact } from '../../cluster/facts/pod.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { type NodeInfo, nodeTable } from '../../cluster/indexes/node-table.js';
import { findHorizontalAutoscaler } from '../../cluster/indexes/pod-autoscalers.js';
import { reservedVolumes } from '../../cluster/indexes/storage.js';
import { ordinalOf } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';
import { daemonTolerations } from '../../kube/admitted-pod.js';
import { wantsNode } from '../../kube/selectors.js';
import { isUntolerated } from '../../kube/taints.js';
import { scaledWhilePaused } from './replica-sets.js';

const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';
const MOST_ORDINALS_PROBED = 256;

export type Draft = Omit<Subject, 'replicas' | 'newPods'>;

/** How many pods the object wants to run at the same time, and which of them have not started yet. */
export function computeDemand(view: ClusterView, draft: Draft): Pick<Subject, 'replicas' | 'newPods'> {
  const { object, pod, specPath, pods } = draft;
  if (draft.replaces && object.kind !== 'Pod') return replacementDemand(view, object, draft, draft.replaces);
  const targets = object.kind === 'DaemonSet' ? daemonTargets(view, draft) : undefined;
  const replicas = isIdle(view, draft) ? 0 : (targets?.length ?? wantedReplicas(view, object));
  if (replicas <= 0) return { replicas: 0, newPods: [] };
  const claims = volumeClaims(view, object, pod.spec, specPath);
  if (object.podSetOf && object.kind !== 'Pod') {
    // Only the operator knows how it names its claims. If it has pods, it has claims too.
    if (pods.kept.length + pods.outdated.length === 0)
      claims.push(...ordinalClaims(view, object, pod.spec, `${object.podSetOf.name}-0`));
  } else if (object.kind === 'StatefulSet')
    return { replicas, newPods: newOrdinals(view, object, draft, replicas, claims) };
  const placed = pods.kept.filter(({ nodeName }) => nodeName).length;
  const count =
    object.kind === 'Pod'
      ? Number(!isRunning(object, draft))
      : ((targets && withoutKeptPod(targets, draft).length) ?? Math.max(0, replicas - placed));
  return { replicas, newPods: [{ count, claims }] };
}

function replacementDemand(
  view: ClusterView,
  workload: WorkloadFact,
  { pod, specPath, pods }: Draft,
  gone: readonly PodFact[],
): Pick<Subject, 'replicas' | 'newPods'> {
  const claims = volumeClaims(view, workload, pod.spec, specPath);
  const forOrdinal = ({ name }: PodFact): NewPods => ({
    count: 1,
    podName: name,
    claims: [...claims, ...ordinalClaims(view, workload, pod.spec, name)],
  });
  return {
    replicas: pods.kept.length + gone.length,
    newPods: workload.claimTemplates?.length ? gone.map(forOrdinal) : [{ count: gone.length, claims }],
  };
}

function isIdle(view: ClusterView, { object, pod }: Draft): boolean {
  if (object.deleting || object.labels[QUEUE_LABEL] || pod.spec.schedulingGates?.length) return true;
  if (object.kind === 'Pod') return isFinished(object) || 'kubernetes.io/config.mirror' in object.annotations;
  if (object.paused && !scaledWhilePaused(view, object)) return true;
  return !!(object.suspended || object.finished || object.managedBy || pod.labels[QUEUE_LABEL]);
}

/** An HPA brings the replicas within its bounds whatever its metrics say. It leaves a workload with 0 replicas alone. */
function wantedReplicas(view: ClusterView, object: Subject['object']): number {
  if (object.kind === 'Pod') return 1;
  const stated = Math.min(object.replicas ?? 1, object.completions ?? Number.POSITIVE_INFINITY);
  const autoscaler = stated > 0 ? findHorizontalAutoscaler(view, object) : undefined;
  return autoscaler ? Math.max(autoscaler.minReplicas, Math.min(stated, autoscaler.maxReplicas ?? stated)) : stated;
}

function isRunning({ nodeName, status }: PodFact, { previous }: Draft): boolean {
  return previous !== undefined && nodeName !== undefined && status.phase !== 'Pending';
}

/** The nodes for which the DaemonSet controller creates a pod. Undefined if the nodes are unknown. */
export function daemonTargets(view: ClusterView, { object, pod }: Draft): NodeInfo[] | undefined {
  const { nodes } = view.index(nodeTable);
  if (nodes.size === 0 || view.gap('Node')) return undefined;
  // The controller reads only the template, so tolerations that admission adds do not make more nodes eligible.
  const written = (object.kind !== 'Pod' && object.template?.spec) || pod.spec;
  const tolerations = daemonTolerations(written);
  // The controller does not see a RuntimeClass's nodeSelector either. It creates the pod, which then stays Pending.
  const added = view.getCached('RuntimeClass', '', pod.spec.runtimeClassName ?? '')?.nodeSelector ?? {};
  const seen = Object.entries(pod.spec.nodeSelector ?? {}).filter(([key]) => !Object.hasOwn(added, key));
  const spec = { ...pod.spec, nodeSelector: { ...Object.fromEntries(seen), ...written.nodeSelector } };
  const { nodeName } = pod.spec;
  return [...nodes].filter(
    (node) =>
      (!nodeName || node.name === nodeName) &&
      wantsNode(spec, node) &&
      !node.taints.some((taint) => isUntolerated(taint, tolerations)),
  );
}

export function withoutKeptPod(targets: readonly NodeInfo[], { pods }: Draft): NodeInfo[] {
  const served = new Set(pods.kept.map(({ nodeName }) => nodeName));
  return targets.filter(({ name }) => !served.has(name));
}

/** One entry for each ordinal that already has a claim or a reserved volume, and one entry for all other ordinals. */
function newOrdinals(
  view: ClusterView,
  set: WorkloadFact,
  { pod, pods }: Draft,
  replicas: number,
  shared: readonly PodClaim[],
): NewPods[] {
  const first = set.firstOrdinal ?? 0;
  const isWanted = (ordinal: number): boolean => ordinal >= first && ordinal < first + replicas;
  const placed = new Set(
    pods.kept.flatMap(({ name, nodeName }) => (nodeName ? (ordinalOf(name, set.name) ?? []) : [])).filter(isWanted),
  );
  const stored = ordinalsWithStorage(view, set, replicas).filter((one) => isWanted(one) && !placed.has(one));
  const entry = (ordinal: number, count: number): NewPods => {
    const podName = `${set.name}-${ordinal}`;
    const claims = [...shared, ...ordinalClaims(view, set, pod.spec, podName)];
    return { count, claims, podName: count === 1 ? podName : undefined };
  };
  const entries = stored.map((ordinal) => entry(ordinal, 1));
  const others = replicas - placed.size - stored.length;
  if (others > 0) {
    const taken = new Set([...placed, ...stored]);
    let ordinal = first;
    while (taken.has(ordinal)) ordinal++;
    entries.push(entry(ordinal, others));
  }
  return entries.length > 0 ? entries : [{ count: 0, claims: shared }];
}

function ordinalsWithStorage(view: ClusterView, set: WorkloadFact, replicas: number): number[] {
  const { namespace, firstOrdinal = 0, claimTemplates = [] } = set;
  const prefixes = claimTemplates.map(({ name }) => `${name}-${set.name}`);
  if (prefixes.length === 0) return [];
  const reserved = view.index(reservedVolumes);
  if (replicas <= MOST_ORDINALS_PROBED) {
    const exists = (name: string): boolean =>
      view.getCached('PersistentVolumeClaim', namespace, name) !== undefined || reserved.has(`${namespace}/${name}`);
    const ordinals = Array.from({ length: replicas }, (_, index) => firstOrdinal + index);
    return ordinals.filter((ordinal) => prefixes.some((prefix) => exists(`${prefix}-${ordinal}`)));
  }
  const keys = [
    ...view.list('PersistentVolumeClaim', namespace).map(({ name }) => `${namespace}/${name}`),
    ...reserved.keys(),
  ];
  const ordinals = keys.flatMap((key) => prefixes.flatMap((prefix) => ordinalOf(key, `${namespace}/${prefix}`) ?? []));
  return [...new Set(ordinals)].sort((a, b) => a - b);
}
