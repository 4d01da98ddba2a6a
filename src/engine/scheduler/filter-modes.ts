import type { FilterMode, PodBatch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { addTo } from '../../cluster/indexes/definition.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import { isOwnerGoing, topOwner } from '../../cluster/owners.js';
import type { ClusterView } from '../../cluster/view.js';
import { isTransientTaint } from '../../knowledge/platforms.js';
import type { Framework } from './framework.js';

const CRITICAL_PRIORITY = 2_000_000_000;
const NO_PRIORITY = Number.NEGATIVE_INFINITY;

export const CURRENT: FilterMode = {
  name: 'current',
  blocks: () => true,
  podsOn: (node) => node.pods,
  countsTaint: () => true,
};

/** Pods of a priority below this make way for the batch's. A class that the view lacks may outrank any. */
function evictsBelow({ pod: { spec } }: PodBatch, view: ClusterView): number {
  if (spec.preemptionPolicy === 'Never') return NO_PRIORITY;
  const isUnknown = spec.priority === undefined && !!spec.priorityClassName && view.gap('PriorityClass') !== undefined;
  const priority = isUnknown ? CRITICAL_PRIORITY : (spec.priority ?? 0);
  // The kubelet, which alone admits a pod with a nodeName, evicts only for critical pods.
  return spec.nodeName && priority < CRITICAL_PRIORITY ? NO_PRIORITY : priority;
}

/** Preemption removes pods from the chosen node only. */
function isVictim(pod: PodFact, node: NodeInfo | undefined, priority: number): boolean {
  return (pod.spec.priority ?? 0) < priority && (!node || pod.nodeName === node.name);
}

/** Undefined if there is no pod that the batch could evict. */
export function afterPreemptionMode(batch: PodBatch, { view, table }: Framework): FilterMode | undefined {
  const priority = evictsBelow(batch, view);
  if (![...table.priorities.keys()].some((other) => other < priority)) return undefined;
  return {
    name: 'afterPreemption',
    blocks: (pod, node) => !isVictim(pod, node, priority),
    podsOn: (node) => [...node.pods].filter((pod) => !isVictim(pod, node, priority)),
    countsTaint: () => true,
  };
}

/** Other workloads' use of capacity comes and goes, so only the subject's own pods fill a node for good. */
export function unresolvableMode(batch: PodBatch, framework: Framework): FilterMode {
  const { view } = framework;
  const priority = evictsBelow(batch, view);
  const isLeaving = leavingPodTest(batch.subject, framework);
  const blocks: FilterMode['blocks'] = (pod, node) => !isVictim(pod, node, priority) && !isLeaving(pod);
  const own = new Map<string | undefined, Set<PodFact>>();
  const { kept, outdated } = batch.subject.pods;
  for (const pod of [...kept, ...outdated]) addTo(own, pod.nodeName, pod);
  const startupTaints = new Set(
    view.list(NODE_POOL).flatMap((pool) => pool.startupTaints?.map(({ key }) => key) ?? []),
  );
  const none: readonly PodFact[] = [];
  return {
    name: 'unresolvable',
    blocks,
    podsOn(node) {
      const pods = own.size === 0 ? undefined : own.get(node.name);
      return pods ? [...pods].filter((pod) => node.pods.has(pod) && blocks(pod, node)) : none;
    },
    countsTaint: (taint) => !isTransientTaint(framework.context.declared, taint) && !startupTaints.has(taint.key),
  };
}

function leavingPodTest({ object }: Subject, { view, scaledDown }: Framework): (pod: PodFact) => boolean {
  // A controller's new pod is judged without its strategy, which may be about to remove the old one.
  const isOlderSibling = (pod: PodFact): boolean =>
    object.controller !== undefined &&
    pod.namespace === object.namespace &&
    (pod.controller?.name !== (object.kind === 'Pod' ? object.controller.name : object.name) ||
      pod.labels['controller-revision-hash'] !== object.labels['controller-revision-hash']) &&
    refKey(topOwner(view, pod)) === refKey(topOwner(view, object));
  // Siblings share these objects, and a port's holders are mostly one DaemonSet's pods.
  let last: { pod: PodFact; isGoing: boolean } | undefined;
  return (pod) => {
    if (pod.deleting || (pod.spec.restartPolicy ?? 'Always') !== 'Always') return true;
    if (scaledDown.size > 0 && scaledDown.has(pod)) return true;
    if (!pod.controller) return false;
    if (last?.pod.controller !== pod.controller || last.pod.labels !== pod.labels) {
      last = { pod, isGoing: isOwnerGoing(view, pod) || isOlderSibling(pod) };
    }
    return last.isGoing;
  };
}
