import type { NodeCapacity, PodBatch, TopologyConstraint } from '../../checks/placement/filter.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { schedulerRequests } from '../../kube/resources.js';
import type { Framework, RegisteredFilter } from './framework.js';
import { type Random, runsFor, seeded, simulate } from './simulation.js';

const MOST_PODS_SIMULATED = 5000;

/** A way to get stuck that depends on the scheduler's choice of node. */
export interface Risk {
  filter: RegisteredFilter;
  nodes: readonly NodeInfo[];
  /** How many nodes the scheduler can choose from. */
  choices: number;
  fewest: number;
}

export interface Fit {
  /** No order of placing fits more pods than this. */
  most: number;
  risk?: Risk;
}

function constraintsOf(filters: readonly RegisteredFilter[]): TopologyConstraint[] {
  const constraints: TopologyConstraint[] = [];
  for (const { topologyConstraint } of filters) if (topologyConstraint) constraints.push(topologyConstraint);
  return constraints;
}

export const podCapacityLimit = ({ targets, count }: PodBatch): number => (targets ? 1 : count);

export function capacityOf(
  nodeCapacities: readonly NodeCapacity[],
  constraints: readonly TopologyConstraint[],
  count: number,
): number {
  let total = 0;
  for (const { podCapacity } of nodeCapacities) total += podCapacity;
  return Math.min(count, total, ...constraints.map((topologyConstraint) => topologyConstraint.most(nodeCapacities)));
}

export function podCapacityOn(node: NodeInfo, filters: readonly RegisteredFilter[], limit: number): number {
  let podCapacity = limit;
  for (let index = 0; podCapacity > 0 && index < filters.length; index++)
    podCapacity = Math.min(podCapacity, filters[index]?.podCapacity(node) ?? 0);
  return podCapacity;
}

export function candidatesOf(
  { targets }: PodBatch,
  filters: readonly RegisteredFilter[],
  { table }: Framework,
): ReadonlySet<NodeInfo> {
  if (targets) return targets;
  let fewest: ReadonlySet<NodeInfo> = table.nodes;
  for (const { candidates } of filters) if (candidates && candidates.size < fewest.size) fewest = candidates;
  return fewest;
}

/** The nodes with room. It stops once at least `atLeast` of them can take all the pods. */
function gather(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  nodes: Iterable<NodeInfo>,
  atLeast: number,
): NodeCapacity[] {
  const constraints = constraintsOf(filters);
  const limit = podCapacityLimit(batch);
  const nodeCapacities: NodeCapacity[] = [];
  let total = 0;
  let nextLook = atLeast;
  for (const node of nodes) {
    const podCapacity = podCapacityOn(node, filters, limit);
    if (podCapacity === 0) continue;
    nodeCapacities.push({ node, podCapacity });
    total += podCapacity;
    if (total < batch.count || nodeCapacities.length < nextLook) continue;
    if (constraints.length === 0 || capacityOf(nodeCapacities, constraints, batch.count) === batch.count) break;
    nextLook = Math.ceil(nodeCapacities.length * 1.5);
  }
  return nodeCapacities;
}

/** How many of the batch's pods fit, looking at no more nodes than it takes to know. */
export function fitOf(batch: PodBatch, filters: readonly RegisteredFilter[], framework: Framework): Fit {
  const { count } = batch;
  const constraints = constraintsOf(filters);
  const nodes = candidatesOf(batch, filters, framework);
  const dependsOnChoice = filters.some(
    ({ topologyConstraint, unknownToScheduler }) =>
      topologyConstraint && (topologyConstraint.fewest || unknownToScheduler),
  );
  const atLeast = dependsOnChoice ? nodes.size : constraints.length > 1 ? 4 * count + 32 : 1;
  const nodeCapacities = gather(batch, filters, nodes, atLeast);
  const most = capacityOf(nodeCapacities, constraints, count);
  if (most < count || batch.targets) return { most };
  return { most, risk: riskOnAcceptedNode(batch, filters, nodes) ?? choiceRisk(batch, filters, nodeCapacities) };
}

/** Nodes that the scheduler accepts, and on which the pod then fails. */
function riskOnAcceptedNode(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  nodes: ReadonlySet<NodeInfo>,
): Risk | undefined {
  const otherFilters = filters.filter(({ unknownToScheduler }) => unknownToScheduler);
  if (otherFilters.length === 0) return undefined;
  const schedulerFilters = filters.filter(({ unknownToScheduler }) => !unknownToScheduler);
  const isAccepted = (node: NodeInfo): boolean => podCapacityOn(node, schedulerFilters, 1) > 0;
  for (const filter of otherFilters) {
    const traps = [...nodes].filter((node) => filter.podCapacity(node) === 0 && isAccepted(node));
    if (traps.length === 0 && !filter.topologyConstraint) continue;
    const choices = [...nodes].filter(isAccepted);
    if (traps.length > 0) return { filter, nodes: traps, choices: choices.length, fewest: 0 };
    const isKeptTogether = schedulerFilters.some(({ topologyConstraint }) => topologyConstraint?.fewest);
    if (batch.count > 1 && choices.length > 1 && !isKeptTogether) {
      return { filter, nodes: choices, choices: choices.length, fewest: 1 };
    }
  }
  return undefined;
}

/** One coupling has an exact answer. Several can corner the scheduler, which only trying shows. */
function choiceRisk(
  { count }: PodBatch,
  filters: readonly RegisteredFilter[],
  nodeCapacities: NodeCapacity[],
): Risk | undefined {
  const constrained = filters.filter(
    ({ topologyConstraint, unknownToScheduler }) => topologyConstraint && !unknownToScheduler,
  );
  const riskOf = (filter: RegisteredFilter, fewest: number): Risk => ({
    filter,
    nodes: nodeCapacities.map(({ node }) => node),
    choices: nodeCapacities.length,
    fewest,
  });
  for (const filter of constrained) {
    const fewest = filter.topologyConstraint?.fewest?.(nodeCapacities) ?? count;
    if (fewest < count) return riskOf(filter, fewest);
  }
  const last = constrained.at(-1);
  if (!last || constrained.length < 2) return undefined;
  const tried = Math.min(count, MOST_PODS_SIMULATED);
  nodeCapacities.sort((a, b) => (a.node.name < b.node.name ? -1 : 1));
  for (let run = 0; run < runsFor(tried + nodeCapacities.length); run++) {
    const placed = simulate(nodeCapacities, constraintsOf(constrained), tried, seeded(run)).length;
    if (placed < tried) return riskOf(last, placed);
  }
  return undefined;
}

/** Nodes for as many of the batch's pods as find one, chosen as the scheduler might. */
export function assign(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  framework: Framework,
  random: Random,
): NodeInfo[] {
  const candidates = candidatesOf(batch, filters, framework);
  const all = framework.sortedNodes();
  const start = Math.floor(random() * all.length);
  function* rotated(): Generator<NodeInfo> {
    for (let step = 0; step < all.length; step++) {
      const node = all[(start + step) % all.length];
      if (node && candidates.has(node)) yield node;
    }
  }
  const nodeCapacities = gather(batch, filters, rotated(), 2 * batch.count + 8);
  return simulate(
    nodeCapacities,
    constraintsOf(filters),
    Math.min(batch.count, MOST_PODS_SIMULATED),
    random,
    loadMeter(batch),
  );
}

/** The share of a node's CPU or memory that is taken with some pods added. Undefined if preferences may outweigh it. */
function loadMeter({ pod: { spec } }: PodBatch): ((node: NodeInfo, added: number) => number) | undefined {
  if (spec.affinity?.nodeAffinity || spec.affinity?.podAffinity) return undefined;
  const requests = schedulerRequests(spec);
  const shareOf = (node: NodeInfo, resource: string, added: number): number => {
    const left = Number(node.free.get(resource) ?? 0n) - added * Number(requests.get(resource) ?? 0n);
    return 1 - left / Number(node.allocatable.get(resource) || 1n);
  };
  return (node, added) => Math.max(shareOf(node, 'cpu', added), shareOf(node, 'memory', added));
}
