import type { AppliedChange } from '../cluster/change.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import type { NodeFact } from '../cluster/facts/node.js';
import type { Gap } from '../cluster/gap.js';
import type { Kind } from '../cluster/kinds.js';
import type { ClusterView } from '../cluster/view.js';
import type { DeclaredFacts, Reveal } from './declared.js';
import type { Finding } from './finding.js';
import type { ImageFacts, ImageLookup } from './images/image-facts.js';
import type { FilterContext, NodeFilter, PodBatch } from './placement/filter.js';
import type { Subject } from './subject.js';

export type Family = 'placement' | 'volumes' | 'references' | 'creation' | 'images' | 'startup' | 'rules';

/** What a check saw. The engine adds the check's id and the object; by default all pods are stuck, incurably. */
export type Observation = Pick<Finding, 'certainty' | 'field' | 'message' | 'symptom' | 'fix' | 'cause'> &
  Partial<Pick<Finding, 'pods' | 'curable' | 'evidence'>>;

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

/** The text of `podflight explain` and of the page of checks. Tests run its examples. */
export interface CheckDoc {
  summary: string;
  symptom: string;
  cause: string;
  fix: string;
  /** YAML of everything that exists beforehand. */
  cluster?: string;
  /** What a registry would say of each image. */
  images?: Readonly<Record<string, ImageFacts>>;
  /** YAML of a change that gets this finding. */
  failing: string;
  /** The same change, corrected: it gets no finding. */
  passing: string;
}

/** A check states facts and knows nothing of deny or warn. It is pure, and changes nothing that it is given. */
export interface Check {
  id: string;
  family: Family;
  /** The kinds that it looks up, which podflight's RBAC must allow. */
  reads: readonly Kind[];
  doc: CheckDoc;
  /** Judges one Pod or workload. */
  run?(subject: Subject, context: CheckContext): readonly Observation[];
  /** The ways in which it rules out nodes for these pods. */
  filters?(batch: PodBatch, context: FilterContext): readonly NodeFilter[];
  /** Builds the check's own indexes, so that a server's first review does not have to. */
  warm?(view: ClusterView): void;
  /** Judges the change as a whole. */
  runOnChange?(context: ChangeContext): readonly (Observation & { object: ObjectRef })[];
}
