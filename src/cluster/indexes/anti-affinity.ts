// Indexes the required anti-affinity of existing pods, which the InterPodAffinity plugin checks for each new pod:
// pkg/scheduler/framework/plugins/interpodaffinity/filtering.go in kubernetes/kubernetes.

import { antiAffinityTerms, namedNamespaces } from '../../kube/pod-affinity.js';
import { requirementsOf, selects } from '../../kube/selectors.js';
import type { Labels, PodAffinityTerm } from '../../kube/types.js';
import { isFinished, type PodFact } from '../facts/pod.js';
import type { ClusterView } from '../view.js';
import type { IndexDefinition } from './definition.js';
import { type Key, NestedGroups } from './groups.js';

/** One required anti-affinity term, and the bound pods that declare it. */
export interface AntiAffinityTerm {
  term: PodAffinityTerm;
  namespace: string;
  pods: Set<PodFact>;
}

interface AntiAffinityTermIndex {
  byTerm: Map<string, AntiAffinityTerm>;
  /** The terms by the namespace that they apply to, and then by one label that their selector requires. */
  byTarget: NestedGroups<AntiAffinityTerm>;
}

const ANY = '*';
const termIds = new WeakMap<PodAffinityTerm, string>();

function termId(term: PodAffinityTerm, namespace: string): string {
  const id = termIds.get(term) ?? JSON.stringify(term);
  termIds.set(term, id);
  return namespace + id;
}

function targetsOf({ term, namespace }: AntiAffinityTerm): Key[] {
  const anchor = requirementsOf(term.labelSelector ?? {}).find(({ operator }) => operator === 'In');
  const namespaces = term.namespaceSelector ? [ANY] : namedNamespaces(term, namespace);
  return namespaces.flatMap((name) =>
    (anchor?.values ?? [ANY]).map((value): Key => [name, anchor?.values ? anchor.key : ANY, value]),
  );
}

const termsOf = (pod: PodFact): readonly PodAffinityTerm[] =>
  pod.spec.affinity && pod.nodeName && !isFinished(pod) ? antiAffinityTerms(pod.spec) : [];

export const antiAffinityTermIndex: IndexDefinition<AntiAffinityTermIndex, PodFact> = {
  kinds: ['Pod'],
  create: () => ({ byTerm: new Map(), byTarget: new NestedGroups() }),
  add({ byTerm, byTarget }, pod) {
    for (const term of termsOf(pod)) {
      const id = termId(term, pod.namespace);
      if (byTerm.get(id)?.pods.add(pod)) continue;
      const entry = { term, namespace: pod.namespace, pods: new Set([pod]) };
      byTerm.set(id, entry);
      for (const key of targetsOf(entry)) byTarget.add(key, entry);
    }
  },
  remove({ byTerm, byTarget }, pod) {
    for (const term of termsOf(pod)) {
      const id = termId(term, pod.namespace);
      const entry = byTerm.get(id);
      if (!entry?.pods.delete(pod) || entry.pods.size > 0) continue;
      byTerm.delete(id);
      for (const key of targetsOf(entry)) byTarget.remove(key, entry);
    }
  },
};

/** The terms whose label selector matches. The caller must still check a term's `namespaceSelector`. */
export function antiAffinityTermsSelecting(view: ClusterView, namespace: string, labels: Labels): AntiAffinityTerm[] {
  const { byTarget } = view.index(antiAffinityTermIndex);
  const under = (name: string): AntiAffinityTerm[] => [
    ...byTarget.get(name, ANY, ANY),
    ...byTarget.underLabels(name, labels),
  ];
  return [...under(namespace), ...under(ANY)].filter(({ term }) => selects(term.labelSelector, labels));
}
