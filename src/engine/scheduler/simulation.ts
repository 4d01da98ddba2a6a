// Approximates the scheduler's scoring with seeded random choices. Upstream favours nodes with free resources in
// pkg/scheduler/framework/plugins/noderesources/least_allocated.go in kubernetes/kubernetes.

import type { NodeCapacity, TopologyConstraint } from '../../checks/placement/filter.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import type { WorkMeter } from '../../cluster/work-meter.js';

const MOST_NODES_COMPARED = 16;
/** A difference in load that decides between two nodes, as a share of a node's capacity. */
const DECISIVE_LOAD = 1 / 3;

export type Random = () => number;

/** The same seed gives the same numbers, so the same facts give the same findings. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  return items
    .map((item) => ({ item, rank: random() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

/** How many simulations to run for this many pods. Larger problems get fewer runs. */
export function runsFor(pods: number): number {
  return Math.max(1, Math.min(24, Math.floor(600 / pods)));
}

/** Simulates one way in which the scheduler might place the pods. Returns the node of each pod that is scheduled. */
export function simulate(
  nodeCapacities: readonly NodeCapacity[],
  constraints: readonly TopologyConstraint[],
  count: number,
  random: Random,
  work: WorkMeter,
  loadOf?: (node: NodeInfo, added: number) => number,
): NodeInfo[] {
  const open = nodeCapacities.map(({ node, podCapacity }) => ({ node, podCapacity, added: 0 }));
  const trackers = constraints.map((topologyConstraint) => topologyConstraint.track());
  const placed: NodeInfo[] = [];
  const pick = (): number => {
    const start = Math.floor(random() * open.length);
    for (let step = 0; step < open.length; step++) {
      work.spend(1);
      const index = (start + step) % open.length;
      const candidate = open[index];
      if (candidate && trackers.every((tracker) => tracker.allows(candidate.node))) return index;
    }
    return -1;
  };
  // The scheduler spreads a workload's pods and favours emptier nodes. So it never picks a node if another one has
  // fewer of these pods and much less load.
  const preferEmptier = (index: number): number => {
    const candidate = open[index];
    if (!loadOf || !candidate?.added) return index;
    const load = loadOf(candidate.node, candidate.added);
    for (let step = 1; step < Math.min(open.length, MOST_NODES_COMPARED); step++) {
      const at = (index + step) % open.length;
      const other = open[at];
      if (!other || other.added >= candidate.added || loadOf(other.node, other.added) > load - DECISIVE_LOAD) continue;
      if (trackers.every((tracker) => tracker.allows(other.node))) return at;
    }
    return index;
  };
  while (placed.length < count) {
    const index = preferEmptier(pick());
    const candidate = open[index];
    if (!candidate) break;
    placed.push(candidate.node);
    candidate.added++;
    for (const tracker of trackers) tracker.add(candidate.node);
    if (--candidate.podCapacity > 0) continue;
    const last = open.pop();
    if (last && last !== candidate) open[index] = last;
  }
  return placed;
}
