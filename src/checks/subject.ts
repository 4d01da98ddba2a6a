import type { DryRun } from '../cluster/dry-runs.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { PodTemplateFact, WorkloadFact } from '../cluster/facts/workload.js';
import type { KubeObject } from '../kube/types.js';
import type { PodClaim } from './volumes/pod-claims.js';

export interface NewPods {
  count: number;
  claims: readonly PodClaim[];
  /** The name of the StatefulSet pod that these claims belong to, if they belong to a single pod. */
  podName?: string;
}

/** A Pod or workload under review. */
export interface Subject {
  object: WorkloadFact | PodFact;
  previous?: WorkloadFact | PodFact;
  raw?: KubeObject;
  /** Where the pod spec sits in the object, such as `spec.template.spec`. */
  specPath: string;
  /**
   * The Pod as it would be created: with defaults, with what admission adds, and with the controller's labels. List
   * items keep the indexes that they have in the object. For a StatefulSet, it has only what all ordinals share.
   */
  pod: PodTemplateFact;
  /**
   * How many pods it wants at the same time. 0 if it is scaled to zero, suspended, gated or queued, or matches no node.
   */
  replicas: number;
  /** A Pod that the API server has already admitted, or is admitting now. */
  isAdmitted: boolean;
  /** What the API server answered to a dry run of the pod. If it returned one, `pod` is that. */
  dryRun?: DryRun;
  /** Its existing pods that have not finished. `kept` pods stay, and the change replaces `outdated` pods. */
  pods: { kept: readonly PodFact[]; outdated: readonly PodFact[] };
  /** The pods that still have to start. Pods with different claims are in different groups. */
  newPods: readonly NewPods[];
  /** Set if the new pods only replace these, which were evicted or lost. */
  replaces?: readonly PodFact[];
}

export function newPodCount({ newPods }: Subject): number {
  return newPods.reduce((sum, { count }) => sum + count, 0);
}

export function presentPods({ pods }: Subject): PodFact[] {
  return [...pods.kept, ...pods.outdated];
}

/** Each of the subject's claims once, with the number of new pods that need it. */
export function claimsOf({ newPods }: Subject): Map<PodClaim, number> {
  const counts = new Map<PodClaim, number>();
  for (const { claims, count } of newPods)
    for (const claim of claims) counts.set(claim, (counts.get(claim) ?? 0) + count);
  return counts;
}

/** An existing Pod that already has a node. */
export function isBoundPod({ previous }: Subject): boolean {
  return previous?.kind === 'Pod' && previous.nodeName !== undefined;
}
