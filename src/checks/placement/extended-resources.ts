// An extended resource need not be in a node's `allocatable` for good. The kubelet counts only healthy devices there
// (pkg/kubelet/cm/devicemanager/manager.go in kubernetes/kubernetes), and the scheduler can leave a resource to an
// extender (`managedResources` in pkg/scheduler/apis/config/types.go).

import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import type { ClusterPlatform } from '../../knowledge/platforms.js';
import { thousandths } from '../../kube/quantity.js';
import { isExtendedResource, schedulerRequests } from '../../kube/resources.js';
import { fitsWildcards } from '../../util/wildcards.js';
import { type Doubt, doubtIf, NO_DOUBTS } from '../doubt.js';
import { perChange } from '../per-change.js';
import { platformsWhere } from '../platforms.js';
import { isPluginRestarting, isStarting, mayAddDevicePlugin } from './device-plugins.js';
import type { FilterContext, PodBatch } from './filter.js';

// Finding an extender reads the name of every Deployment, and each set of filters asks.
const servedResources = perChange(() => new Map<string, boolean>());

/** Whether a known scheduler extender runs in the cluster and serves the resource. */
export function isServedByExtender(resource: string, context: FilterContext): boolean {
  const answers = servedResources(context);
  const serves = ({ extenderResources }: ClusterPlatform): boolean | undefined =>
    extenderResources?.some((pattern) => fitsWildcards(pattern, resource));
  const isServed = answers.get(resource) ?? platformsWhere(context, serves).length > 0;
  answers.set(resource, isServed);
  return isServed;
}

/** Why pods may get an extended resource although the nodes have too little of it now. */
export function supplyDoubts(
  resource: string,
  nodes: readonly NodeInfo[],
  { subject, targets }: PodBatch,
  context: FilterContext,
): readonly Doubt[] {
  if (!isExtendedResource(resource)) return NO_DOUBTS;
  const amount = schedulerRequests(subject.pod.spec).get(resource) ?? 0n;
  const holds = (test: (node: NodeInfo) => boolean): boolean => (targets ? nodes.every(test) : nodes.some(test));
  const hasUnhealthyDevices = ({ fact }: NodeInfo): boolean => thousandths(fact?.capacity?.[resource]) >= amount;
  const awaitsPlugin = (node: NodeInfo): boolean =>
    !node.allocatable.get(resource) && (isStarting(node, context.declared) || isPluginRestarting(node));
  return [
    ...doubtIf(mayAddDevicePlugin(subject, context), 'may-be-created', 'this change may install a device plugin'),
    ...doubtIf(
      holds((node) => hasUnhealthyDevices(node) || awaitsPlugin(node)),
      'may-clear',
      `a node may report more ${resource} once its device plugin is ready`,
    ),
    ...doubtIf(
      isScheduledUnlisted(resource, context),
      'unseen-config',
      `other pods run with ${resource} although no node lists it, so a scheduler extender may serve it`,
    ),
  ];
}

function isScheduledUnlisted(resource: string, { table }: FilterContext): boolean {
  const nodes = [...table.nodes];
  if (nodes.some(({ allocatable }) => allocatable.has(resource))) return false;
  // A pod without a controller may have named its node, and so have skipped the scheduler.
  return nodes.some(
    ({ free, pods }) =>
      free.has(resource) &&
      [...pods].some((pod) => pod.uid && pod.controller && schedulerRequests(pod.spec).has(resource)),
  );
}
