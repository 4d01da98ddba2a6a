// The types for node filters. They follow the scheduler's Filter plugins, under pkg/scheduler/framework/plugins in
// kubernetes/kubernetes, but a filter here answers how many pods fit on a node.

import type { PodFact } from '../../cluster/facts/pod.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import type { NodeInfo, NodeTable } from '../../cluster/indexes/node-table.js';
import type { NodeRequirements } from '../../kube/node-requirements.js';
import type { LabelSelector, Taint } from '../../kube/types.js';
import type { ChangeContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import type { NewPods, Subject } from '../subject.js';

export const UNLIMITED = Number.POSITIVE_INFINITY;
export const NO_FILTERS: readonly NodeFilter[] = [];

/** A group of identical pods to schedule. */
export interface PodBatch extends NewPods {
  subject: Subject;
  pod: PodTemplateFact;
  /** A DaemonSet's nodes, which get one pod each. */
  targets?: ReadonlySet<NodeInfo>;
  /** The pod already has a node. */
  isBound?: boolean;
  /**
   * The batch is evaluated without the other new pods of its workload. Those pods may reduce a topology spread skew.
   */
  isWithoutSiblings?: boolean;
}

/**
 * Which pods and taints block a new pod. `current`: all that exist now. `afterPreemption`: those that remain after
 * preemption. `unresolvable`: only permanent ones.
 */
export interface FilterMode {
  name: 'current' | 'afterPreemption' | 'unresolvable';
  /** Whether the existing pod blocks a new pod on this node. Without `node`, whether it blocks one on any node. */
  blocks(pod: PodFact, node?: NodeInfo): boolean;
  /** The pods that count against the node's capacity. */
  podsOn(node: NodeInfo): Iterable<PodFact>;
  countsTaint(taint: Taint): boolean;
}

export interface FilterContext extends ChangeContext {
  table: NodeTable;
  mode: FilterMode;

  /**
   * The workloads in the change whose pods match the selector and have no nodes yet. Filters assume that those pods get
   * the nodes that suit the batch best.
   */
  pendingInChange(selector: LabelSelector | undefined): readonly Subject[];
}

/** A node, and how many of the batch's pods it could take if no other node took any. */
export interface NodeCapacity {
  node: NodeInfo;
  podCapacity: number;
}

/** A rule under which a pod on one node reduces the capacity of other nodes. */
export interface TopologyConstraint {
  /** The most pods that these nodes can take together. Adding a node never lowers the result. */
  most(nodeCapacities: readonly NodeCapacity[]): number;
  /** The fewest pods that they can take, if the result depends on which node the scheduler chooses first. */
  fewest?(nodeCapacities: readonly NodeCapacity[]): number;
  /** Tracks one simulated sequence of placements. */
  track(): { allows(node: NodeInfo): boolean; add(node: NodeInfo): void };
  /** Each topology domain is a single node, so a new node adds capacity. */
  isPerNode?: boolean;
}

/** What it takes to get past a filter, from the easiest to the hardest. */
export const REMEDIES = [
  // A cordon, or a node's condition.
  'wait',
  // The nodes are busy now.
  'move-pods',
  'change-pod',
  // The nodes are reserved for others.
  'tolerate',
  'add-hardware',
  'use-control-plane',
  // A `what-if` scenario takes the nodes away.
  'keep-node',
  'move-data',
] as const;

/** Why a filter keeps pods off nodes, in the words of a finding. */
export interface FilterFailure {
  field: string;
  cause: string;
  message: string;
  /** The message that Kubernetes would show. */
  schedulerMessage: string;
  /** The status that the pods would have, if it is not Pending. */
  shownAs?: string;
  fix: string;
  /** The existing pods that block the new ones. */
  holders?: readonly PodFact[];
  /** Why the pods may get past this filter anyway. The engine adds the doubts that hold for every filter. */
  doubts?: readonly Doubt[];
  /** What only one pod can have. The engine counts it, to prove that the pods of one change cannot all start. */
  exclusive?: 'hostPort' | 'topologyDomain' | 'claim';
  /** The pods wait for another pod to be scheduled. */
  waitsForOtherPod?: true;
  /** The pods must spread over this label, so a new node helps only if it has a suitable value. */
  spreadKey?: string;
  curable?: boolean;
  /** By default, `change-pod`. */
  remedy?: (typeof REMEDIES)[number];
  /** Whether new nodes could help. `help` means that any new node that suits the pod would. */
  newNodes: 'help' | 'may-help' | 'no-help';
  /** Whether this pod, while it runs, could make a node feasible for the new pods. */
  isEasedBy?(pod: PodFact): boolean;
}

/** One scheduling rule, prepared for one batch so that testing each node is cheap. */
export interface NodeFilter {
  /** Completes "3 nodes ..." in a count of reasons. */
  shortReason: string;
  /** The same for one node that the filter rules out, if it can be more exact. */
  reasonOn?(node: NodeInfo): string;
  /** How many of the pods the node can take. */
  podCapacity(node: NodeInfo): number;
  /** Whether a new node that an autoscaler models on this one would take a pod. Defaults to `podCapacity(node) > 0`. */
  admitsCopyOf?(node: NodeInfo): boolean;
  /** How many of the pods such a new node could take. By default, any number. */
  podCapacityOfCopy?(node: NodeInfo): number;
  /** The only nodes that can pass the filter, if an index can list them. */
  candidates?: ReadonlySet<NodeInfo>;
  /** The node labels that the filter requires. They show whether any node could ever pass it. */
  requirements?(): NodeRequirements;
  topologyConstraint?: TopologyConstraint;
  /**
   * What decides the result besides `requirements`: the node's own taints or size, the volumes that the node can
   * access, or the pods in the node's topology domain. By default, the pods on the node.
   */
  dependsOn?: 'taints' | 'size' | 'volumes' | 'topology';
  /** The scheduler does not know this rule, and may pick a node that breaks it. */
  unknownToScheduler?: boolean;
  /** `nodes` are the nodes that the filter ruled out. `where` describes them: "all 4 nodes", "both nodes that otherwise suit it (a and b)". */
  explain(nodes: readonly NodeInfo[], where: string): FilterFailure;
}
