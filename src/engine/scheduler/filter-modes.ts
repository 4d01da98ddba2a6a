// Decides which pods and taints the filters count. The `afterPreemption` mode models the DefaultPreemption plugin:
// pkg/scheduler/framework/plugins/defaultpreemption in kubernetes/kubernetes.

import type { FilterMode, PodBatch } from '../../checks/placement/filter.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { addTo } from '../../cluster/indexes/definition.js';
import { type NodeInfo, nodeOf } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';
import { isTransientTaint } from '../../knowledge/platforms.js';
import type { Framework } from './framework.js';
import { leavingPodTest } from './leaving-pods.js';

const CRITICAL_PRIORITY = 2_000_000_000;
const NO_PRIORITY = Number.NEGATIVE_INFINITY;

export const CURRENT: FilterMode = {
  name: 'current',
  blocks: () => true,
  podsOn: (node) => node.pods,
  countsTaint: () => true,
};

/**
 * The batch can preempt pods whose priority is below the result. If the view cannot show the batch's PriorityClass, the
 * batch is assumed to have critical priority.
 */
function preemptionThreshold({ pod: { spec } }: PodBatch, view: ClusterView): number {
  if (spec.preemptionPolicy === 'Never') return NO_PRIORITY;
  const isUnknown = spec.priority === undefined && !!spec.priorityClassName && view.gap('PriorityClass') !== undefined;
  const priority = isUnknown ? CRITICAL_PRIORITY : (spec.priority ?? 0);
  // A pod with a nodeName skips the scheduler. Only the kubelet admits it, and the kubelet evicts only for critical
  // pods.
  return spec.nodeName && priority < CRITICAL_PRIORITY ? NO_PRIORITY : priority;
}

/** Preemption removes pods from the chosen node only. */
function isVictim(pod: PodFact, node: NodeInfo | undefined, priority: number): boolean {
  return (pod.spec.priority ?? 0) < priority && (!node || pod.nodeName === node.name);
}

/** The mode that ignores the pods that the batch could preempt. Undefined if there is no such pod. */
export function afterPreemptionMode(batch: PodBatch, { view, table }: Framework): FilterMode | undefined {
  const priority = preemptionThreshold(batch, view);
  if (![...table.priorities.keys()].some((other) => other < priority)) return undefined;
  return {
    name: 'afterPreemption',
    blocks: (pod, node) => !isVictim(pod, node, priority),
    podsOn: (node) => [...node.pods].filter((pod) => !isVictim(pod, node, priority)),
    countsTaint: () => true,
  };
}

/**
 * The mode that counts only permanent obstacles. The requests of other workloads change over time, so only the
 * subject's own pods count against a node's resources.
 */
export function unresolvableMode(batch: PodBatch, framework: Framework): FilterMode {
  const { view, table } = framework;
  const priority = preemptionThreshold(batch, view);
  const isLeaving = leavingPodTest(batch, framework);
  const blocks: FilterMode['blocks'] = (pod, node) => !isVictim(pod, node, priority) && !isLeaving(pod, node);
  const own = new Map<NodeInfo | undefined, Set<PodFact>>();
  const { kept, outdated } = batch.subject.pods;
  for (const pod of [...kept, ...outdated]) addTo(own, nodeOf(table, pod), pod);
  const startupTaints = new Set(
    view.list(NODE_POOL).flatMap((pool) => pool.startupTaints?.map(({ key }) => key) ?? []),
  );
  const none: readonly PodFact[] = [];
  return {
    name: 'unresolvable',
    blocks,
    podsOn(node) {
      const pods = own.get(node);
      return pods ? [...pods].filter((pod) => node.pods.has(pod) && blocks(pod, node)) : none;
    },
    countsTaint: (taint) => !isTransientTaint(framework.context.declared, taint) && !startupTaints.has(taint.key),
  };
}
