// Models which pods an affinity term selects: pkg/scheduler/framework/plugins/interpodaffinity in
// kubernetes/kubernetes.

import type { PodFact } from '../../cluster/facts/pod.js';
import type { Gap } from '../../cluster/gap.js';
import { namespacesWithPods, podsSelected } from '../../cluster/indexes/pod-labels.js';
import type { ClusterView } from '../../cluster/view.js';
import { namedNamespaces, termReaches } from '../../kube/pod-affinity.js';
import { selects } from '../../kube/selectors.js';
import type { Labels, PodAffinityTerm } from '../../kube/types.js';

export function coversNamespace(view: ClusterView, term: PodAffinityTerm, from: string, namespace: string): boolean {
  const labelsOf = (name: string): Labels =>
    view.getCached('Namespace', '', name)?.labels ?? { 'kubernetes.io/metadata.name': name };
  return termReaches(term, from, namespace, labelsOf);
}

/** Whether a term that is declared in the namespace `from` matches the pod. */
export function termMatches(
  view: ClusterView,
  term: PodAffinityTerm,
  from: string,
  pod: { namespace: string; labels: Labels },
): boolean {
  return selects(term.labelSelector, pod.labels) && coversNamespace(view, term, from, pod.namespace);
}

export function podsMatching(view: ClusterView, term: PodAffinityTerm, from: string): PodFact[] {
  const namespaces = term.namespaceSelector
    ? [...namespacesWithPods(view)].filter((namespace) => coversNamespace(view, term, from, namespace))
    : [...new Set(namedNamespaces(term, from))];
  if (namespaces.length === 1) return podsSelected(view, namespaces[0] ?? from, term.labelSelector);
  return namespaces.flatMap((namespace) => podsSelected(view, namespace, term.labelSelector));
}

/** Why the view may be missing a pod that the term matches. */
export function termGap(view: ClusterView, term: PodAffinityTerm, from: string): Gap | undefined {
  if (term.namespaceSelector) return view.gap('Pod') ?? view.gap('Namespace');
  return namedNamespaces(term, from)
    .map((namespace) => view.gap('Pod', namespace) ?? view.unreadInputFor('Deployment', namespace))
    .find(Boolean);
}
