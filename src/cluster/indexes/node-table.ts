// Models the scheduler's NodeInfo: pkg/scheduler/framework/types.go in kubernetes/kubernetes.

import { hostPortsOf } from '../../kube/ports.js';
import { thousandths } from '../../kube/quantity.js';
import { type Amounts, asScheduled, schedulerRequests } from '../../kube/resources.js';
import type { Labels, ResourceList, Taint } from '../../kube/types.js';
import { NO_LABELS } from '../facts/meta.js';
import type { NodeFact } from '../facts/node.js';
import { isFinished, type PodFact } from '../facts/pod.js';
import { addCount, addTo, type IndexDefinition, removeFrom } from './definition.js';

/** A node with the running totals of the pods bound to it. */
export interface NodeInfo {
  name: string;
  /** Absent if pods are bound to a node that the view lacks. Such a NodeInfo is only in `byName`. */
  fact?: NodeFact;
  labels: Labels;
  taints: readonly Taint[];
  /** Nodes of one size share this, so a request can be compared with many nodes quickly. */
  allocatable: Amounts;
  /** Allocatable minus the requests of the node's pods. A missing entry means 0. */
  free: Map<string, bigint>;
  /**
   * The pods that use each host port, with the address that each binds. The key is port and protocol, such as `80/TCP`.
   */
  ports: Map<string, { pod: PodFact; address: string }[]>;
  pods: Set<PodFact>;
}

export interface LabelIndex {
  nodeCount: number;
  byValue: Map<string, Set<NodeInfo>>;
}

export interface NodeTable {
  nodes: Set<NodeInfo>;
  byName: Map<string, NodeInfo>;
  byLabel: Map<string, LabelIndex>;
  /** How many bound pods have each priority. */
  priorities: Map<number, number>;
  /** Sets of nodes that have been sorted by name since a node last changed. */
  sorted: WeakMap<ReadonlySet<NodeInfo>, readonly NodeInfo[]>;
}

const NO_TAINTS: readonly Taint[] = [];
const NO_AMOUNTS: Amounts = new Map();
const parsedSizes = new WeakMap<ResourceList, Amounts>();

function allocatableOf({ allocatable }: NodeFact): Amounts {
  if (!allocatable) return NO_AMOUNTS;
  const amounts =
    parsedSizes.get(allocatable) ??
    new Map(Object.entries(allocatable).map(([name, quantity]) => [name, asScheduled(name, thousandths(quantity))]));
  parsedSizes.set(allocatable, amounts);
  return amounts;
}

function ensureNodeInfo(table: NodeTable, name: string): NodeInfo {
  let info = table.byName.get(name);
  if (!info) {
    const empty = { allocatable: NO_AMOUNTS, free: new Map(), ports: new Map(), pods: new Set<PodFact>() };
    info = { name, fact: undefined, labels: NO_LABELS, taints: NO_TAINTS, ...empty };
    table.byName.set(name, info);
  }
  return info;
}

function shift(free: Map<string, bigint>, resource: string, change: bigint): void {
  const amount = (free.get(resource) ?? 0n) + change;
  if (amount === 0n) free.delete(resource);
  else free.set(resource, amount);
}

function addNode(table: NodeTable, node: NodeFact): void {
  const info = Object.assign(ensureNodeInfo(table, node.name), {
    fact: node,
    labels: node.labels,
    taints: node.taints,
    allocatable: allocatableOf(node),
  });
  table.nodes.add(info);
  table.sorted = new WeakMap();
  for (const [resource, amount] of info.allocatable) shift(info.free, resource, amount);
  for (const [key, value] of Object.entries(node.labels)) {
    const index = table.byLabel.get(key) ?? { nodeCount: 0, byValue: new Map() };
    table.byLabel.set(key, index);
    index.nodeCount++;
    addTo(index.byValue, value, info);
  }
}

function removeNode(table: NodeTable, node: NodeFact): void {
  const info = Object.assign(ensureNodeInfo(table, node.name), {
    fact: undefined,
    labels: NO_LABELS,
    taints: NO_TAINTS,
  });
  table.nodes.delete(info);
  table.sorted = new WeakMap();
  for (const [resource, amount] of info.allocatable) shift(info.free, resource, -amount);
  info.allocatable = NO_AMOUNTS;
  for (const [key, value] of Object.entries(node.labels)) {
    const index = table.byLabel.get(key);
    if (index && --index.nodeCount === 0) table.byLabel.delete(key);
    else if (index) removeFrom(index.byValue, value, info);
  }
  if (info.pods.size === 0) table.byName.delete(node.name);
}

function addPod(table: NodeTable, pod: PodFact, info: NodeInfo): void {
  info.pods.add(pod);
  addCount(table.priorities, pod.spec.priority ?? 0, 1);
  for (const [resource, amount] of schedulerRequests(pod.spec)) shift(info.free, resource, -amount);
  for (const { id, address } of hostPortsOf(pod.spec))
    info.ports.set(id, [...(info.ports.get(id) ?? []), { pod, address }]);
}

function removePod(table: NodeTable, pod: PodFact, info: NodeInfo): void {
  info.pods.delete(pod);
  addCount(table.priorities, pod.spec.priority ?? 0, -1);
  for (const [resource, amount] of schedulerRequests(pod.spec)) shift(info.free, resource, amount);
  for (const { id } of hostPortsOf(pod.spec)) {
    const others = info.ports.get(id)?.filter((holder) => holder.pod !== pod);
    if (others?.length) info.ports.set(id, others);
    else info.ports.delete(id);
  }
  if (!info.fact && info.pods.size === 0) table.byName.delete(info.name);
}

export const nodeTable: IndexDefinition<NodeTable, NodeFact | PodFact> = {
  kinds: ['Node', 'Pod'],
  isHeld: true,
  create: () => ({
    nodes: new Set(),
    byName: new Map(),
    byLabel: new Map(),
    priorities: new Map(),
    sorted: new WeakMap(),
  }),
  add(table, fact) {
    if (fact.kind === 'Node') addNode(table, fact);
    else if (fact.nodeName && !isFinished(fact)) addPod(table, fact, ensureNodeInfo(table, fact.nodeName));
  },
  remove(table, fact) {
    if (fact.kind === 'Node') removeNode(table, fact);
    else if (fact.nodeName && !isFinished(fact)) removePod(table, fact, ensureNodeInfo(table, fact.nodeName));
  },
};

const lastSorted = new WeakMap<ReadonlySet<NodeInfo>, readonly NodeInfo[]>();

/** The nodes in the order of their names. */
export function sortedByName(table: NodeTable, nodes: ReadonlySet<NodeInfo>): readonly NodeInfo[] {
  const known = table.sorted.get(nodes);
  if (known) return known;
  // Most changes to a node, such as a cordon, leave it in its sets.
  const last = lastSorted.get(nodes);
  const isCurrent = last?.length === nodes.size && last.every((node) => nodes.has(node));
  const sorted = isCurrent ? last : [...nodes].sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const cache of [table.sorted, lastSorted]) cache.set(nodes, sorted);
  return sorted;
}

/** The known node that the pod is bound to. */
export function nodeOf(table: NodeTable, pod: PodFact): NodeInfo | undefined {
  const info = pod.nodeName === undefined ? undefined : table.byName.get(pod.nodeName);
  return info?.fact && info;
}

/**
 * Whether every node, including future nodes, has its own value of the label. A zone label does not count, even if each
 * zone has only one node now.
 */
export function isPerNodeLabel(table: NodeTable, key: string): boolean {
  const index = table.byLabel.get(key);
  return key.includes('hostname') && (index === undefined || index.byValue.size === index.nodeCount);
}
