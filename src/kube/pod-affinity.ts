// Models which namespaces a pod affinity term applies to: pkg/scheduler/framework/types.go in kubernetes/kubernetes.

import { selects } from './selectors.js';
import type { Labels, PodAffinityTerm, PodSpec } from './types.js';

export function affinityTerms(spec: PodSpec): readonly PodAffinityTerm[] {
  return spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
}

export function antiAffinityTerms(spec: PodSpec): readonly PodAffinityTerm[] {
  return spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
}

/** The namespaces that a term names. A `namespaceSelector` adds to them. */
export function namedNamespaces(term: PodAffinityTerm, ownNamespace: string): readonly string[] {
  return term.namespaces?.length || term.namespaceSelector ? (term.namespaces ?? []) : [ownNamespace];
}

export function termReaches(
  term: PodAffinityTerm,
  ownNamespace: string,
  namespace: string,
  labelsOf: (namespace: string) => Labels,
): boolean {
  if (namedNamespaces(term, ownNamespace).includes(namespace)) return true;
  return term.namespaceSelector !== undefined && selects(term.namespaceSelector, labelsOf(namespace));
}
