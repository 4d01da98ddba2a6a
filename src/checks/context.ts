import type { AppliedChange } from '../cluster/change.js';
import type { NodeFact } from '../cluster/facts/node.js';
import type { Gap } from '../cluster/gap.js';
import type { ClusterView } from '../cluster/view.js';
import type { DeclaredFacts, Reveal } from './declared.js';
import type { ImageLookup } from './images/image-facts.js';
import type { Subject } from './subject.js';

export interface ChangeContext {
  /** The cluster as it will be after the change is applied. */
  view: ClusterView;
  change: AppliedChange;
  /** Every Pod and workload in the change. */
  subjects: readonly Subject[];
  declared: DeclaredFacts;
  reveal: Reveal;
  /** Absent when registries are not probed. */
  images?: ImageLookup;
  /** Whether an autoscaler may add nodes that differ from the current ones. */
  mayGainNodes(): boolean;
  /** Reports that something was not checked because facts were missing. Repeated reports are dropped. */
  notChecked(gap: Gap): void;
}

export interface ClaimSummary {
  name: string;
  storageClass?: string;
  /** The zones of the claim's volume, if it has a volume that is limited to zones. */
  zones?: readonly string[];
}

export interface CheckContext extends ChangeContext {
  /**
   * The nodes that the pod's selectors, tolerations of permanent taints and volumes allow. Undefined if no node is
   * known.
   */
  feasibleNodes(): readonly NodeFact[] | undefined;
  /** How many of the replicas fit on the nodes now. Undefined if placement was not checked. */
  fittingReplicas(): number | undefined;
  claims(): readonly ClaimSummary[];
}
