import type { Coupling, Slot } from '../../checks/placement/filter.js';
import type { NodeState } from '../../cluster/indexes/node-table.js';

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
  slots: readonly Slot[],
  couplings: readonly Coupling[],
  count: number,
  random: Random,
  loadOf?: (node: NodeState, added: number) => number,
): NodeState[] {
  const open = slots.map(({ node, room }) => ({ node, room, added: 0 }));
  const tracks = couplings.map((coupling) => coupling.track());
  const placed: NodeState[] = [];
  const pick = (): number => {
    const start = Math.floor(random() * open.length);
    for (let step = 0; step < open.length; step++) {
      const index = (start + step) % open.length;
      const slot = open[index];
      if (slot && tracks.every((track) => track.allows(slot.node))) return index;
    }
    return -1;
  };
  // The scheduler spreads a workload and favours emptier nodes, so it never picks one that is far worse on both.
  const bettered = (index: number): number => {
    const slot = open[index];
    if (!loadOf || !slot?.added) return index;
    const load = loadOf(slot.node, slot.added);
    for (let step = 1; step < Math.min(open.length, MOST_NODES_COMPARED); step++) {
      const at = (index + step) % open.length;
      const other = open[at];
      if (!other || other.added >= slot.added || loadOf(other.node, other.added) > load - DECISIVE_LOAD) continue;
      if (tracks.every((track) => track.allows(other.node))) return at;
    }
    return index;
  };
  while (placed.length < count) {
    const index = bettered(pick());
    const slot = open[index];
    if (!slot) break;
    placed.push(slot.node);
    slot.added++;
    for (const track of tracks) track.add(slot.node);
    if (--slot.room > 0) continue;
    const last = open.pop();
    if (last && last !== slot) open[index] = last;
  }
  return placed;
}
