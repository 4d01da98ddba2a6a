// Models maxSkew and minDomains in the scheduler's PodTopologySpread plugin:
// pkg/scheduler/framework/plugins/podtopologyspread/filtering.go in kubernetes/kubernetes.

import type { PodFact } from '../../cluster/facts/pod.js';
import { addCount } from '../../cluster/indexes/definition.js';
import { narrowedNodes } from '../../cluster/indexes/node-queries.js';
import { isPerNodeLabel, type NodeInfo, nodeOf } from '../../cluster/indexes/node-table.js';
import { podsSelected } from '../../cluster/indexes/pod-labels.js';
import { labelValue, requiredNodeAffinity, selects, wantsNode } from '../../kube/selectors.js';
import { isUntolerated } from '../../kube/taints.js';
import type { SpreadConstraint } from '../../kube/types.js';
import { counted } from '../../util/phrases.js';
import {
  type FilterContext,
  type FilterFailure,
  type NodeFilter,
  type PodBatch,
  type TopologyConstraint,
  UNLIMITED,
} from './filter.js';
import { podCapacityByDomain } from './topology-constraints.js';

export const SPREAD_MESSAGE = "didn't match pod topology spread constraints";

/** Counts the matching pods in each domain of one topology spread constraint. */
export class Skew {
  private readonly pods = new Map<string, PodFact[]>();
  private readonly movable = new Map<string, PodFact[]>();
  private readonly matchesItself: boolean;
  /** The pods belong to a DaemonSet. Each is pinned to its node, so that node is the only one that counts for it. */
  private readonly isPinned: boolean;
  /** A superset of the counted nodes, if the label index can provide one. */
  private readonly selected?: ReadonlySet<NodeInfo>;

  constructor(
    private readonly constraint: SpreadConstraint,
    private readonly keys: readonly string[],
    private readonly batch: PodBatch,
    private readonly context: FilterContext,
  ) {
    this.isPinned = batch.targets !== undefined && constraint.nodeAffinityPolicy !== 'Ignore';
    const { spec } = batch.pod;
    if (constraint.nodeAffinityPolicy !== 'Ignore') {
      this.selected = narrowedNodes(context.table, requiredNodeAffinity(spec), spec.nodeSelector);
    }
    this.matchesItself = selects(constraint.labelSelector, batch.pod.labels);
    for (const pod of podsSelected(context.view, batch.subject.object.namespace, constraint.labelSelector)) {
      const node = pod.deleting ? undefined : nodeOf(context.table, pod);
      if (!node || !this.isCounted(node)) continue;
      const inDomain = this.pods.get(this.domainOf(node));
      if (inDomain) inDomain.push(pod);
      else this.pods.set(this.domainOf(node), [pod]);
    }
  }

  filter(field: string): NodeFilter {
    const isConstrained = this.matchesItself && this.batch.count > 1 && !this.isPinned;
    const limit = isConstrained ? 0 : this.lowest() + this.constraint.maxSkew - Number(this.matchesItself);
    const isPerNode = isPerNodeLabel(this.context.table, this.constraint.topologyKey);
    const podCapacity = (node: NodeInfo): number =>
      isConstrained || this.blocking(this.domainOf(node), node) <= limit ? UNLIMITED : 0;
    return {
      dependsOn: 'topology',
      shortReason: 'at the spread limit',
      podCapacity,
      admitsCopyOf: (node) => isPerNode || podCapacity(node) > 0,
      topologyConstraint: isConstrained ? { ...this.topologyConstraint(), isPerNode } : undefined,
      explain: () => this.explain(field),
    };
  }

  private readonly domainOf = (node: NodeInfo): string =>
    this.isPinned ? node.name : (labelValue(node.labels, this.constraint.topologyKey) ?? '');

  /**
   * Whether the constraint counts the node, its pods and its domain. A node can count even if the pod cannot run on it.
   */
  private isCounted(node: NodeInfo): boolean {
    const { nodeAffinityPolicy, nodeTaintsPolicy } = this.constraint;
    const { spec } = this.batch.pod;
    for (const key of this.keys) if (labelValue(node.labels, key) === undefined) return false;
    if (nodeAffinityPolicy !== 'Ignore' && !wantsNode(spec, node)) return false;
    return (
      nodeTaintsPolicy !== 'Honor' ||
      !node.taints.some((taint) => !taint.isImplied && isUntolerated(taint, spec.tolerations))
    );
  }

  private *domains(): Generator<string> {
    const { selected } = this;
    for (const [domain, nodes] of this.context.table.byLabel.get(this.constraint.topologyKey)?.byValue ?? []) {
      // A counted node is in both sets, so it is enough to search the smaller one.
      const [fewer, more] = selected && selected.size < nodes.size ? [selected, nodes] : [nodes, selected];
      for (const node of fewer) {
        if (more?.has(node) === false || !this.isCounted(node)) continue;
        yield domain;
        break;
      }
    }
  }

  private present(domain: string): number {
    return this.pods.get(domain)?.length ?? 0;
  }

  private blocking(domain: string, node?: NodeInfo): number {
    const { mode } = this.context;
    if (mode.name === 'current') return this.present(domain);
    // Few pods can be preempted or will leave, so only those are tested again for each node.
    const movable = this.movable.get(domain) ?? this.pods.get(domain)?.filter((pod) => !mode.blocks(pod)) ?? [];
    this.movable.set(domain, movable);
    let count = this.present(domain);
    for (const pod of movable) if (!mode.blocks(pod, node)) count--;
    return count;
  }

  /** The smallest count of any domain, once each has gained `added` pods. */
  private lowest(added?: ReadonlyMap<string, number>): number {
    if (this.isPinned) return 0;
    let lowest = UNLIMITED;
    let domains = 0;
    for (const domain of this.domains()) {
      lowest = Math.min(lowest, this.present(domain) + (added?.get(domain) ?? 0));
      if (lowest === 0) return 0;
      domains++;
    }
    return domains < (this.constraint.minDomains ?? 1) ? 0 : lowest;
  }

  private topologyConstraint(): TopologyConstraint {
    const { maxSkew, minDomains = 1 } = this.constraint;
    return {
      // In any order, scheduling stops when the emptiest domain is full and the others have maxSkew more pods.
      most: (nodeCapacities) => {
        const capacities = podCapacityByDomain(nodeCapacities, this.domainOf);
        const ceiling = this.lowest(capacities) + maxSkew;
        let total = 0;
        for (const [domain, podCapacity] of capacities)
          total += Math.min(podCapacity, Math.max(0, ceiling - this.blocking(domain)));
        return total;
      },
      track: () => {
        const counts = new Map([...this.domains()].map((domain) => [domain, this.blocking(domain)]));
        const domainsAt = new Map<number, number>();
        for (const count of counts.values()) addCount(domainsAt, count, 1);
        const canRise = counts.size >= minDomains;
        let lowest = canRise ? Math.min(...domainsAt.keys()) : 0;
        return {
          allows: (node) => (counts.get(this.domainOf(node)) ?? 0) + 1 - lowest <= maxSkew,
          add: (node) => {
            const count = counts.get(this.domainOf(node)) ?? 0;
            counts.set(this.domainOf(node), count + 1);
            addCount(domainsAt, count, -1);
            addCount(domainsAt, count + 1, 1);
            if (canRise && !domainsAt.has(lowest)) lowest++;
          },
        };
      },
    };
  }

  private explain(field: string): FilterFailure {
    const { topologyKey, maxSkew, minDomains = 1, nodeTaintsPolicy } = this.constraint;
    const shared = {
      field,
      cause: `skew ${topologyKey}`,
      spreadKey: topologyKey,
      schedulerMessage: SPREAD_MESSAGE,
      newNodes: 'help',
    } as const;
    const domains = [...this.domains()];
    const otherwise = 'raise maxSkew, or use whenUnsatisfiable: ScheduleAnyway';
    if (domains.length < minDomains || this.isPinned) {
      const seen = this.isPinned
        ? "a DaemonSet's pod sees 1 domain"
        : `${topologyKey} has ${counted(domains.length, 'domain')}`;
      const found = `minDomains is ${minDomains} and ${seen}`;
      return {
        ...shared,
        message: `${found}, so each domain takes at most ${counted(maxSkew, 'pod')}`,
        fix: `lower minDomains, ${otherwise}`,
      };
    }
    const { tolerations } = this.batch.pod.spec;
    const nodesIn = (domain: string): Iterable<NodeInfo> =>
      this.context.table.byLabel.get(topologyKey)?.byValue.get(domain) ?? [];
    const isTainted = (domain: string): boolean =>
      [...nodesIn(domain)].every(
        (node) =>
          !this.isCounted(node) ||
          node.taints.some((taint) => isUntolerated(taint, tolerations) && this.context.mode.countsTaint(taint)),
      );
    const tainted = nodeTaintsPolicy === 'Honor' ? undefined : domains.sort().find(isTainted);
    const reason = tainted
      ? `${topologyKey}=${tainted} is tainted and still counts as a domain`
      : 'the emptiest domain cannot take more pods';
    return {
      ...shared,
      message: `another pod would exceed maxSkew ${maxSkew} over ${topologyKey}, since ${reason}`,
      fix: tainted ? `set nodeTaintsPolicy: Honor, ${otherwise}` : `add capacity in the emptiest domain, ${otherwise}`,
      isEasedBy: (pod) => {
        const node = nodeOf(this.context.table, pod);
        if (!node || !selects(this.constraint.labelSelector, pod.labels)) return false;
        return tainted === undefined || this.domainOf(node) === tainted;
      },
    };
  }
}
