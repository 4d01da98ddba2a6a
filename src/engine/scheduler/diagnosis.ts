import type { NodeCapacity, PodBatch, TopologyConstraint } from '../../checks/placement/filter.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { capacityOf, podCapacityLimit } from './fit.js';
import type { Framework, RegisteredFilter } from './framework.js';

/** What one filter did to the nodes that the earlier ones had left. */
export interface Step {
  filter: RegisteredFilter;
  /** The nodes whose room it cut, as far as they were looked at, and how many there are in all. */
  nodes: readonly NodeInfo[];
  affected: number;
  reached: number;
  ruledOut: number;
  /** How many fewer pods fit because of it. */
  lost: number;
}

export interface Diagnosis {
  capacity: number;
  total: number;
  steps: readonly Step[];
}

/** Applies the filters one at a time, to learn which of them cost what. */
export function diagnose(batch: PodBatch, filters: readonly RegisteredFilter[], { table }: Framework): Diagnosis {
  const limit = podCapacityLimit(batch);
  const all = batch.targets ?? table.nodes;
  // Nodes outside the first filter's candidates are counted as ruled out by it, without a look.
  const nodeCapacities: NodeCapacity[] = [];
  for (const node of (!batch.targets && filters[0]?.candidates) || all)
    nodeCapacities.push({ node, podCapacity: limit });
  const constraints: TopologyConstraint[] = [];
  const steps: Step[] = [];
  let capacity = batch.count;
  let reached = all.size;
  for (const filter of filters) {
    const unseen = reached - nodeCapacities.length;
    const constrained =
      filter.topologyConstraint && !batch.targets ? nodeCapacities.map(({ node }) => node) : undefined;
    const cut = narrow(nodeCapacities, filter);
    if (filter.topologyConstraint) constraints.push(filter.topologyConstraint);
    else if (cut.length + unseen === 0) continue;
    const fitting = capacityOf(nodeCapacities, constraints, batch.count);
    const nodes = constrained ?? cut;
    const ruledOut = reached - nodeCapacities.length;
    steps.push({ filter, nodes, affected: nodes.length + unseen, reached, ruledOut, lost: capacity - fitting });
    [reached, capacity] = [nodeCapacities.length, fitting];
    if (capacity === 0) break;
  }
  return { capacity, total: all.size, steps };
}

/** Cuts the slots' room in place, and drops those left with none. Gives the nodes that lost any. */
function narrow(nodeCapacities: NodeCapacity[], filter: RegisteredFilter): NodeInfo[] {
  const cut: NodeInfo[] = [];
  let kept = 0;
  for (const candidate of nodeCapacities) {
    const podCapacity = filter.podCapacity(candidate.node);
    if (podCapacity < candidate.podCapacity) {
      cut.push(candidate.node);
      candidate.podCapacity = podCapacity;
    }
    if (podCapacity > 0) nodeCapacities[kept++] = candidate;
  }
  nodeCapacities.length = kept;
  return cut;
}

/** The filter that removed the last candidates. A DaemonSet's nodes are each stuck for a reason of their own. */
export function failedFilters({ steps }: Diagnosis, { targets }: PodBatch): Step[] {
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

export function describeFilteredNodes(
  { affected, reached }: Step,
  { total }: Diagnosis,
  { targets }: PodBatch,
): string {
  if (targets) return nameNodes(affected || reached, total, ' it targets');
  return nameNodes(affected, reached, reached < total ? ' left' : '');
}

/** Counts the nodes lost to the other reasons. */
export function describeOtherFilters(failed: Step, { steps }: Diagnosis): string {
  const others = steps.filter((step) => step !== failed && step.ruledOut > 0);
  const losses = others.map(({ ruledOut, filter }) => `${ruledOut} ${filter.shortReason}`);
  return losses.length > 0 ? `; other nodes: ${losses.join(', ')}` : '';
}
