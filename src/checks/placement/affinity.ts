import type { PodFact } from '../../cluster/facts/pod.js';
import { nodesLabelled } from '../../cluster/indexes/node-queries.js';
import { type NodeState, nodeOf } from '../../cluster/indexes/node-table.js';
import { PER_POD_LABELS } from '../../kube/admitted-pod.js';
import { affinityTerms, namedNamespaces } from '../../kube/pod-affinity.js';
import { describeRequirement, describeSelector, labelValue, requirementsOf, wantsNode } from '../../kube/selectors.js';
import type { PodAffinityTerm } from '../../kube/types.js';
import { listed } from '../../util/phrases.js';
import type { Evidence } from '../finding.js';
import type { Subject } from '../subject.js';
import { type Batch, NO_FILTERS, type NodeFilter, type Obstacle, type Scene, UNLIMITED } from './filter.js';
import { isDaemon } from './holders.js';
import { podsMatching, termGap, termMatches } from './term-pods.js';
import { together } from './topology-constraints.js';

const ID = 'pod-affinity';

/** Required pod affinity. A pod counts only if it matches all the terms at once. */
export function attractionFilters(batch: Batch, scene: Scene): readonly NodeFilter[] {
  const terms = affinityTerms(batch.pod.spec);
  const [first] = terms;
  if (!first) return NO_FILTERS;
  const { view, lens } = scene;
  const { namespace } = batch.subject.object;
  const gap = terms.map((term) => termGap(view, term, namespace)).find(Boolean);
  if (gap) {
    scene.notChecked(ID, gap);
    return NO_FILTERS;
  }
  const matchesAll = (pod: Pick<PodFact, 'namespace' | 'labels'>): boolean =>
    terms.every((term) => termMatches(view, term, namespace, pod));
  const matching = podsMatching(view, first, namespace).filter(
    (pod) => pod !== batch.subject.object && matchesAll(pod),
  );
  if (matching.length === 0 && terms.some(asksForOnePod)) {
    scene.notChecked(ID, 'it must be near a pod with a label that no template shows');
    return NO_FILTERS;
  }
  const coming = scene
    .coming(first.labelSelector)
    .filter(({ object, pod }) => matchesAll({ namespace: object.namespace, labels: pod.labels }));
  const keys = terms.map(({ topologyKey }) => topologyKey);
  const neighbours = keys.map((key) => podsByDomain(matching, key, scene));

  const counted = neighbours.flatMap((byDomain) => [...byDomain.values()].flat());
  const isFirst =
    matchesAll({ namespace, labels: batch.pod.labels }) &&
    !counted.some((pod) => lens.name !== 'lasting' || lens.blocks(pod));
  const mayGoAnywhere = isFirst || (lens.name === 'lasting' && matching.some((pod) => !pod.nodeName));
  const isNear = (node: NodeState, counts: (pod: PodFact) => boolean): boolean =>
    keys.every((key, index) => {
      const domain = labelValue(node.labels, key);
      if (domain === undefined) return false;
      return mayGoAnywhere || neighbours[index]?.get(domain)?.some(counts) || mayLandIn(coming, key, domain, scene);
    });

  const filter: NodeFilter = {
    check: ID,
    loss: 'not near the pods it must be near',
    room: (node) => (isNear(node, (pod) => lens.name !== 'evicting' || lens.blocks(pod, node)) ? UNLIMITED : 0),
    admitsCopyOf: (node) =>
      isNear(node, (pod) => pod.nodeName !== node.name || isDaemon(pod) || !keys.includes('kubernetes.io/hostname')),
    coupling:
      isFirst && coming.length === 0 && batch.count > 1
        ? together((node) => keys.map((key) => node.labels[key]).join())
        : undefined,
    explain: (nodes, where) => ({
      ...explainAttraction({ terms, isFirst, isAbsent: counted.length + coming.length === 0 }, nodes, where, batch),
      isEasedBy: matchesAll,
    }),
  };
  return [filter];
}

function asksForOnePod({ labelSelector }: PodAffinityTerm): boolean {
  return requirementsOf(labelSelector ?? {}).some(({ key }) => PER_POD_LABELS.has(key));
}

/** The bound pods, by their node's value of the label. */
export function podsByDomain(pods: Iterable<PodFact>, key: string, { table }: Scene): Map<string, PodFact[]> {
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

function mayLandIn(coming: readonly Subject[], key: string, domain: string, { table }: Scene): boolean {
  return coming.some(({ pod }) => [...nodesLabelled(table, key, [domain])].some((node) => wantsNode(pod.spec, node)));
}

interface Attraction {
  terms: readonly PodAffinityTerm[];
  isFirst: boolean;
  isAbsent: boolean;
}

function explainAttraction(
  { terms, isFirst, isAbsent }: Attraction,
  nodes: readonly NodeState[],
  where: string,
  { subject }: Batch,
): Obstacle {
  const wanted = [...new Set(terms.map(({ labelSelector }) => describeSelector(labelSelector)))].join(' and ');
  const keys = listed(terms.map(({ topologyKey }) => topologyKey));
  const preference = 'make the affinity a preference';
  const shared = {
    field: `${subject.specPath}.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution`,
    cause: `near ${wanted}`,
    quote: "didn't match pod affinity rules",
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
    const message = `all its pods must share the ${keys} where the first one lands, and there may be too little room there`;
    return {
      ...shared,
      message,
      fix: `use a wider topologyKey, run fewer replicas, or ${preference}`,
      newNodes: 'may-help',
    };
  }
  return {
    ...shared,
    message: `it must be near a pod with ${wanted}, and ${isAbsent ? 'no such pod runs' : `none shares ${keys} with ${where}`}`,
    fix: `run such a pod where this one can go, correct the labelSelector, or ${preference}`,
    curable: true,
    evidence: terms.slice(0, 1).flatMap((term) => termEvidence(term, subject.object.namespace)),
    newNodes: isAbsent ? 'no-help' : 'may-help',
  };
}

function termEvidence(term: PodAffinityTerm, from: string): Evidence[] {
  const labelSelector = requirementsOf(term.labelSelector ?? {})
    .map(describeRequirement)
    .join();
  return namedNamespaces(term, from).map((namespace) => ({ kind: 'Pod', namespace, labelSelector }));
}
