import type { AppliedChange } from '../cluster/change.js';
import type { NodeFact } from '../cluster/facts/node.js';
import type { Gap } from '../cluster/gap.js';
import type { ClusterView } from '../cluster/view.js';
import type { DeclaredFacts, Reveal } from './declared.js';
import type { ImageLookup } from './images/image-facts.js';
import type { Subject } from './subject.js';

export interface ChangeContext {
  /** The cluster with the change laid over it. */
  view: ClusterView;
  change: AppliedChange;
  /** Every Pod and workload in the change. */
  subjects: readonly Subject[];
  declared: DeclaredFacts;
  reveal: Reveal;
  /** Absent when registries are not probed. */
  images?: ImageLookup;
  /** Whether an autoscaler may add nodes unlike the present ones. */
  mayGainNodes(): boolean;
  /** Says that facts were missing. Repeats are dropped. */
  notChecked(gap: Gap): void;
}

export interface ClaimSummary {
  name: string;
  storageClass?: string;
  /** Where its volume is, if it has one that is tied to zones. */
  zones?: readonly string[];
}

export interface CheckContext extends ChangeContext {
  /** The nodes that selectors, lasting taints and volumes leave to the pod; undefined if no node is known. */
  feasibleNodes(): readonly NodeFact[] | undefined;
  /** How many of the replicas fit as things stand; undefined if placement was not checked. */
  fittingReplicas(): number | undefined;
  claims(): readonly ClaimSummary[];
}
