// Models how the scheduler chooses the pods to evict: pkg/scheduler/framework/plugins/defaultpreemption and
// pkg/scheduler/framework/preemption in kubernetes/kubernetes.

import type { PodBatch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { batchesOf } from './batches.js';
import { afterPreemptionMode, CURRENT } from './filter-modes.js';
import { assign, podCapacityOn } from './fit.js';
import type { Framework } from './framework.js';
import { seeded } from './simulation.js';

const MOST_PREEMPTORS = 16;
const MOST_NODES_COMPARED = 6;

const priorityOf = ({ spec }: PodFact): number => spec.priority ?? 0;

/** Removes all pods of a lower priority, and then puts back as many as possible, the most important first. */
function victimsOn(node: NodeInfo, one: PodBatch, framework: Framework): PodFact[] {
  const { view } = framework;
  const lower = [...node.pods]
    .filter((pod) => priorityOf(pod) < (one.pod.spec.priority ?? 0))
    .sort((a, b) => priorityOf(b) - priorityOf(a) || (a.name < b.name ? -1 : 1));
  return view.trial(() => {
    for (const pod of lower) view.remove(pod);
    return lower.filter((pod) => {
      view.put(pod);
      const isInTheWay = podCapacityOn(node, framework.filters(one, CURRENT), 1) === 0;
      if (isInTheWay) view.remove(pod);
      return isInTheWay;
    });
  });
}

/**
 * Gives nodes to the batch's pods as the scheduler might, evicting others where it must. The pods stay in the view, and
 * the victims stay out of it, until the current trial ends.
 */
export function place(batch: PodBatch, framework: Framework): { nodes: NodeInfo[]; victims: PodFact[] } {
  const nodes = assign(batch, framework.filters(batch, CURRENT), framework, seeded(0));
  framework.assume(batch, nodes);
  const victims: PodFact[] = [];
  for (let tries = Math.min(MOST_PREEMPTORS, batch.count - nodes.length); tries > 0; tries--) {
    const targets = batch.targets && new Set([...batch.targets].filter((node) => !nodes.includes(node)));
    const one = { ...batch, count: 1, targets };
    const mode = afterPreemptionMode(one, framework);
    const filters = mode ? framework.filters(one, mode) : undefined;
    const candidates: { node: NodeInfo; evicted: PodFact[] }[] = [];
    for (const node of filters ? framework.sortedNodes() : []) {
      if (candidates.length === MOST_NODES_COMPARED) break;
      if (targets?.has(node) !== false && podCapacityOn(node, filters ?? [], 1) > 0)
        candidates.push({ node, evicted: victimsOn(node, one, framework) });
    }
    const worst = (evicted: readonly PodFact[]): number => Math.max(-(2 ** 31), ...evicted.map(priorityOf));
    const [best] = candidates.sort(
      (a, b) => worst(a.evicted) - worst(b.evicted) || a.evicted.length - b.evicted.length,
    );
    if (!best) break;
    for (const pod of best.evicted) framework.view.remove(pod);
    framework.assume(one, [best.node]);
    nodes.push(best.node);
    victims.push(...best.evicted);
  }
  return { nodes, victims };
}

/** The replaced pods, each on the node that its replacement gets. */
export function placeReplacements(subject: Subject, framework: Framework): PodFact[] {
  const waiting = [...(subject.replaces ?? [])];
  return batchesOf(subject, framework).flatMap((batch) =>
    place(batch, framework).nodes.flatMap(({ name }) => {
      const index = batch.podName ? waiting.findIndex((pod) => pod.name === batch.podName) : 0;
      return waiting.splice(index, 1).map((pod) => ({ ...pod, nodeName: name }));
    }),
  );
}
