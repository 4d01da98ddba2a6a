// Detects which of the platforms in policies/knowledge/platforms.json the cluster runs on.

import { nodesLabelled, taintKeys } from '../cluster/indexes/node-queries.js';
import type { NodeInfo } from '../cluster/indexes/node-table.js';
import { nodeTable } from '../cluster/indexes/node-table.js';
import type { ClusterView } from '../cluster/view.js';
import type { ClusterPlatform } from '../knowledge/platforms.js';
import { knownPlatforms } from '../knowledge/platforms.js';
import { podNodeRequirements } from '../kube/node-requirements.js';
import { labelRequirements, labelValue } from '../kube/selectors.js';
import { fitsWildcards } from '../util/wildcards.js';
import type { DeclaredFacts } from './declared.js';
import type { Subject } from './subject.js';

interface Cluster {
  view: ClusterView;
  declared: DeclaredFacts;
}

/** The nodes that have one of the platform's labels. */
export function nodesOfPlatform(view: ClusterView, { nodeLabels = {} }: ClusterPlatform): ReadonlySet<NodeInfo> {
  const table = view.index(nodeTable);
  const nodes = Object.entries(nodeLabels).flatMap(([key, value]) => {
    const values = value === '*' ? [...(table.byLabel.get(key)?.byValue.keys() ?? [])] : [value];
    return [...nodesLabelled(table, key, values)];
  });
  return new Set(nodes);
}

function isDetected(view: ClusterView, platform: ClusterPlatform, namespace: string | undefined): boolean {
  const { nodeNames, nodeLabels, nodeTaints, objectNames, namespaceAnnotation, osImages } = platform;
  if (!nodeNames && !osImages && !nodeLabels && !nodeTaints && !objectNames && !namespaceAnnotation) return true;
  if (nodeTaints?.some((key) => view.index(taintKeys).has(key))) return true;
  for (const [kind, patterns] of Object.entries(objectNames ?? {})) {
    const objects = view.list(kind as keyof NonNullable<typeof objectNames>);
    if (objects.some(({ name }) => patterns.some((pattern) => fitsWildcards(pattern, name)))) return true;
  }
  if (namespaceAnnotation && view.getCached('Namespace', '', namespace ?? '')?.annotations[namespaceAnnotation])
    return true;
  const { nodes, byLabel } = view.index(nodeTable);
  // A platform that has a pattern for node names uses it for every node, so it is enough to test one node.
  const [sample] = nodeNames || osImages ? nodes : [];
  if (sample && nodeNames?.some((pattern) => fitsWildcards(pattern, sample.name))) return true;
  const osImage = sample && osImages && view.getCached('Node', '', sample.name)?.osImage;
  if (osImage && osImages.some((pattern) => fitsWildcards(pattern, osImage))) return true;
  return Object.entries(nodeLabels ?? {}).some(([key, value]) =>
    value === '*' ? byLabel.has(key) : byLabel.get(key)?.byValue.has(value),
  );
}

/** The detected platforms that pass the test. A platform that lists no way to detect it always counts. */
export function platformsWhere(
  { view, declared }: Cluster,
  test: (platform: ClusterPlatform) => unknown,
  namespace?: string,
): ClusterPlatform[] {
  return knownPlatforms(declared).filter((platform) => test(platform) && isDetected(view, platform, namespace));
}

/** The detected platforms that have this behaviour. */
export function platformsWith(
  cluster: Cluster,
  behaviour: keyof ClusterPlatform,
  namespace?: string,
): ClusterPlatform[] {
  return platformsWhere(cluster, (platform) => platform[behaviour], namespace);
}

/** Whether the pod or its namespace has a label, or the pod selects one, for which a platform makes nodes. */
export function asksPlatformForNode(cluster: Cluster, { object, pod }: Subject): boolean {
  const platforms = platformsWith(cluster, 'addsNodesFor');
  if (platforms.length === 0) return false;
  const namespace = cluster.view.getCached('Namespace', '', object.namespace);
  const stated = [
    ...labelRequirements({ ...namespace?.labels, ...pod.labels }),
    ...podNodeRequirements(pod.spec).flat(),
  ];
  return platforms.some(({ addsNodesFor = {} }) =>
    stated.some(({ key, operator, values = [] }) => {
      const pattern = operator === 'In' ? labelValue(addsNodesFor, key) : undefined;
      return pattern !== undefined && values.some((value) => fitsWildcards(pattern, value));
    }),
  );
}
