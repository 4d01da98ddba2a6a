import type { Volume } from '../kube/types.js';
import { isFinished, type PodFact } from './facts/pod.js';
import type { PodSpecFact } from './facts/pod-spec.js';
import type { PodTemplateFact, WorkloadFact } from './facts/workload.js';
import { WORKLOAD_KINDS } from './kind-names.js';
import { isBuiltIn } from './kinds.js';

/** A workload or a Pod. */
export type PodOrWorkload = WorkloadFact | PodFact;

export const POD_AND_WORKLOAD_KINDS = ['Pod', ...WORKLOAD_KINDS] as const;

/**
 * The object's pod or pod template. Undefined if the object has a built-in controller, whose template already covers
 * it.
 */
export function ownTemplate(workload: PodOrWorkload): PodTemplateFact | undefined {
  if (workload.controller && isBuiltIn(workload.controller.kind)) return undefined;
  return workload.kind === 'Pod' ? workload : workload.template;
}

/** Whether the object has pods now, or will create some without any further change. */
export function isActive(workload: PodOrWorkload): boolean {
  if (workload.deleting) return false;
  return workload.kind === 'Pod'
    ? !isFinished(workload)
    : workload.replicas !== 0 && !workload.suspended && !workload.finished && !workload.managedBy;
}

/**
 * A StatefulSet's claim template replaces the volume of the same name. An emptyDir takes that volume's place here, so
 * that the other volumes keep their list positions.
 */
export function withoutReplacedVolumes(spec: PodSpecFact, workload: PodOrWorkload): PodSpecFact {
  const claims = workload.kind === 'StatefulSet' ? workload.claimTemplates : undefined;
  const isReplaced = ({ name }: Volume): boolean => !!claims?.some((claim) => claim.name === name);
  if (!claims || !spec.volumes?.some(isReplaced)) return spec;
  return { ...spec, volumes: spec.volumes.map((one) => (isReplaced(one) ? { name: one.name, emptyDir: {} } : one)) };
}
