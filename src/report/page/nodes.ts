import { type NodeInfo, nodeTable } from '../../cluster/indexes/node-table.js';
import type { ClusterView } from '../../cluster/view.js';
import { ZONE } from '../../kube/node-requirements.js';
import { conditionOf } from '../../kube/taints.js';
import type { PageNode } from './page.js';

type NamesByNode = ReadonlyMap<string, Iterable<string>>;

function requestedShare({ allocatable, free }: NodeInfo, resource: string): number | undefined {
  const size = Number(allocatable.get(resource) ?? 0n);
  return size > 0 ? Math.min(1, 1 - Number(free.get(resource) ?? 0n) / size) : undefined;
}

/** The view's nodes as the page draws them. How full they are is unknown unless the view has every pod. */
export function pageNodes(view: ClusterView, stuck: NamesByNode, strands: NamesByNode): PageNode[] {
  const hasAllPods = !view.gap('Pod');
  return [...view.index(nodeTable).nodes].map((node) => ({
    name: node.name,
    zone: node.labels[ZONE] ?? '',
    cpu: hasAllPods ? requestedShare(node, 'cpu') : undefined,
    memory: hasAllPods ? requestedShare(node, 'memory') : undefined,
    closed: node.taints.map(conditionOf).find(Boolean),
    stuck: [...(stuck.get(node.name) ?? [])],
    strands: [...(strands.get(node.name) ?? [])],
  }));
}
