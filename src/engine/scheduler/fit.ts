import type { Batch, Coupling, NodeFilter, Slot } from '../../checks/placement/filter.js';
import type { NodeState } from '../../cluster/indexes/node-table.js';
import { schedulerRequests } from '../../kube/resources.js';
import type { Stage } from './framework.js';
import { type Random, runsFor, seeded, simulate } from './simulation.js';

const MOST_PODS_SIMULATED = 5000;

/** A way to get stuck that depends on the scheduler's choice of node. */
export interface Risk {
  filter: NodeFilter;
  nodes: readonly NodeState[];
  /** How many nodes the scheduler can choose from. */
  choices: number;
  fewest: number;
}

export interface Fit {
  /** No order of placing fits more pods than this. */
  most: number;
  risk?: Risk;
}

function couplingsOf(filters: readonly NodeFilter[]): Coupling[] {
  const couplings: Coupling[] = [];
  for (const { coupling } of filters) if (coupling) couplings.push(coupling);
  return couplings;
}

export const roomLimit = ({ targets, count }: Batch): number => (targets ? 1 : count);

export function capacityOf(slots: readonly Slot[], couplings: readonly Coupling[], count: number): number {
  let total = 0;
  for (const { room } of slots) total += room;
  return Math.min(count, total, ...couplings.map((coupling) => coupling.most(slots)));
}

export function roomOn(node: NodeState, filters: readonly NodeFilter[], limit: number): number {
  let room = limit;
  for (let index = 0; room > 0 && index < filters.length; index++)
    room = Math.min(room, filters[index]?.room(node) ?? 0);
  return room;
}

export function candidatesOf(
  { targets }: Batch,
  filters: readonly NodeFilter[],
  { table }: Stage,
): ReadonlySet<NodeState> {
  if (targets) return targets;
  let fewest: ReadonlySet<NodeState> = table.nodes;
  for (const { candidates } of filters) if (candidates && candidates.size < fewest.size) fewest = candidates;
  return fewest;
}

/** The nodes with room. It stops once at least `atLeast` of them can take all the pods. */
function gather(batch: Batch, filters: readonly NodeFilter[], nodes: Iterable<NodeState>, atLeast: number): Slot[] {
  const couplings = couplingsOf(filters);
  const limit = roomLimit(batch);
  const slots: Slot[] = [];
  let total = 0;
  let nextLook = atLeast;
  for (const node of nodes) {
    const room = roomOn(node, filters, limit);
    if (room === 0) continue;
    slots.push({ node, room });
    total += room;
    if (total < batch.count || slots.length < nextLook) continue;
    if (couplings.length === 0 || capacityOf(slots, couplings, batch.count) === batch.count) break;
    nextLook = Math.ceil(slots.length * 1.5);
  }
  return slots;
}

/** How many of the batch's pods fit, looking at no more nodes than it takes to know. */
export function fitOf(batch: Batch, filters: readonly NodeFilter[], stage: Stage): Fit {
  const { count } = batch;
  const couplings = couplingsOf(filters);
  const nodes = candidatesOf(batch, filters, stage);
  const dependsOnChoice = filters.some(({ coupling, isBlind }) => coupling && (coupling.fewest || isBlind));
  const atLeast = dependsOnChoice ? nodes.size : couplings.length > 1 ? 4 * count + 32 : 1;
  const slots = gather(batch, filters, nodes, atLeast);
  const most = capacityOf(slots, couplings, count);
  if (most < count || batch.targets) return { most };
  return { most, risk: blindRisk(batch, filters, nodes) ?? choiceRisk(batch, filters, slots) };
}

/** Nodes that the scheduler accepts, and on which the pod then fails. */
function blindRisk(batch: Batch, filters: readonly NodeFilter[], nodes: ReadonlySet<NodeState>): Risk | undefined {
  const blind = filters.filter(({ isBlind }) => isBlind);
  if (blind.length === 0) return undefined;
  const sighted = filters.filter(({ isBlind }) => !isBlind);
  const isAccepted = (node: NodeState): boolean => roomOn(node, sighted, 1) > 0;
  for (const filter of blind) {
    const traps = [...nodes].filter((node) => filter.room(node) === 0 && isAccepted(node));
    if (traps.length === 0 && !filter.coupling) continue;
    const choices = [...nodes].filter(isAccepted);
    if (traps.length > 0) return { filter, nodes: traps, choices: choices.length, fewest: 0 };
    const isKeptTogether = sighted.some(({ coupling }) => coupling?.fewest);
    if (batch.count > 1 && choices.length > 1 && !isKeptTogether) {
      return { filter, nodes: choices, choices: choices.length, fewest: 1 };
    }
  }
  return undefined;
}

/** One coupling has an exact answer. Several can corner the scheduler, which only trying shows. */
function choiceRisk({ count }: Batch, filters: readonly NodeFilter[], slots: Slot[]): Risk | undefined {
  const coupled = filters.filter(({ coupling, isBlind }) => coupling && !isBlind);
  const riskOf = (filter: NodeFilter, fewest: number): Risk => ({
    filter,
    nodes: slots.map(({ node }) => node),
    choices: slots.length,
    fewest,
  });
  for (const filter of coupled) {
    const fewest = filter.coupling?.fewest?.(slots) ?? count;
    if (fewest < count) return riskOf(filter, fewest);
  }
  const last = coupled.at(-1);
  if (!last || coupled.length < 2) return undefined;
  const tried = Math.min(count, MOST_PODS_SIMULATED);
  slots.sort((a, b) => (a.node.name < b.node.name ? -1 : 1));
  for (let run = 0; run < runsFor(tried + slots.length); run++) {
    const placed = simulate(slots, couplingsOf(coupled), tried, seeded(run)).length;
    if (placed < tried) return riskOf(last, placed);
  }
  return undefined;
}

/** Nodes for as many of the batch's pods as find one, chosen as the scheduler might. */
export function assign(batch: Batch, filters: readonly NodeFilter[], stage: Stage, random: Random): NodeState[] {
  const candidates = candidatesOf(batch, filters, stage);
  const all = stage.sortedNodes();
  const start = Math.floor(random() * all.length);
  function* rotated(): Generator<NodeState> {
    for (let step = 0; step < all.length; step++) {
      const node = all[(start + step) % all.length];
      if (node && candidates.has(node)) yield node;
    }
  }
  const slots = gather(batch, filters, rotated(), 2 * batch.count + 8);
  return simulate(slots, couplingsOf(filters), Math.min(batch.count, MOST_PODS_SIMULATED), random, loadMeter(batch));
}

/** The share of a node's CPU or memory that is taken with some pods added. Undefined if preferences may outweigh it. */
function loadMeter({ pod: { spec } }: Batch): ((node: NodeState, added: number) => number) | undefined {
  if (spec.affinity?.nodeAffinity || spec.affinity?.podAffinity) return undefined;
  const requests = schedulerRequests(spec);
  const shareOf = (node: NodeState, resource: string, added: number): number => {
    const left = Number(node.free.get(resource) ?? 0n) - added * Number(requests.get(resource) ?? 0n);
    return 1 - left / Number(node.allocatable.get(resource) || 1n);
  };
  return (node, added) => Math.max(shareOf(node, 'cpu', added), shareOf(node, 'memory', added));
}
