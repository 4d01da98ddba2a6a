// Detects which of the platforms in policies/knowledge/platforms.json the cluster runs on.

import { nodesLabelled } from '../cluster/indexes/node-queries.js';
import type { NodeInfo } from '../cluster/indexes/node-table.js';
import { nodeTable } from '../cluster/indexes/node-table.js';
import type { ClusterView } from '../cluster/view.js';
import type { ClusterPlatform } from '../knowledge/platforms.js';
import { knownPlatforms } from '../knowledge/platforms.js';
import { fitsWildcards } from '../util/wildcards.js';
import type { DeclaredFacts } from './declared.js';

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
  const { nodeNames, nodeLabels, namespaceAnnotation } = platform;
  if (!nodeNames && !nodeLabels && !namespaceAnnotation) return true;
  if (namespaceAnnotation && view.getCached('Namespace', '', namespace ?? '')?.annotations[namespaceAnnotation])
    return true;
  const { nodes, byLabel } = view.index(nodeTable);
  // A platform that has a pattern for node names uses it for every node, so it is enough to test one node.
  const [sample] = nodes;
  if (sample && nodeNames?.some((pattern) => fitsWildcards(pattern, sample.name))) return true;
  return Object.entries(nodeLabels ?? {}).some(([key, value]) =>
    value === '*' ? byLabel.has(key) : byLabel.get(key)?.byValue.has(value),
  );
}

/** The detected platforms that have this behaviour. A platform that lists no way to detect it always counts. */
export function platformsWith(
  { view, declared }: Cluster,
  behaviour: keyof ClusterPlatform,
  namespace?: string,
): ClusterPlatform[] {
  return knownPlatforms(declared).filter((platform) => platform[behaviour] && isDetected(view, platform, namespace));
}
