// Predicts whether an autoscaler adds a node for an unschedulable pod. For cluster-autoscaler it models
// cluster-autoscaler/core/scaleup/orchestrator/orchestrator.go in kubernetes/autoscaler.

import {
  type FilterFailure,
  type PodBatch,
  type TopologyConstraint,
  UNLIMITED,
} from '../../checks/placement/filter.js';
import { nodesOfPlatform, platformsWith } from '../../checks/platforms.js';
import { autoscalerSigns } from '../../cluster/indexes/autoscalers.js';
import { type NodeInfo, nodeOf } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import { both, canBeMet, type NodeRequirements, namesNodes, ZONE } from '../../kube/node-requirements.js';
import { hostPortsOf } from '../../kube/ports.js';
import { isExtendedResource, schedulerRequests } from '../../kube/resources.js';
import { capacityOf, podCapacityOn } from '../scheduler/fit.js';
import type { Framework, RegisteredFilter } from '../scheduler/framework.js';
import { POOL_LABEL, poolOffer, poolsMayOpenZone, templateNodes } from './karpenter.js';

/**
 * `expected`: a scale-up will happen, and the pods will fit. `possible`: a scale-up might help. `atMaxSize`: someone
 * must first raise the maximum size of a node group.
 */
export type ScaleUp = 'expected' | 'possible' | 'atMaxSize' | 'none';

const LOWEST_PRIORITY_SCALED_FOR = -10;

/** Whether a platform such as Fargate or GKE Autopilot makes a node to fit each pod. */
function isOnDemand({ context }: Framework): boolean {
  return platformsWith(context, 'addsNodes').some(({ addsNodes }) => addsNodes !== 'possibly');
}

function getsNodeOnDemand({ subject, pod: { spec } }: PodBatch, { context, view, table }: Framework): boolean {
  return platformsWith(context, 'addsNodes').some((platform) => {
    if (platform.addsNodes !== 'in-its-namespaces') return platform.addsNodes === 'for-every-pod';
    // These nodes have no host ports or devices. Only the pods that run on them show which namespaces they serve.
    if (hostPortsOf(spec).length > 0 || [...schedulerRequests(spec).keys()].some(isExtendedResource)) return false;
    const nodes = nodesOfPlatform(view, platform);
    const pods = [...subject.pods.outdated, ...view.list('Pod', subject.object.namespace)];
    return nodes.size === table.nodes.size || pods.some((pod) => nodes.has(nodeOf(table, pod) as NodeInfo));
  });
}

function areGroupsFull({ view }: Framework): boolean {
  const statuses = [...(view.index(autoscalerSigns).get('ConfigMap') ?? [])];
  return statuses.length > 0 && statuses.every((status) => status.kind === 'ConfigMap' && status.isAtMaximum);
}

/**
 * Whether there is an autoscaler whose node groups podflight cannot read. It adds nodes like the existing ones, and
 * perhaps nodes of other types.
 */
function hasOpaqueAutoscaler({ view, table, context }: Framework): boolean {
  if (context.declared.autoscaling === 'on' || view.index(autoscalerSigns).size > 0) return true;
  const hasKarpenterNodes = table.byLabel.has(POOL_LABEL) || table.byLabel.has('karpenter.sh/provisioner-name');
  const arePoolsSeen = view.coverage.hasSeen(NODE_POOL) && !view.coverage.trouble(NODE_POOL);
  return hasKarpenterNodes && !arePoolsSeen;
}

/** Whether an autoscaler or a NodePool may exist that the view does not show. */
function mayHaveUnseenAutoscaler({ view, context }: Framework): boolean {
  if (view.coverage.trouble('ConfigMap') || view.coverage.staleness(NODE_POOL)) return true;
  if (platformsWith(context, 'addsNodes').some(({ addsNodes }) => addsNodes === 'possibly')) return true;
  return view.list(NODE_POOL).length > 0 && view.unreadInputFor(NODE_POOL) !== undefined;
}

export function mayGainNodes(framework: Framework): boolean {
  if (framework.context.declared.autoscaling === 'off') return false;
  return (
    framework.view.list(NODE_POOL).length > 0 ||
    hasOpaqueAutoscaler(framework) ||
    isOnDemand(framework) ||
    mayHaveUnseenAutoscaler(framework)
  );
}

/** Predicts whether new nodes would let the batch pass the filter `failed`. */
export function predictScaleUp(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  failed: RegisteredFilter,
  { newNodes, spreadKey }: FilterFailure,
  framework: Framework,
): ScaleUp {
  if (batch.targets || newNodes === 'no-help' || !mayGainNodes(framework)) return 'none';
  const wanted = filters
    .reduce<NodeRequirements>((sum, filter) => both(sum, filter.requirements?.() ?? [[]]), [[]])
    .filter((requirements) => !namesNodes(requirements) && canBeMet(requirements));
  if (wanted.length === 0) return 'none';

  const { spec } = batch.pod;
  const offers = framework.view.list(NODE_POOL).map((pool) => poolOffer(pool, spec, wanted));
  const isOpaque = hasOpaqueAutoscaler(framework);
  const getsTailoredNode = offers.includes('now') || (!failed.requirements && getsNodeOnDemand(batch, framework));
  const isOutOfZones = spreadKey === ZONE && offers.includes('now') && !poolsMayOpenZone(framework);
  if (newNodes === 'help' && getsTailoredNode && !isOutOfZones && fitsNewNode(filters, framework)) return 'expected';
  // New nodes do not help if the failure comes from the scheduler's choice among the nodes.
  if (
    newNodes === 'help' ||
    !filters.some(({ unknownToScheduler, topologyConstraint }) => unknownToScheduler || topologyConstraint?.fewest)
  ) {
    const triggersScaleUp = isOpaque && (spec.priority ?? 0) >= LOWEST_PRIORITY_SCALED_FOR && !areGroupsFull(framework);
    if (triggersScaleUp && fitsCopies(batch, filters, framework)) return 'expected';
    if (offers.includes('now') && fitsWithPools(batch, filters, wanted, framework)) return 'expected';
  }
  if (isOpaque && areGroupsFull(framework)) return 'atMaxSize';
  return isOpaque || offers.some(Boolean) || isOnDemand(framework) || mayHaveUnseenAutoscaler(framework)
    ? 'possible'
    : 'none';
}

const admitsCopy = (filter: RegisteredFilter, node: NodeInfo): boolean =>
  filter.admitsCopyOf?.(node) ?? filter.podCapacity(node) > 0;

const isAboutPodsOrVolumes = ({ dependsOn, requirements }: RegisteredFilter): boolean =>
  !requirements && dependsOn !== 'taints' && dependsOn !== 'size';

/** Whether the filters about other pods and volumes would pass on a new node with the right labels and size. */
function fitsNewNode(filters: readonly RegisteredFilter[], { table }: Framework): boolean {
  const others = filters.filter(isAboutPodsOrVolumes);
  return [...table.nodes].some((node) => others.every((filter) => admitsCopy(filter, node)));
}

const multiNodeConstraints = (filters: readonly RegisteredFilter[]): TopologyConstraint[] =>
  filters.flatMap(({ topologyConstraint }) =>
    topologyConstraint && !topologyConstraint.isPerNode ? topologyConstraint : [],
  );

/** Whether all the pods would fit if the autoscaler could add any number of empty copies of each node. */
function fitsCopies({ count }: PodBatch, filters: readonly RegisteredFilter[], { table }: Framework): boolean {
  const constraints = multiNodeConstraints(filters);
  const isCopied = (node: NodeInfo): boolean => filters.every((filter) => admitsCopy(filter, node));
  const nodes = [...table.nodes];
  if (constraints.length === 0) return nodes.some(isCopied);
  const nodeCapacities = nodes.filter(isCopied).map((node) => ({ node, podCapacity: UNLIMITED }));
  return capacityOf(nodeCapacities, constraints, count) === count;
}

/**
 * Whether all the pods would fit on the existing free capacity plus any number of new nodes in the zones that NodePools
 * allow.
 */
function fitsWithPools(
  { count, pod }: PodBatch,
  filters: readonly RegisteredFilter[],
  wanted: NodeRequirements,
  framework: Framework,
): boolean {
  const others = filters.filter(isAboutPodsOrVolumes);
  const added = templateNodes(pod.spec, wanted, framework)
    .filter((node) => others.every((filter) => admitsCopy(filter, node)))
    .map((node) => ({ node, podCapacity: UNLIMITED }));
  if (added.length === 0) return false;
  const present = [...framework.table.nodes].map((node) => ({
    node,
    podCapacity: podCapacityOn(node, filters, count),
  }));
  return (
    capacityOf(
      [...added, ...present.filter(({ podCapacity }) => podCapacity > 0)],
      multiNodeConstraints(filters),
      count,
    ) === count
  );
}
