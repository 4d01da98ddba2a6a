// Models the scheduler's filtering of nodes, for a whole batch of pods at a time: pkg/scheduler/schedule_one.go in
// kubernetes/kubernetes.

import type { NodeCapacity, PodBatch, TopologyConstraint } from '../../checks/placement/filter.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import type { WorkMeter } from '../../cluster/work-meter.js';
import { schedulerRequests } from '../../kube/resources.js';
import type { Framework, RegisteredFilter } from './framework.js';
import { type Random, runsFor, seeded, simulate } from './simulation.js';

const MOST_PODS_SIMULATED = 5000;
const STEPS_PER_NODE = 2;
const MANY_NODES = 100;

/** A scheduling failure that happens only if the scheduler picks certain nodes. */
export interface Risk {
  filter: RegisteredFilter;
  nodes: readonly NodeInfo[];
  /** How many nodes the scheduler can choose from. */
  choices: number;
  fewest: number;
}

export interface Fit {
  /** An upper bound on the number of pods that fit, in any scheduling order. */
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

/**
 * Collects the nodes that have capacity for a pod. Stops early when it has at least `atLeast` nodes and all the pods
 * fit on them.
 */
function collectNodeCapacities(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  nodes: Iterable<NodeInfo>,
  atLeast: number,
  work: WorkMeter,
): NodeCapacity[] {
  const constraints = constraintsOf(filters);
  const limit = podCapacityLimit(batch);
  const nodeCapacities: NodeCapacity[] = [];
  let total = 0;
  // The order does not change the result. Tests of a node's labels are the cheapest, and rule out the most nodes.
  const byLabels = ({ requirements, dependsOn }: RegisteredFilter): boolean =>
    !!requirements || dependsOn === 'topology';
  const ordered = [...filters.filter(byLabels), ...filters.filter((filter) => !byLabels(filter))];
  let nextCheckAt = atLeast;
  for (const node of nodes) {
    work.spend(STEPS_PER_NODE);
    const podCapacity = podCapacityOn(node, ordered, limit);
    if (podCapacity === 0) continue;
    nodeCapacities.push({ node, podCapacity });
    total += podCapacity;
    if (total < batch.count || nodeCapacities.length < nextCheckAt) continue;
    if (constraints.length === 0 || capacityOf(nodeCapacities, constraints, batch.count) === batch.count) break;
    nextCheckAt = Math.ceil(nodeCapacities.length * 1.5);
  }
  return nodeCapacities;
}

/** Computes how many of the batch's pods fit. Examines only as many nodes as the answer needs. */
export function computeFit(batch: PodBatch, filters: readonly RegisteredFilter[], framework: Framework): Fit {
  const { count } = batch;
  const constraints = constraintsOf(filters);
  const nodes = candidatesOf(batch, filters, framework);
  const dependsOnChoice = filters.some(
    ({ topologyConstraint, unknownToScheduler }) =>
      topologyConstraint && (topologyConstraint.fewest || unknownToScheduler),
  );
  const atLeast = dependsOnChoice ? nodes.size : constraints.length > 1 ? 4 * count + 32 : 1;
  const nodeCapacities = collectNodeCapacities(batch, filters, nodes, atLeast, framework.view.work);
  const most = capacityOf(nodeCapacities, constraints, count);
  if (most < count || batch.targets) return { most };
  return {
    most,
    risk:
      findRiskOnAcceptedNode(batch, filters, nodes) ??
      findChoiceRisk(batch, filters, nodeCapacities, framework.view.work),
  };
}

/** Looks for nodes that pass the scheduler's filters, but on which the pod then fails to start. */
function findRiskOnAcceptedNode(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  nodes: ReadonlySet<NodeInfo>,
): Risk | undefined {
  const otherFilters = filters.filter(({ unknownToScheduler }) => unknownToScheduler);
  if (otherFilters.length === 0) return undefined;
  const schedulerFilters = filters.filter(({ unknownToScheduler }) => !unknownToScheduler);
  const isAccepted = (node: NodeInfo): boolean => podCapacityOn(node, schedulerFilters, 1) > 0;
  for (const filter of otherFilters) {
    const failingNodes = [...nodes].filter((node) => filter.podCapacity(node) === 0 && isAccepted(node));
    if (failingNodes.length === 0 && !filter.topologyConstraint) continue;
    const choices = [...nodes].filter(isAccepted);
    if (failingNodes.length > 0) return { filter, nodes: failingNodes, choices: choices.length, fewest: 0 };
    const isKeptTogether = schedulerFilters.some(({ topologyConstraint }) => topologyConstraint?.fewest);
    if (batch.count > 1 && choices.length > 1 && !isKeptTogether) {
      return { filter, nodes: choices, choices: choices.length, fewest: 1 };
    }
  }
  return undefined;
}

/**
 * Looks for choices of node that leave later pods unschedulable. One topology constraint has an exact answer. Several
 * constraints can block each other, and only a simulation shows that.
 */
function findChoiceRisk(
  { count }: PodBatch,
  filters: readonly RegisteredFilter[],
  nodeCapacities: NodeCapacity[],
  work: WorkMeter,
): Risk | undefined {
  const constrained = filters.filter(
    ({ topologyConstraint, unknownToScheduler }) => topologyConstraint && !unknownToScheduler,
  );
  const riskFrom = (filter: RegisteredFilter, fewest: number): Risk => ({
    filter,
    nodes: nodeCapacities.map(({ node }) => node),
    choices: nodeCapacities.length,
    fewest,
  });
  for (const filter of constrained) {
    const fewest = filter.topologyConstraint?.fewest?.(nodeCapacities) ?? count;
    if (fewest < count) return riskFrom(filter, fewest);
  }
  const last = constrained.at(-1);
  if (!last || constrained.length < 2) return undefined;
  const tried = Math.min(count, MOST_PODS_SIMULATED);
  nodeCapacities.sort((a, b) => (a.node.name < b.node.name ? -1 : 1));
  for (let run = 0; run < runsFor(tried + nodeCapacities.length); run++) {
    const placed = simulate(nodeCapacities, constraintsOf(constrained), tried, seeded(run), work).length;
    if (placed < tried) return riskFrom(last, placed);
  }
  return undefined;
}

/** Picks a node for each pod of the batch that fits, as the scheduler might. */
export function assign(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  framework: Framework,
  random: Random,
): NodeInfo[] {
  const all = framework.sortedNodes(candidatesOf(batch, filters, framework));
  const start = Math.floor(random() * all.length);
  function* rotated(): Generator<NodeInfo> {
    for (let step = 0; step < all.length; step++) {
      const node = all[(start + step) % all.length];
      if (node) yield node;
    }
  }
  // Among many nodes, the random start is choice enough for one pod.
  const atLeast = batch.count === 1 && all.length > MANY_NODES ? 1 : 2 * batch.count + 8;
  const nodeCapacities = collectNodeCapacities(batch, filters, rotated(), atLeast, framework.view.work);
  return simulate(
    nodeCapacities,
    constraintsOf(filters),
    Math.min(batch.count, MOST_PODS_SIMULATED),
    random,
    framework.view.work,
    loadMeter(batch),
  );
}

/**
 * Returns a function that gives the requested share of a node's CPU or memory, whichever is higher, after some pods are
 * added. Undefined if the pod has affinity, because preferred terms may outweigh the load.
 */
function loadMeter({ pod: { spec } }: PodBatch): ((node: NodeInfo, added: number) => number) | undefined {
  if (spec.affinity?.nodeAffinity || spec.affinity?.podAffinity) return undefined;
  const requests = schedulerRequests(spec);
  const shareOf = (node: NodeInfo, resource: string, added: number): number => {
    const left = Number(node.free.get(resource) ?? 0n) - added * Number(requests.get(resource) ?? 0n);
    return 1 - left / Number(node.allocatable.get(resource) || 1n);
  };
  return (node, added) => Math.max(shareOf(node, 'cpu', added), shareOf(node, 'memory', added));
}
