// A node registers before it has all its labels, and a taint marks it until then. The cloud controller does this in
// staging/src/k8s.io/cloud-provider/controllers/node/node_controller.go in kubernetes/kubernetes.

import { type Doubt, doubtIf } from '../../checks/doubt.js';
import { perChange } from '../../checks/per-change.js';
import { isStarting, marksStartingNode } from '../../checks/placement/device-plugins.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import { taintKeys } from '../../cluster/indexes/node-queries.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { nodeTable } from '../../cluster/indexes/node-table.js';
import { type DeclaredPlatforms, platformsList } from '../../knowledge/platforms.js';
import { labelValue, valueMeets } from '../../kube/selectors.js';
import type { Requirement } from '../../kube/types.js';
import type { Framework, RegisteredFilter } from './framework.js';

const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';
const CLOUD_LABEL = /^(topology\.|failure-domain\.beta\.kubernetes\.io\/)|kubernetes\.io\/instance-type$/;

const startingNodes = perChange(({ view, declared }) =>
  [...view.index(taintKeys).keys()].some((key) => marksStartingNode(key, declared))
    ? [...view.index(nodeTable).nodes].filter((node) => isStarting(node, declared))
    : [],
);

/** Tells which labels the node may still get. Undefined if it has finished starting. */
function awaitedLabels(node: NodeInfo, declared: DeclaredPlatforms): ((key: string) => boolean) | undefined {
  if (!isStarting(node, declared)) return undefined;
  if (node.taints.some(({ key }) => platformsList(declared, 'unlabelledTaints', key))) return () => true;
  const awaitsCloud = node.taints.some(({ key }) => key === UNINITIALIZED);
  return (key) => (awaitsCloud && CLOUD_LABEL.test(key)) || platformsList(declared, 'discoveredLabels', key);
}

/**
 * Doubts a failure if a node that is still starting may pass the filters once it has its labels. `ruledOut` are the
 * nodes that failed. A DaemonSet needs each of them, and other workloads need any one node.
 */
export function startingNodeDoubts(
  { targets, pod: { spec } }: PodBatch,
  filters: readonly RegisteredFilter[],
  ruledOut: readonly NodeInfo[],
  { context }: Framework,
): readonly Doubt[] {
  const topologyKeys = (spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map(
    ({ topologyKey }) => topologyKey,
  );
  const mayPassLater = (node: NodeInfo): boolean => {
    const awaits = awaitedLabels(node, context.declared);
    if (!awaits) return false;
    const mayGet = (key: string): boolean => labelValue(node.labels, key) === undefined && awaits(key);
    const mayMeet = (requirement: Requirement): boolean =>
      mayGet(requirement.key) || valueMeets(labelValue(node.labels, requirement.key), requirement);
    const awaitsLabel = ({ requirements, dependsOn }: RegisteredFilter): boolean =>
      requirements?.().some((all) => all.every(mayMeet)) ?? (dependsOn === 'topology' && topologyKeys.some(mayGet));
    const failing = filters.filter((filter) => filter.podCapacity(node) === 0);
    // A node's devices appear while it starts, too.
    return failing.some(awaitsLabel) && failing.every((filter) => awaitsLabel(filter) || filter.dependsOn === 'size');
  };
  const mayHelp = targets
    ? ruledOut.length > 0 && ruledOut.every(mayPassLater)
    : startingNodes(context).some(mayPassLater);
  return doubtIf(mayHelp, 'may-clear', 'a node that is still starting may get the labels that the pod needs');
}
