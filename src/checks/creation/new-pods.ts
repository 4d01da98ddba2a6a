import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import { newPodCount, type Subject } from '../subject.js';

/** Whether the API server has yet to admit a pod of the subject's. */
export function createsPods(subject: Subject): boolean {
  if (subject.isAdmitted || (subject.object.kind === 'Pod' && subject.previous)) return false;
  // Pods that wait for a node are among the new ones, but they exist.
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
export function isRefusedWith({ object, previous }: Subject, words: string): boolean {
  return [object, previous].some((version) => version?.kind !== 'Pod' && version?.failure?.includes(words));
}

/** What the user sees when the API server refuses the pods with these words. */
export function refusal({ object }: Subject, words: string): string {
  return object.kind === 'Pod' ? `the Pod is refused, "${words}"` : `FailedCreate events, "${words}"`;
}
