// Works out which of cluster-autoscaler's node groups a node is in, and how far those groups can grow. The autoscaler
// asks the cloud (NodeGroupForNode in cluster-autoscaler/cloudprovider/cloud_provider.go in kubernetes/autoscaler). Its
// status has only the groups' names, so podflight compares them with the nodes' names and labels.

import { UNLIMITED } from '../../checks/placement/filter.js';
import type { NodeGroup } from '../../cluster/facts/autoscaler-status.js';
import { autoscalerSigns } from '../../cluster/indexes/autoscalers.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { knownPlatforms } from '../../knowledge/platforms.js';
import type { Framework } from '../scheduler/framework.js';

const NO_LIMIT: NodeGroup = { name: '', target: 1, maxSize: UNLIMITED };
const FULL: NodeGroup = { name: '', target: 1, maxSize: 1 };

/** How many nodes the autoscaler can add to the group now. */
export function headroomOf({ target, maxSize, isBackedOff }: NodeGroup): number {
  return isBackedOff ? 0 : Math.max(0, maxSize - target);
}

/** The groups in the autoscaler's status. Without a status that lists any, one group that has no limit. */
export function nodeGroupsOf({ view }: Framework): NodeGroup[] {
  const groups = [...(view.index(autoscalerSigns).get('ConfigMap') ?? [])].flatMap((status) =>
    status.kind === 'ConfigMap' ? (status.nodeGroups ?? [status.isAtMaximum ? FULL : NO_LIMIT]) : [],
  );
  return groups.length > 0 ? groups : [NO_LIMIT];
}

const hasWords = (text: string, words: string): boolean => `-${text.replace(/[._:]/g, '-')}-`.includes(`-${words}-`);

/** For each group, the nodes that are in it. If a group's name matches no node, all the nodes that match no group. */
export function nodesByGroup(framework: Framework): Map<NodeGroup, readonly NodeInfo[]> {
  const matched = new Map(nodeGroupsOf(framework).map((group) => [group, nodesMatching(group, framework)]));
  const taken = new Set([...matched.values()].flat());
  const others = [...framework.table.nodes].filter((node) => !taken.has(node));
  return new Map(
    [...matched].map(([group, nodes]) => [group, nodes.length > 0 || group.target === 0 ? nodes : others]),
  );
}

function nodesMatching({ name }: NodeGroup, { table, context }: Framework): NodeInfo[] {
  if (!name) return [];
  // An instance group or a scale set gives its name to its nodes.
  const stem = /^(.+-)grp$|^(.+-vmss)$/.exec(name)?.slice(1).join('');
  const named = stem ? [...table.nodes].filter((node) => node.name.startsWith(stem)) : [];
  if (named.length > 0) return named;
  // The group eks-gpu-large-1a2b has the words of the pools gpu and gpu-large. The longest is its own.
  const [longest] = knownPlatforms(context.declared)
    .flatMap(({ nodeGroupLabels = [] }) => nodeGroupLabels)
    .flatMap((key) => [...(table.byLabel.get(key)?.byValue ?? [])])
    .filter(([pool]) => hasWords(name, pool.replace(/[._]/g, '-')))
    .sort(([a], [b]) => b.length - a.length || (a < b ? -1 : 1));
  return [...(longest?.[1] ?? [])];
}
