import type { Check } from '../checks/check.js';
import type { DeclaredFacts, Reveal } from '../checks/declared.js';
import type { RuleId } from '../checks/finding.js';
import type { ImageLookup } from '../checks/images/image-facts.js';
import type { Subject } from '../checks/subject.js';
import type { PodTemplateFact } from '../cluster/facts/workload.js';
import type { ClusterView } from '../cluster/view.js';

export interface EvaluateOptions {
  declared?: DeclaredFacts;
  reveal?: Reveal;
  images?: ImageLookup;
  /** A policy's own rules. Unlike the built-in checks, they also run on workloads that want no pods. */
  rules?: readonly Check<RuleId>[];
  /**
   * Returns the pod as podflight's own mutating webhook will leave it. `subject.pod` is the pod after built-in
   * admission.
   */
  mutatePod?(subject: Subject, view: ClusterView): PodTemplateFact;
  /** Evaluate each workload as if its update strategy replaced all its pods now. */
  restart?: boolean;
  /** Also choose a node for each replacement pod. See `EvaluatedObject.placed`. */
  placesPods?: boolean;
  /** Also say what keeps the pods off each node. See `EvaluatedObject.ruledOut`. */
  explainsNodes?: boolean;
  /** Do not follow the pods that preemption evicts. */
  ignoresVictims?: boolean;
  /** `evaluate` sets this itself. */
  reading?: Reading;
}

/** One way in which a link between the manifest and the pod may turn out. */
export interface Reading {
  /** An apply keeps the live fields whose owner is unknown. */
  keepsUnowned?: boolean;
  /** Admission no longer adds the containers that it added to earlier pods. */
  injectsNothing?: boolean;
}
