import { PER_POD_LABELS } from '../../kube/admitted-pod.js';
import { requirementsOf, selects } from '../../kube/selectors.js';
import type { LabelSelector, Labels } from '../../kube/types.js';
import { isFinished, type PodFact } from '../facts/pod.js';
import type { ClusterView } from '../view.js';
import type { IndexDefinition } from './definition.js';
import { type Group, type Key, NestedGroups, sizeOf, withMember, withoutMember } from './groups.js';

/**
 * Pods that have the same labels, apart from per-pod labels. An index of cohorts takes less memory than an index of
 * pods.
 */
interface Cohort {
  labels: Labels;
  pods: Group<PodFact>;
}

/** Cohorts by namespace and label. Each is also under the empty label, which no pod can have. */
type Cohorts = NestedGroups<Cohort>;

const sharedKeys = (labels: Labels): string[] => Object.keys(labels).filter((key) => !PER_POD_LABELS.has(key));

function sharedLabels(labels: Labels): Labels {
  const shared = Object.entries(labels).filter(([key]) => !PER_POD_LABELS.has(key));
  return shared.length === Object.keys(labels).length ? labels : Object.fromEntries(shared);
}

function keysOf({ namespace, labels }: PodFact): Key[] {
  return [[namespace, '', ''], ...sharedKeys(labels).map((key): Key => [namespace, key, labels[key] as string])];
}

function cohortOf(cohorts: Cohorts, { namespace, labels }: PodFact): Cohort | undefined {
  const keys = sharedKeys(labels);
  let fewest = cohorts.get(namespace, '', '');
  for (const key of keys) {
    if (sizeOf(fewest) <= 1) break;
    const group = cohorts.get(namespace, key, labels[key] as string);
    if (sizeOf(group) < sizeOf(fewest)) fewest = group;
  }
  for (const cohort of fewest) {
    if (cohort.labels === labels) return cohort;
    if (keys.every((key) => cohort.labels[key] === labels[key]) && Object.keys(cohort.labels).length === keys.length)
      return cohort;
  }
  return undefined;
}

export const podLabels: IndexDefinition<Cohorts, PodFact> = {
  kinds: ['Pod'],
  create: () => new NestedGroups(),
  add(cohorts, pod) {
    if (isFinished(pod)) return;
    const known = cohortOf(cohorts, pod);
    const cohort = known ?? { labels: sharedLabels(pod.labels), pods: [] };
    cohort.pods = withMember(cohort.pods, pod);
    if (!known) for (const key of keysOf(pod)) cohorts.add(key, cohort);
  },
  remove(cohorts, pod) {
    const cohort = isFinished(pod) ? undefined : cohortOf(cohorts, pod);
    if (!cohort) return;
    const rest = withoutMember(cohort.pods, pod);
    if (rest) cohort.pods = rest;
    else for (const key of keysOf(pod)) cohorts.remove(key, cohort);
  },
};

function candidateCohorts(cohorts: Cohorts, namespace: string, selector: LabelSelector): Group<Cohort>[] {
  let fewest: Group<Cohort>[] | undefined;
  let fewestCount = Number.POSITIVE_INFINITY;
  for (const { key, operator, values = [] } of requirementsOf(selector)) {
    if (operator !== 'In' || PER_POD_LABELS.has(key)) continue;
    const groups = [...new Set(values)].map((value) => cohorts.get(namespace, key, value));
    const count = groups.reduce((sum, group) => sum + sizeOf(group), 0);
    if (count < fewestCount) [fewest, fewestCount] = [groups, count];
  }
  return fewest ?? [cohorts.get(namespace, '', '')];
}

/** The namespace's unfinished pods that the selector matches, bound to a node or not. */
export function podsSelected(view: ClusterView, namespace: string, selector: LabelSelector | undefined): PodFact[] {
  const cohorts = view.index(podLabels);
  const found: PodFact[] = [];
  if (!selector) return found;
  let labels: Labels | undefined;
  let matches = false;
  for (const group of candidateCohorts(cohorts, namespace, selector)) {
    for (const { pods } of group) {
      view.work.count(sizeOf(pods));
      for (const pod of pods) {
        if (pod.labels !== labels) {
          labels = pod.labels;
          matches = selects(selector, labels);
        }
        if (matches) found.push(pod);
      }
    }
  }
  return found;
}

export function namespacesWithPods(view: ClusterView): Iterable<string> {
  return view.index(podLabels).firstParts();
}
