import type { NodeCapacity, TopologyConstraint } from '../../checks/placement/filter.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';

const MOST_NODES_COMPARED = 16;
/** As a share of a node's capacity. */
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

/** How many runs a problem of this many pods is worth. */
export function runsFor(pods: number): number {
  return Math.max(1, Math.min(24, Math.floor(600 / pods)));
}

/** One way in which the scheduler might place the pods: the node of each one that finds a place. */
export function simulate(
  nodeCapacities: readonly NodeCapacity[],
  constraints: readonly TopologyConstraint[],
  count: number,
  random: Random,
  loadOf?: (node: NodeInfo, added: number) => number,
): NodeInfo[] {
  const open = nodeCapacities.map(({ node, podCapacity }) => ({ node, podCapacity, added: 0 }));
  const tracks = constraints.map((topologyConstraint) => topologyConstraint.track());
  const placed: NodeInfo[] = [];
  const pick = (): number => {
    const start = Math.floor(random() * open.length);
    for (let step = 0; step < open.length; step++) {
      const index = (start + step) % open.length;
      const candidate = open[index];
      if (candidate && tracks.every((track) => track.allows(candidate.node))) return index;
    }
    return -1;
  };
  // The scheduler spreads a workload and favours emptier nodes, so it never picks one that is far worse on both.
  const bettered = (index: number): number => {
    const candidate = open[index];
    if (!loadOf || !candidate?.added) return index;
    const load = loadOf(candidate.node, candidate.added);
    for (let step = 1; step < Math.min(open.length, MOST_NODES_COMPARED); step++) {
      const at = (index + step) % open.length;
      const other = open[at];
      if (!other || other.added >= candidate.added || loadOf(other.node, other.added) > load - DECISIVE_LOAD) continue;
      if (tracks.every((track) => track.allows(other.node))) return at;
    }
    return index;
  };
  while (placed.length < count) {
    const index = bettered(pick());
    const candidate = open[index];
    if (!candidate) break;
    placed.push(candidate.node);
    candidate.added++;
    for (const track of tracks) track.add(candidate.node);
    if (--candidate.podCapacity > 0) continue;
    const last = open.pop();
    if (last && last !== candidate) open[index] = last;
  }
  return placed;
}
