import { PER_POD_LABELS } from '../../kube/admitted-pod.js';
import { requirementsOf, selects } from '../../kube/selectors.js';
import type { LabelSelector, Labels } from '../../kube/types.js';
import { isFinished, type PodFact } from '../facts/pod.js';
import type { ClusterView } from '../view.js';
import { type Group, type IndexDefinition, join, leave, sizeOf } from './definition.js';

/**
 * Pods that have the same labels, apart from per-pod labels. An index of cohorts takes less memory than an index of
 * pods.
 */
type Cohort = Group<PodFact>;

interface NamespacePods {
  cohorts: Map<string, Cohort>;
  /** The ids of the cohorts that have each label. */
  byLabel: Map<string, Group<string>>;
}

function sharedPairs(labels: Labels): string[] {
  const pairs: string[] = [];
  for (const key in labels) if (!PER_POD_LABELS.has(key)) pairs.push(`${key}=${labels[key]}`);
  return pairs;
}

// Caches the last result. Sibling pods arrive together and share one labels object.
let last: { labels: Labels; id: string } | undefined;

function cohortId(labels: Labels): string {
  if (last?.labels !== labels) last = { labels, id: sharedPairs(labels).sort().join() };
  return last.id;
}

export const podLabels: IndexDefinition<Map<string, NamespacePods>, PodFact> = {
  kinds: ['Pod'],
  create: () => new Map(),
  add(namespaces, pod) {
    if (isFinished(pod)) return;
    const pods = namespaces.get(pod.namespace) ?? { cohorts: new Map(), byLabel: new Map() };
    namespaces.set(pod.namespace, pods);
    const id = cohortId(pod.labels);
    if (!pods.cohorts.has(id)) for (const pair of sharedPairs(pod.labels)) join(pods.byLabel, pair, id);
    join(pods.cohorts, id, pod);
  },
  remove(namespaces, pod) {
    const pods = namespaces.get(pod.namespace);
    if (!pods || isFinished(pod)) return;
    const id = cohortId(pod.labels);
    leave(pods.cohorts, id, pod);
    if (pods.cohorts.has(id)) return;
    for (const pair of sharedPairs(pod.labels)) leave(pods.byLabel, pair, id);
    if (pods.cohorts.size === 0) namespaces.delete(pod.namespace);
  },
};

function candidateCohorts(pods: NamespacePods, selector: LabelSelector): Iterable<Cohort> {
  let fewest: Group<string>[] | undefined;
  let fewestCount = Number.POSITIVE_INFINITY;
  for (const { key, operator, values = [] } of requirementsOf(selector)) {
    if (operator !== 'In' || PER_POD_LABELS.has(key)) continue;
    const groups = [...new Set(values)].map((value) => pods.byLabel.get(`${key}=${value}`) ?? []);
    const count = groups.reduce((sum, group) => sum + sizeOf(group), 0);
    if (count < fewestCount) [fewest, fewestCount] = [groups, count];
  }
  return fewest?.flatMap((ids) => [...ids]).map((id) => pods.cohorts.get(id) ?? []) ?? pods.cohorts.values();
}

/** The namespace's unfinished pods that the selector matches, bound to a node or not. */
export function podsSelected(view: ClusterView, namespace: string, selector: LabelSelector | undefined): PodFact[] {
  const pods = view.index(podLabels).get(namespace);
  const found: PodFact[] = [];
  if (!pods || !selector) return found;
  let labels: Labels | undefined;
  let matches = false;
  for (const cohort of candidateCohorts(pods, selector)) {
    view.work.count(sizeOf(cohort));
    for (const pod of cohort) {
      if (pod.labels !== labels) {
        labels = pod.labels;
        matches = selects(selector, labels);
      }
      if (matches) found.push(pod);
    }
  }
  return found;
}

export function namespacesWithPods(view: ClusterView): Iterable<string> {
  return view.index(podLabels).keys();
}
