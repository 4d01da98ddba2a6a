import type { PodFact } from '../../cluster/facts/pod.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import type { NodeInfo, NodeTable } from '../../cluster/indexes/node-table.js';
import type { NodeRequirements } from '../../kube/node-requirements.js';
import type { LabelSelector, Taint } from '../../kube/types.js';
import type { ChangeContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import type { Evidence } from '../observation.js';
import type { NewPods, Subject } from '../subject.js';

export const UNLIMITED = Number.POSITIVE_INFINITY;
export const NO_FILTERS: readonly NodeFilter[] = [];

/** Like pods that need nodes. */
export interface PodBatch extends NewPods {
  subject: Subject;
  pod: PodTemplateFact;
  /** A DaemonSet's nodes, which get one pod each. */
  targets?: ReadonlySet<NodeInfo>;
  /** The pod already has a node. */
  isBound?: boolean;
  /** Judged without its workload's other new pods, which may even out a spread. */
  isWithoutSiblings?: boolean;
}

/** Which obstacles count: all of them now, those that preemption leaves, or only those that last. */
export interface FilterMode {
  name: 'current' | 'afterPreemption' | 'unresolvable';
  /** Whether the pod is in the way of a newcomer to this node, or to any node if none is given. */
  blocks(pod: PodFact, node?: NodeInfo): boolean;
  /** The pods that count against the node's capacity. */
  podsOn(node: NodeInfo): Iterable<PodFact>;
  countsTaint(taint: Taint): boolean;
}

export interface FilterContext extends ChangeContext {
  table: NodeTable;
  mode: FilterMode;

  /** Workloads of the change whose pods have these labels and no nodes yet. Filters hope for the best of them. */
  pendingInChange(selector: LabelSelector | undefined): readonly Subject[];
}

/** A node, and how many of the batch's pods it could take if no other node took any. */
export interface NodeCapacity {
  node: NodeInfo;
  podCapacity: number;
}

/** A rule by which a pod on one node uses up room on others. */
export interface TopologyConstraint {
  /** The most pods that the slots can take. More slots never make it less. */
  most(nodeCapacities: readonly NodeCapacity[]): number;
  /** The fewest, where an unlucky first choice of node decides it. */
  fewest?(nodeCapacities: readonly NodeCapacity[]): number;
  /** Follows one run of placements. */
  track(): { allows(node: NodeInfo): boolean; add(node: NodeInfo): void };
  /** Its domains are single nodes, so new nodes bring new room. */
  isPerNode?: boolean;
}

/** Why a filter keeps pods off nodes, in the words of a finding. */
export interface FilterFailure {
  field: string;
  cause: string;
  message: string;
  /** What the cluster would say. */
  schedulerMessage: string;
  /** How the pods would show, if not as Pending. */
  shownAs?: string;
  fix: string;
  /** The pods in the way. */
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
  evidence?: readonly Evidence[];
  /** Whether new nodes could help: surely if they suit the pod, perhaps, or not at all. */
  newNodes: 'help' | 'may-help' | 'no-help';
  /** Whether this pod, for as long as it runs, could open a node to the new ones. */
  isEasedBy?(pod: PodFact): boolean;
}

/** One rule, prepared for one batch, that asks a small question of each node. */
export interface NodeFilter {
  /** Completes "3 nodes ..." in a count of reasons. */
  shortReason: string;
  /** How many of the pods the node can take. */
  podCapacity(node: NodeInfo): number;
  /** Whether an autoscaler's fresh copy of the node would take a pod. By default, if the node has room. */
  admitsCopyOf?(node: NodeInfo): boolean;
  /** Every node that can have room, where an index knows them. */
  candidates?: ReadonlySet<NodeInfo>;
  /** What it asks of a node's labels, to tell whether any node could ever suit. */
  requirements?(): NodeRequirements;
  topologyConstraint?: TopologyConstraint;
  /**
   * What decides its answer besides `requirements`: the node's own taints or size, the volumes that the node can reach, or
   * the pods in the node's topology domain. By default, the pods on the node.
   */
  dependsOn?: 'taints' | 'size' | 'volumes' | 'topology';
  /** The scheduler does not know this rule, and may pick a node that breaks it. */
  unknownToScheduler?: boolean;
  /** `nodes` are those that it ruled out, and `where` names them: "all 4 nodes", "the 2 nodes left". */
  explain(nodes: readonly NodeInfo[], where: string): FilterFailure;
}
