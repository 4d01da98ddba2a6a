import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import { newPodCount, type Subject } from '../subject.js';

/** Whether the subject needs a pod that the API server has not admitted yet. */
export function createsPods(subject: Subject): boolean {
  if (subject.isAdmitted || (subject.object.kind === 'Pod' && subject.previous)) return false;
  // `newPods` includes pods that wait for a node, but those are already admitted.
  return newPodCount(subject) > subject.pods.kept.filter(({ nodeName }) => !nodeName).length;
}

export function templateOf(object: Subject['object'] | undefined): PodTemplateFact | undefined {
  return object?.kind === 'Pod' ? object : object?.template;
}

/** The spec before defaults and admission. */
export function writtenSpec({ object, pod }: Subject): PodSpecFact {
  return (templateOf(object) ?? pod).spec;
}

/** Whether the workload's controller already reports this refusal. */
export function isRefusedWith({ object, previous }: Subject, apiMessage: string): boolean {
  return [object, previous].some((version) => version?.kind !== 'Pod' && version?.failure?.includes(apiMessage));
}

/** What the user sees when the API server refuses the pods with this message. */
export function refusal({ object }: Subject, apiMessage: string): string {
  return object.kind === 'Pod' ? `the Pod is refused, "${apiMessage}"` : `FailedCreate events, "${apiMessage}"`;
}
