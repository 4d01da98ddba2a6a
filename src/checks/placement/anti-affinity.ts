// Models required pod anti-affinity in the scheduler's InterPodAffinity plugin:
// pkg/scheduler/framework/plugins/interpodaffinity/filtering.go in kubernetes/kubernetes.

import type { PodFact } from '../../cluster/facts/pod.js';
import { antiAffinityTermsSelecting } from '../../cluster/indexes/anti-affinity.js';
import { isPerNodeLabel, type NodeInfo } from '../../cluster/indexes/node-table.js';
import { antiAffinityTerms } from '../../kube/pod-affinity.js';
import { describeSelector, labelValue } from '../../kube/selectors.js';
import type { PodAffinityTerm } from '../../kube/types.js';
import { podsByDomain } from './affinity.js';
import { type FilterContext, type NodeFilter, type PodBatch, UNLIMITED } from './filter.js';
import { isDaemon, nameHolders, onePerController } from './holders.js';
import { coversNamespace, podsMatching, termMatches } from './term-pods.js';
import { apart } from './topology-constraints.js';

/** Returns filters for the pod's own terms first, then for the terms of existing pods that select the pod. */
export function antiAffinityFilters(batch: PodBatch, context: FilterContext): NodeFilter[] {
  const { view } = context;
  const { namespace } = batch.subject.object;
  // If the labels of namespaces are unknown, it is also unknown which namespaces a namespaceSelector selects.
  const isKnown = (term: PodAffinityTerm): boolean =>
    !term.namespaceSelector?.matchExpressions?.length || view.gap('Namespace') === undefined;
  const terms = antiAffinityTerms(batch.pod.spec);
  const filters = terms.filter(isKnown).map((term) => ownTermFilter(term, terms.indexOf(term), batch, context));
  for (const { term, namespace: from, pods } of antiAffinityTermsSelecting(view, namespace, batch.pod.labels)) {
    if (isKnown(term) && coversNamespace(view, term, from, namespace))
      filters.push(existingPodsTermFilter(term, pods, batch, context));
  }
  return filters;
}

/** A set of pods that keep new pods out of their topology domains. */
class Exclusion {
  readonly isPerNode: boolean;
  /** Built on first use, because an earlier filter may already have ruled out every node. */
  private byDomain: Map<string, PodFact[]> | undefined;

  constructor(
    private readonly key: string,
    private readonly pods: Iterable<PodFact>,
    private readonly context: FilterContext,
  ) {
    this.isPerNode = isPerNodeLabel(context.table, key);
  }

  readonly domainOf = (node: NodeInfo): string | undefined => labelValue(node.labels, this.key);

  private podsInDomain(node: NodeInfo): readonly PodFact[] | undefined {
    this.byDomain ??= podsByDomain(this.pods, this.key, this.context);
    const domain = this.byDomain.size === 0 ? undefined : this.domainOf(node);
    return domain === undefined ? undefined : this.byDomain.get(domain);
  }

  excludes(node: NodeInfo): boolean {
    return this.podsInDomain(node)?.some((pod) => this.context.mode.blocks(pod, node)) ?? false;
  }

  readonly admitsCopyOf = (node: NodeInfo): boolean =>
    this.isPerNode ? !this.podsInDomain(node)?.some(isDaemon) : !this.excludes(node);

  holders(nodes: readonly NodeInfo[]): PodFact[] {
    const holders: PodFact[] = [];
    for (const pods of new Set(nodes.map((node) => this.podsInDomain(node)))) {
      for (const pod of pods ?? []) if (this.context.mode.blocks(pod)) holders.push(pod);
    }
    return onePerController(holders);
  }

  newNodes(holders: readonly PodFact[]): 'help' | 'may-help' {
    return this.isPerNode && !holders.some(isDaemon) ? 'help' : 'may-help';
  }
}

function ownTermFilter(term: PodAffinityTerm, index: number, batch: PodBatch, context: FilterContext): NodeFilter {
  const { namespace } = batch.subject.object;
  const key = term.topologyKey;
  const exclusion = new Exclusion(key, podsMatching(context.view, term, namespace), context);
  const matchesItself = termMatches(context.view, term, namespace, { namespace, labels: batch.pod.labels });
  const isConstrained = matchesItself && batch.count > 1 && !exclusion.isPerNode;
  return {
    shortReason: 'ruled out by its anti-affinity',
    podCapacity(node) {
      if (exclusion.excludes(node)) return 0;
      return matchesItself && exclusion.domainOf(node) !== undefined ? 1 : UNLIMITED;
    },
    dependsOn: 'topology',
    admitsCopyOf: exclusion.admitsCopyOf,
    topologyConstraint: isConstrained ? apart(exclusion.domainOf) : undefined,
    explain(nodes, where) {
      const holders = exclusion.holders(nodes);
      const names = nameHolders(holders, batch, context) || 'its own pods';
      const selector = describeSelector(term.labelSelector);
      const isOwn = names === 'its own pods';
      return {
        field: `${batch.subject.specPath}.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[${index}]`,
        cause: `apart ${key}`,
        message: `it must not share ${key} with a pod that has ${selector}, and ${names} ${isOwn || names.includes(' and ') ? 'rule' : 'rules'} out ${where}`,
        schedulerMessage: "didn't match pod anti-affinity rules",
        fix: `${isOwn ? 'run fewer replicas' : `move ${names}`}, add nodes, or make the anti-affinity a preference`,
        holders,
        exclusive: 'topologyDomain',
        newNodes: exclusion.newNodes(holders),
      };
    },
  };
}

function existingPodsTermFilter(
  term: PodAffinityTerm,
  pods: Iterable<PodFact>,
  batch: PodBatch,
  context: FilterContext,
): NodeFilter {
  const exclusion = new Exclusion(term.topologyKey, pods, context);
  return {
    shortReason: "ruled out by other pods' anti-affinity",
    podCapacity: (node) => (exclusion.excludes(node) ? 0 : UNLIMITED),
    dependsOn: 'topology',
    admitsCopyOf: exclusion.admitsCopyOf,
    explain(nodes, where) {
      const holders = exclusion.holders(nodes);
      const names = nameHolders(holders, batch, context);
      return {
        field: batch.subject.specPath.replace(/spec$/, 'metadata.labels'),
        cause: `repelled ${term.topologyKey}`,
        message: `the anti-affinity of ${names} keeps pods with ${describeSelector(term.labelSelector)} off ${where}`,
        schedulerMessage: "didn't satisfy existing pods anti-affinity rules",
        fix: `use labels that the rule does not match, or change the anti-affinity of ${names}`,
        holders,
        exclusive: 'topologyDomain',
        newNodes: exclusion.newNodes(holders),
      };
    },
  };
}
