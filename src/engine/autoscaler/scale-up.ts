// Predicts whether an autoscaler adds a node for an unschedulable pod. For cluster-autoscaler it models
// cluster-autoscaler/core/scaleup/orchestrator/orchestrator.go in kubernetes/autoscaler.

import {
  type FilterFailure,
  type NodeCapacity,
  type PodBatch,
  type TopologyConstraint,
  UNLIMITED,
} from '../../checks/placement/filter.js';
import { asksPlatformForNode } from '../../checks/platforms.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import { both, canBeMet, type NodeRequirements, namesNodes, ZONE } from '../../kube/node-requirements.js';
import { capacityOf, podCapacityOn } from '../scheduler/fit.js';
import type { Framework, RegisteredFilter } from '../scheduler/framework.js';
import { type PoolOffer, podsWithinLimits, poolOffer, poolsMayOpenZone, templateNodes } from './karpenter.js';
import { headroomOf, nodeGroupsOf, nodesByGroup } from './node-groups.js';
import {
  getsNodeOnDemand,
  hasOpaqueAutoscaler,
  mayGainNodes,
  mayHaveUnseenAutoscaler,
  platformsAddingNodesFor,
} from './signs.js';

/** `expected`: a scale-up will happen, and the pods will fit. `SCALE_UP_DOUBTS` says what the other values mean. */
export type ScaleUp = 'expected' | 'possible' | 'atMaxSize' | 'unknownOffer' | 'elsewhere' | 'unseen' | 'none';

const LOWEST_PRIORITY_SCALED_FOR = -10;

/** Predicts whether new nodes would let the batch pass the filter `failed`. */
export function predictScaleUp(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  failed: RegisteredFilter,
  { newNodes, spreadKey }: FilterFailure,
  framework: Framework,
): ScaleUp {
  if (batch.targets || newNodes === 'no-help' || !mayGainNodes(framework)) return 'none';
  const { lostZones } = framework.context.declared;
  const available = lostZones ? [{ key: ZONE, operator: 'NotIn', values: lostZones }] : [];
  const wanted = filters
    .reduce<NodeRequirements>((sum, filter) => both(sum, filter.requirements?.() ?? [[]]), [available])
    .filter((requirements) => !namesNodes(requirements) && canBeMet(requirements));
  if (wanted.length === 0) return 'none';
  if (newNodes === 'help' && !failed.requirements && getsNodeOnDemand(batch, framework)) {
    if (fitsNewNode(filters, framework)) return 'expected';
  }

  const { spec } = batch.pod;
  const pools = framework.view.list(NODE_POOL);
  const offers = pools.map((pool) => poolOffer(pool, spec, wanted, framework));
  // New nodes do not help if the failure comes from the scheduler's choice among the nodes.
  const isShortage =
    newNodes === 'help' ||
    !filters.some(({ unknownToScheduler, topologyConstraint }) => unknownToScheduler || topologyConstraint?.fewest);
  const isOutOfZones = (): boolean => spreadKey === ZONE && !poolsMayOpenZone(framework);
  const poolsHelp =
    offers.includes('now') &&
    ((newNodes === 'help' && !isOutOfZones() && fitsNewNode(filters, framework)) ||
      (isShortage && fitsWithPools(batch, filters, wanted, framework)));
  const groupsHelp =
    isShortage &&
    hasOpaqueAutoscaler(framework) &&
    (spec.priority ?? 0) >= LOWEST_PRIORITY_SCALED_FOR &&
    fitsCopies(batch, filters, framework);
  if (!poolsHelp && !groupsHelp) return otherScaleUp(batch, offers, framework);

  let added = groupsHelp ? podsOnAddedCopies(filters, framework) : 0;
  for (const [index, pool] of pools.entries()) {
    if (poolsHelp && offers[index] === 'now') added += podsWithinLimits(pool, spec);
  }
  const isEnough = added >= batch.count || (added > 0 && added + presentFit(batch, filters, framework) >= batch.count);
  return isEnough ? 'expected' : 'atMaxSize';
}

/** What may still add a node when no scale-up is expected. */
function otherScaleUp(batch: PodBatch, offers: readonly (PoolOffer | undefined)[], framework: Framework): ScaleUp {
  if (hasOpaqueAutoscaler(framework)) return nodeGroupsOf(framework).some(headroomOf) ? 'possible' : 'atMaxSize';
  const platforms = platformsAddingNodesFor(batch, framework);
  if (
    offers.some((offer) => offer === 'now' || offer === 'later') ||
    platforms.some(({ addsNodes }) => addsNodes !== 'elsewhere') ||
    asksPlatformForNode(framework.context, batch.subject)
  ) {
    return 'possible';
  }
  if (offers.includes('unsure')) return 'unknownOffer';
  if (platforms.length > 0) return 'elsewhere';
  return mayHaveUnseenAutoscaler(framework) ? 'unseen' : 'none';
}

/** The most pods that fit on the nodes that the node groups can still add. */
function podsOnAddedCopies(filters: readonly RegisteredFilter[], framework: Framework): number {
  let pods = 0;
  for (const [group, nodes] of nodesByGroup(framework)) {
    if (headroomOf(group) === 0) continue;
    let largest = 0;
    for (const node of nodes) {
      if (!filters.every((filter) => admitsCopy(filter, node))) continue;
      if (headroomOf(group) === UNLIMITED) return UNLIMITED;
      largest = Math.max(largest, Math.min(...filters.map((filter) => filter.podCapacityOfCopy?.(node) ?? UNLIMITED)));
    }
    pods += largest * headroomOf(group);
  }
  return pods;
}

function presentCapacities(
  { count }: PodBatch,
  filters: readonly RegisteredFilter[],
  { table }: Framework,
): NodeCapacity[] {
  return [...table.nodes]
    .map((node) => ({ node, podCapacity: podCapacityOn(node, filters, count) }))
    .filter(({ podCapacity }) => podCapacity > 0);
}

/** The most pods that the existing nodes can take, beside new nodes that may ease the rules between domains. */
function presentFit(batch: PodBatch, filters: readonly RegisteredFilter[], framework: Framework): number {
  const perNode = filters.flatMap(({ topologyConstraint, podCapacityOfCopy }) =>
    topologyConstraint && podCapacityOfCopy ? topologyConstraint : [],
  );
  return capacityOf(presentCapacities(batch, filters, framework), perNode, batch.count);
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
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  wanted: NodeRequirements,
  framework: Framework,
): boolean {
  const others = filters.filter(isAboutPodsOrVolumes);
  const added = templateNodes(batch.pod.spec, wanted, framework)
    .filter((node) => others.every((filter) => admitsCopy(filter, node)))
    .map((node) => ({ node, podCapacity: UNLIMITED }));
  if (added.length === 0) return false;
  const present = presentCapacities(batch, filters, framework);
  return capacityOf([...added, ...present], multiNodeConstraints(filters), batch.count) === batch.count;
}
