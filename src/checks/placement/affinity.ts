// Models required pod affinity in the scheduler's InterPodAffinity plugin:
// pkg/scheduler/framework/plugins/interpodaffinity/filtering.go in kubernetes/kubernetes.

import { describeRef } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { gapOf } from '../../cluster/gap.js';
import { nodesLabelled } from '../../cluster/indexes/node-queries.js';
import { type NodeInfo, nodeOf } from '../../cluster/indexes/node-table.js';
import { PER_POD_LABELS } from '../../kube/admitted-pod.js';
import { affinityTerms, namedNamespaces } from '../../kube/pod-affinity.js';
import { describeSelector, labelValue, requirementsOf, wantsNode } from '../../kube/selectors.js';
import type { PodAffinityTerm } from '../../kube/types.js';
import { listed } from '../../util/phrases.js';
import type { Doubt } from '../doubt.js';
import { NO_DOUBTS } from '../doubt.js';
import { likelyOperator } from '../references/declared-sources.js';
import type { Subject } from '../subject.js';
import {
  type FilterContext,
  type FilterFailure,
  NO_FILTERS,
  type NodeFilter,
  type PodBatch,
  UNLIMITED,
} from './filter.js';
import { isDaemon } from './holders.js';
import { podsMatching, termGap, termMatches } from './term-pods.js';
import { together } from './topology-constraints.js';

/** An existing pod satisfies the affinity only if that one pod matches all the terms. */
export function affinityFilters(batch: PodBatch, context: FilterContext): readonly NodeFilter[] {
  const terms = affinityTerms(batch.pod.spec);
  const [first] = terms;
  if (!first) return NO_FILTERS;
  const { view, mode } = context;
  const { namespace } = batch.subject.object;
  const gap = terms.map((term) => termGap(view, term, namespace)).find(Boolean);
  if (gap) {
    context.notChecked(gap);
    return NO_FILTERS;
  }
  const matchesAll = (pod: Pick<PodFact, 'namespace' | 'labels'>): boolean =>
    terms.every((term) => termMatches(view, term, namespace, pod));
  const matching = podsMatching(view, first, namespace).filter(
    (pod) => pod !== batch.subject.object && matchesAll(pod),
  );
  if (matching.length === 0 && terms.some(selectsPerPodLabel)) {
    context.notChecked(
      gapOf(
        'not-modelled',
        'its pod affinity selects a label that controllers add to each pod, so no template shows it',
      ),
    );
    return NO_FILTERS;
  }
  const pendingInChange = context
    .pendingInChange(first.labelSelector)
    .filter(({ object, pod }) => matchesAll({ namespace: object.namespace, labels: pod.labels }));
  const keys = terms.map(({ topologyKey }) => topologyKey);
  const neighbours = keys.map((key) => podsByDomain(matching, key, context));

  const counted = neighbours.flatMap((byDomain) => [...byDomain.values()].flat());
  const isFirst =
    matchesAll({ namespace, labels: batch.pod.labels }) &&
    !counted.some((pod) => mode.name !== 'unresolvable' || mode.blocks(pod));
  const mayGoAnywhere = isFirst || (mode.name === 'unresolvable' && matching.some((pod) => !pod.nodeName));
  const sharesDomain = (node: NodeInfo, counts: (pod: PodFact) => boolean): boolean =>
    keys.every((key, index) => {
      const domain = labelValue(node.labels, key);
      if (domain === undefined) return false;
      return (
        mayGoAnywhere ||
        neighbours[index]?.get(domain)?.some(counts) ||
        mayBeScheduledIn(pendingInChange, key, domain, context)
      );
    });

  const filter: NodeFilter = {
    dependsOn: 'topology',
    shortReason: 'without the pods that its affinity needs',
    podCapacity: (node) =>
      sharesDomain(node, (pod) => mode.name !== 'afterPreemption' || mode.blocks(pod, node)) ? UNLIMITED : 0,
    admitsCopyOf: (node) =>
      sharesDomain(
        node,
        (pod) => pod.nodeName !== node.name || isDaemon(pod) || !keys.includes('kubernetes.io/hostname'),
      ),
    topologyConstraint:
      isFirst && pendingInChange.length === 0 && batch.count > 1
        ? together((node) => keys.map((key) => node.labels[key]).join())
        : undefined,
    explain(nodes, where) {
      const isAbsent = counted.length + pendingInChange.length === 0;
      const failure = explainAffinity({ terms, isFirst, isAbsent }, nodes, where, batch);
      const doubts = failure.curable ? operatorDoubts(batch, context) : NO_DOUBTS;
      return { ...failure, doubts, exclusive: 'topologyDomain', waitsForOtherPod: true, isEasedBy: matchesAll };
    },
  };
  return [filter];
}

/** Operators label their pods with the name of the custom resource that asks for them. */
function operatorDoubts({ subject, pod }: PodBatch, context: FilterContext): readonly Doubt[] {
  for (const term of affinityTerms(pod.spec)) {
    const names = requirementsOf(term.labelSelector ?? {}).flatMap(({ values = [] }) => values);
    for (const namespace of namedNamespaces(term, subject.object.namespace)) {
      const [operator] = names.flatMap((name) => likelyOperator(context, { namespace, name }) ?? []);
      if (operator)
        return [{ code: 'may-be-created', text: `the operator of ${describeRef(operator)} may create such a pod` }];
    }
  }
  return NO_DOUBTS;
}

function selectsPerPodLabel({ labelSelector }: PodAffinityTerm): boolean {
  return requirementsOf(labelSelector ?? {}).some(({ key }) => PER_POD_LABELS.has(key));
}

/** The bound pods, by their node's value of the label. */
export function podsByDomain(pods: Iterable<PodFact>, key: string, { table }: FilterContext): Map<string, PodFact[]> {
  const byDomain = new Map<string, PodFact[]>();
  for (const pod of pods) {
    const node = nodeOf(table, pod);
    const domain = node && labelValue(node.labels, key);
    if (domain === undefined) continue;
    const inDomain = byDomain.get(domain);
    if (inDomain) inDomain.push(pod);
    else byDomain.set(domain, [pod]);
  }
  return byDomain;
}

function mayBeScheduledIn(
  pendingInChange: readonly Subject[],
  key: string,
  domain: string,
  { table }: FilterContext,
): boolean {
  return pendingInChange.some(({ pod }) =>
    [...nodesLabelled(table, key, [domain])].some((node) => wantsNode(pod.spec, node)),
  );
}

interface AffinityState {
  terms: readonly PodAffinityTerm[];
  isFirst: boolean;
  isAbsent: boolean;
}

function explainAffinity(
  { terms, isFirst, isAbsent }: AffinityState,
  nodes: readonly NodeInfo[],
  where: string,
  { subject }: PodBatch,
): FilterFailure {
  const wanted = [...new Set(terms.map(({ labelSelector }) => describeSelector(labelSelector)))].join(' and ');
  const keys = listed(terms.map(({ topologyKey }) => topologyKey));
  const preference = 'make the affinity a preference';
  const shared = {
    field: `${subject.specPath}.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution`,
    cause: `near ${wanted}`,
    schedulerMessage: "didn't match pod affinity rules",
  };
  if (
    nodes.length > 0 &&
    nodes.every((node) => terms.some(({ topologyKey }) => labelValue(node.labels, topologyKey) === undefined))
  ) {
    const message = `its pod affinity needs the label ${keys}, which is missing from ${where}`;
    return {
      ...shared,
      message,
      fix: `label the nodes, use another topologyKey, or ${preference}`,
      newNodes: 'may-help',
    };
  }
  if (isFirst) {
    const message = `all its pods must have the same ${keys} as the first one scheduled, and those nodes may have too little capacity`;
    return {
      ...shared,
      message,
      fix: `use a wider topologyKey, run fewer replicas, or ${preference}`,
      newNodes: 'may-help',
    };
  }
  return {
    ...shared,
    message: `its required pod affinity needs a pod with ${wanted}, and ${isAbsent ? 'no such pod runs' : `none shares ${keys} with ${where}`}`,
    fix: `run such a pod where this one can go, correct the labelSelector, or ${preference}`,
    curable: true,
    newNodes: isAbsent ? 'no-help' : 'may-help',
  };
}
