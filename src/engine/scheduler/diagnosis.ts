import type { Batch, Coupling, NodeFilter, Slot } from '../../checks/placement/filter.js';
import type { NodeState } from '../../cluster/indexes/node-table.js';
import { capacityOf, roomLimit } from './fit.js';
import type { Stage } from './framework.js';

/** What one filter did to the nodes that the earlier ones had left. */
export interface Step {
  filter: NodeFilter;
  /** The nodes whose room it cut, as far as they were looked at, and how many there are in all. */
  nodes: readonly NodeState[];
  affected: number;
  reached: number;
  ruledOut: number;
  /** How many fewer pods fit because of it. */
  lost: number;
}

export interface Sifting {
  capacity: number;
  total: number;
  steps: readonly Step[];
}

/** Applies the filters one at a time, to learn which of them cost what. */
export function sift(batch: Batch, filters: readonly NodeFilter[], { table }: Stage): Sifting {
  const limit = roomLimit(batch);
  const all = batch.targets ?? table.nodes;
  // Nodes outside the first filter's candidates are counted as ruled out by it, without a look.
  const slots: Slot[] = [];
  for (const node of (!batch.targets && filters[0]?.candidates) || all) slots.push({ node, room: limit });
  const couplings: Coupling[] = [];
  const steps: Step[] = [];
  let capacity = batch.count;
  let reached = all.size;
  for (const filter of filters) {
    const unseen = reached - slots.length;
    const coupled = filter.coupling && !batch.targets ? slots.map(({ node }) => node) : undefined;
    const cut = narrow(slots, filter);
    if (filter.coupling) couplings.push(filter.coupling);
    else if (cut.length + unseen === 0) continue;
    const fitting = capacityOf(slots, couplings, batch.count);
    const nodes = coupled ?? cut;
    const ruledOut = reached - slots.length;
    steps.push({ filter, nodes, affected: nodes.length + unseen, reached, ruledOut, lost: capacity - fitting });
    [reached, capacity] = [slots.length, fitting];
    if (capacity === 0) break;
  }
  return { capacity, total: all.size, steps };
}

/** Cuts the slots' room in place, and drops those left with none. Gives the nodes that lost any. */
function narrow(slots: Slot[], filter: NodeFilter): NodeState[] {
  const cut: NodeState[] = [];
  let kept = 0;
  for (const slot of slots) {
    const room = filter.room(slot.node);
    if (room < slot.room) {
      cut.push(slot.node);
      slot.room = room;
    }
    if (room > 0) slots[kept++] = slot;
  }
  slots.length = kept;
  return cut;
}

/** The filter that removed the last candidates. A DaemonSet's nodes are each stuck for a reason of their own. */
export function culprits({ steps }: Sifting, { targets }: Batch): Step[] {
  const costly = steps.filter(({ lost }) => lost > 0);
  return targets ? costly : costly.slice(-1);
}

/** Names some of a set of nodes: "all 4 nodes", "1 of the 4 nodes it targets", "the 2 nodes left". */
export function nameNodes(some: number, all: number, suffix = ''): string {
  if (some < all) return `${some} of the ${all} nodes${suffix}`;
  if (all === 1) return `the only node${suffix}`;
  if (all === 2) return `both nodes${suffix}`;
  return `${suffix === ' left' ? 'the' : 'all'} ${all} nodes${suffix}`;
}

export function whereOf({ affected, reached }: Step, { total }: Sifting, { targets }: Batch): string {
  if (targets) return nameNodes(affected || reached, total, ' it targets');
  return nameNodes(affected, reached, reached < total ? ' left' : '');
}

/** Counts the nodes lost to the other reasons. */
export function otherLosses(culprit: Step, { steps }: Sifting): string {
  const others = steps.filter((step) => step !== culprit && step.ruledOut > 0);
  const losses = others.map(({ ruledOut, filter }) => `${ruledOut} ${filter.loss}`);
  return losses.length > 0 ? `; other nodes: ${losses.join(', ')}` : '';
}
