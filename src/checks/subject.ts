import type { PodFact } from '../cluster/facts/pod.js';
import type { PodTemplateFact, WorkloadFact } from '../cluster/facts/workload.js';
import type { KubeObject } from '../kube/types.js';
import type { PodClaim } from './volumes/pod-claims.js';

export interface NewPods {
  count: number;
  claims: readonly PodClaim[];
  /** Set for the one pod of a StatefulSet that these claims belong to. */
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
   * The Pod that would really be made: with defaults, what admission adds, and the controller's labels. Lists keep
   * the object's positions. For a StatefulSet it is what all ordinals share.
   */
  pod: PodTemplateFact;
  /** How many pods it wants at once. None if it is scaled to zero, suspended, gated, queued or matches no node. */
  replicas: number;
  /** A Pod that the API server has already admitted, or is admitting now. */
  isAdmitted: boolean;
  /** Its present, unfinished pods: those that stay, and those that the change replaces. */
  pods: { kept: readonly PodFact[]; outdated: readonly PodFact[] };
  /** The pods that it has yet to get running, split where their claims differ. */
  newPods: readonly NewPods[];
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
