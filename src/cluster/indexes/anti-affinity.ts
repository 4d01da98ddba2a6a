// Indexes the required anti-affinity of existing pods, which the InterPodAffinity plugin checks for each new pod:
// pkg/scheduler/framework/plugins/interpodaffinity/filtering.go in kubernetes/kubernetes.

import { antiAffinityTerms, namedNamespaces } from '../../kube/pod-affinity.js';
import { requirementsOf, selects } from '../../kube/selectors.js';
import type { Labels, PodAffinityTerm } from '../../kube/types.js';
import { isFinished, type PodFact } from '../facts/pod.js';
import type { ClusterView } from '../view.js';
import { addTo, type IndexDefinition, removeFrom } from './definition.js';

/** One required anti-affinity term, and the bound pods that declare it. */
export interface AntiAffinityTerm {
  term: PodAffinityTerm;
  namespace: string;
  pods: Set<PodFact>;
}

interface AntiAffinityTermIndex {
  byTerm: Map<string, AntiAffinityTerm>;
  /** The terms by the namespace that they apply to, and then by one label that their selector requires. */
  byTarget: Map<string, Map<string, Set<AntiAffinityTerm>>>;
}

const ANY = '*';
const termIds = new WeakMap<PodAffinityTerm, string>();

function termId(term: PodAffinityTerm, namespace: string): string {
  const id = termIds.get(term) ?? JSON.stringify(term);
  termIds.set(term, id);
  return namespace + id;
}

function targetsOf({ term, namespace }: AntiAffinityTerm): [namespace: string, label: string][] {
  const anchor = requirementsOf(term.labelSelector ?? {}).find(({ operator }) => operator === 'In');
  const labels = anchor?.values?.map((value) => `${anchor.key}=${value}`) ?? [ANY];
  const namespaces = term.namespaceSelector ? [ANY] : namedNamespaces(term, namespace);
  return namespaces.flatMap((name) => labels.map((label): [string, string] => [name, label]));
}

const termsOf = (pod: PodFact): readonly PodAffinityTerm[] =>
  pod.spec.affinity && pod.nodeName && !isFinished(pod) ? antiAffinityTerms(pod.spec) : [];

export const antiAffinityTermIndex: IndexDefinition<AntiAffinityTermIndex, PodFact> = {
  kinds: ['Pod'],
  create: () => ({ byTerm: new Map(), byTarget: new Map() }),
  add({ byTerm, byTarget }, pod) {
    for (const term of termsOf(pod)) {
      const id = termId(term, pod.namespace);
      if (byTerm.get(id)?.pods.add(pod)) continue;
      const entry = { term, namespace: pod.namespace, pods: new Set([pod]) };
      byTerm.set(id, entry);
      for (const [namespace, label] of targetsOf(entry)) {
        const byLabel = byTarget.get(namespace) ?? new Map();
        byTarget.set(namespace, byLabel);
        addTo(byLabel, label, entry);
      }
    }
  },
  remove({ byTerm, byTarget }, pod) {
    for (const term of termsOf(pod)) {
      const id = termId(term, pod.namespace);
      const entry = byTerm.get(id);
      if (!entry?.pods.delete(pod) || entry.pods.size > 0) continue;
      byTerm.delete(id);
      for (const [namespace, label] of targetsOf(entry)) {
        const byLabel = byTarget.get(namespace);
        if (byLabel) removeFrom(byLabel, label, entry);
        if (byLabel?.size === 0) byTarget.delete(namespace);
      }
    }
  },
};

/** The terms whose label selector matches. The caller must still check a term's `namespaceSelector`. */
export function antiAffinityTermsSelecting(view: ClusterView, namespace: string, labels: Labels): AntiAffinityTerm[] {
  const { byTarget } = view.index(antiAffinityTermIndex);
  const found: AntiAffinityTerm[] = [];
  const look = (group: Set<AntiAffinityTerm> | undefined): void => {
    for (const entry of group ?? []) if (selects(entry.term.labelSelector, labels)) found.push(entry);
  };
  for (const byLabel of [byTarget.get(namespace), byTarget.get(ANY)]) {
    if (!byLabel) continue;
    look(byLabel.get(ANY));
    for (const key in labels) look(byLabel.get(`${key}=${labels[key]}`));
  }
  return found;
}
