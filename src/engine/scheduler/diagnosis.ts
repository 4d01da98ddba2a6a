// Models the scheduler's Diagnosis and FitError, which say how many nodes each filter rejected:
// pkg/scheduler/framework/types.go in kubernetes/kubernetes.

import type { NodeCapacity, PodBatch, TopologyConstraint } from '../../checks/placement/filter.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { listed } from '../../util/phrases.js';
import { capacityOf, podCapacityLimit } from './fit.js';
import type { Framework, RegisteredFilter } from './framework.js';

/** The effect of one filter on the nodes that passed the earlier filters. */
export interface Step {
  filter: RegisteredFilter;
  /** The nodes whose pod capacity the filter reduced. Nodes that were never examined count only in `affected`. */
  nodes: readonly NodeInfo[];
  affected: number;
  reached: number;
  ruledOut: number;
  /** How many fewer pods fit because of the filter. */
  lost: number;
}

export interface Diagnosis {
  capacity: number;
  total: number;
  steps: readonly Step[];
}

/** Applies the filters one at a time, to learn how many nodes and pods each filter rules out. */
export function diagnose(batch: PodBatch, filters: readonly RegisteredFilter[], { table, view }: Framework): Diagnosis {
  const limit = podCapacityLimit(batch);
  const all = batch.targets ?? table.nodes;
  // Nodes that are not among the first filter's candidates are not examined. They count as ruled out by that filter.
  const nodeCapacities: NodeCapacity[] = [];
  for (const node of (!batch.targets && filters[0]?.candidates) || all)
    nodeCapacities.push({ node, podCapacity: limit });
  const constraints: TopologyConstraint[] = [];
  const steps: Step[] = [];
  let capacity = batch.count;
  let reached = all.size;
  for (const filter of filters) {
    view.work.spend(nodeCapacities.length);
    const unexamined = reached - nodeCapacities.length;
    const constrained =
      filter.topologyConstraint && !batch.targets ? nodeCapacities.map(({ node }) => node) : undefined;
    const reduced = narrow(nodeCapacities, filter);
    if (filter.topologyConstraint) constraints.push(filter.topologyConstraint);
    else if (reduced.length + unexamined === 0) continue;
    const fitting = capacityOf(nodeCapacities, constraints, batch.count);
    const nodes = constrained ?? reduced;
    const ruledOut = reached - nodeCapacities.length;
    steps.push({ filter, nodes, affected: nodes.length + unexamined, reached, ruledOut, lost: capacity - fitting });
    [reached, capacity] = [nodeCapacities.length, fitting];
    if (capacity === 0) break;
  }
  return { capacity, total: all.size, steps };
}

/**
 * Reduces each node's pod capacity in place, and drops the nodes that reach 0. Returns the nodes that lost capacity.
 */
function narrow(nodeCapacities: NodeCapacity[], filter: RegisteredFilter): NodeInfo[] {
  const reduced: NodeInfo[] = [];
  let kept = 0;
  for (const candidate of nodeCapacities) {
    const podCapacity = filter.podCapacity(candidate.node);
    if (podCapacity < candidate.podCapacity) {
      reduced.push(candidate.node);
      candidate.podCapacity = podCapacity;
    }
    if (podCapacity > 0) nodeCapacities[kept++] = candidate;
  }
  nodeCapacities.length = kept;
  return reduced;
}

/**
 * Returns the last filter that reduced the number of pods that fit. For a DaemonSet it returns every such filter,
 * because each node can fail for a different reason.
 */
export function failedFilters({ steps }: Diagnosis, { targets }: PodBatch): Step[] {
  const reducing = steps.filter(({ lost }) => lost > 0);
  return targets ? reducing : reducing.slice(-1);
}

/** Names some of a set of nodes: "all 4 nodes", "1 of the 4 nodes it targets", "both nodes that suit it". */
export function nameNodes(some: number, all: number, suffix = ''): string {
  if (some < all) return `${some} of the ${all} nodes${suffix}`;
  if (all === 1) return `the only node${suffix}`;
  if (all === 2) return `both nodes${suffix}`;
  return `all ${all} nodes${suffix}`;
}

const MOST_NODES_SORTED = 200;

/** Says how many nodes the filter ruled out. Unless those are all the nodes of a large cluster, it names some. */
export function describeFilteredNodes(
  { affected, reached, nodes }: Step,
  { total }: Diagnosis,
  { targets }: PodBatch,
): string {
  const suffix = targets
    ? ' it targets'
    : reached === total
      ? ''
      : ` that otherwise ${reached === 1 ? 'suits' : 'suit'} it`;
  const count = nameNodes(affected || reached, targets ? total : reached, suffix);
  const isNamed = nodes.length === affected && affected > 0 && affected < total && affected <= MOST_NODES_SORTED;
  return isNamed ? `${count} (${listed(nodes.map(({ name }) => name).sort())})` : count;
}

/** A volume often limits a pod to nodes that its manifest does not mention. */
export function describeVolumeLimit({ filter }: Step, { steps }: Diagnosis): string {
  const limit = steps.find(
    (step) => step.filter !== filter && step.filter.check.family === 'volumes' && step.ruledOut > 0,
  );
  return limit && filter.check.family !== 'volumes' ? `; the other nodes are ${limit.filter.shortReason}` : '';
}
