// Finds what may add nodes to the cluster: an autoscaler, or a platform that makes a node for each pod.

import { perChange } from '../../checks/per-change.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import { asksPlatformForNode, nodesOfPlatform, platformsWith } from '../../checks/platforms.js';
import { autoscalerSigns } from '../../cluster/indexes/autoscalers.js';
import { taintKeys } from '../../cluster/indexes/node-queries.js';
import { type NodeInfo, nodeOf } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import type { ClusterPlatform } from '../../knowledge/platforms.js';
import { hostPortsOf } from '../../kube/ports.js';
import { isExtendedResource, schedulerRequests } from '../../kube/resources.js';
import type { Framework } from '../scheduler/framework.js';
import { POOL_LABEL } from './karpenter-labels.js';

const CLOUD_LABELS = [
  'node.kubernetes.io/instance-type',
  'beta.kubernetes.io/instance-type',
  'topology.kubernetes.io/region',
];

/** The detected platforms that add nodes of a kind on which the batch's pods could run. */
export function platformsAddingNodesFor({ pod: { spec } }: PodBatch, { context }: Framework): ClusterPlatform[] {
  // Nodes that are made for the pods of some namespaces, as Fargate's are, have no host ports or devices.
  const needsHost = hostPortsOf(spec).length > 0 || [...schedulerRequests(spec).keys()].some(isExtendedResource);
  return platformsWith(context, 'addsNodes').filter(({ addsNodes }) => addsNodes !== 'in-its-namespaces' || !needsHost);
}

/** Whether a platform such as Fargate or GKE Autopilot is known to make a node that fits each of the batch's pods. */
export function getsNodeOnDemand(batch: PodBatch, framework: Framework): boolean {
  const { view, table } = framework;
  const { subject } = batch;
  return platformsAddingNodesFor(batch, framework).some((platform) => {
    if (platform.addsNodes !== 'in-its-namespaces') return platform.addsNodes === 'for-every-pod';
    // Only the pods that run on these nodes show which namespaces they serve.
    const nodes = nodesOfPlatform(view, platform);
    const pods = [...subject.pods.outdated, ...view.list('Pod', subject.object.namespace)];
    return nodes.size === table.nodes.size || pods.some((pod) => nodes.has(nodeOf(table, pod) as NodeInfo));
  });
}

/**
 * Whether there is an autoscaler whose node groups podflight cannot read. It adds nodes like the existing ones, and
 * perhaps nodes of other types.
 */
export function hasOpaqueAutoscaler({ view, table, context }: Framework): boolean {
  if (context.declared.autoscaling === 'on' || view.index(autoscalerSigns).size > 0) return true;
  const hasKarpenterNodes = table.byLabel.has(POOL_LABEL) || table.byLabel.has('karpenter.sh/provisioner-name');
  const arePoolsSeen = view.coverage.hasSeen(NODE_POOL) && !view.coverage.trouble(NODE_POOL);
  return hasKarpenterNodes && !arePoolsSeen;
}

/** Whether an autoscaler or a NodePool may exist that the view could not have shown. */
export function mayHaveUnseenAutoscaler({ view, table }: Framework): boolean {
  const { coverage } = view;
  // On a managed control plane, the status ConfigMap is the only sign of cluster-autoscaler.
  if (coverage.trouble('ConfigMap') || coverage.trouble(NODE_POOL)) return true;
  // A view of some namespaces is the usual one. It leaves a doubt only if a cloud or an autoscaler has marked the nodes.
  const mayBeInCloud = (): boolean =>
    !coverage.coveredKinds().ConfigMap ||
    CLOUD_LABELS.some((key) => table.byLabel.has(key)) ||
    [...view.index(taintKeys).keys()].some((key) => /autoscaler/i.test(key));
  if (coverage.gap('ConfigMap', 'kube-system') && mayBeInCloud()) return true;
  if (coverage.gap(NODE_POOL) && view.list('Deployment').some(({ name }) => name.includes('karpenter'))) return true;
  return view.list(NODE_POOL).length > 0 && view.unreadInputFor(NODE_POOL) !== undefined;
}

const anyAsksForNode = perChange((context) =>
  context.subjects.some((subject) => asksPlatformForNode(context, subject)),
);

export function mayGainNodes(framework: Framework): boolean {
  const { view, context } = framework;
  if (context.declared.autoscaling === 'off') return false;
  return (
    view.list(NODE_POOL).length > 0 ||
    hasOpaqueAutoscaler(framework) ||
    platformsWith(context, 'addsNodes').length > 0 ||
    mayHaveUnseenAutoscaler(framework) ||
    anyAsksForNode(context)
  );
}
