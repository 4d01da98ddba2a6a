// Models WaitForFirstConsumer binding for a claim that several pods share.
// See the scheduler's VolumeBinding plugin: pkg/scheduler/framework/plugins/volumebinding in kubernetes/kubernetes.

import { type NodeInfo, nodeOf } from '../../cluster/indexes/node-table.js';
import { claimUsers } from '../../cluster/indexes/storage.js';
import { labelValue } from '../../kube/selectors.js';
import { isSingleNode } from '../../kube/storage-drivers.js';
import {
  type FilterContext,
  type NodeCapacity,
  type NodeFilter,
  type PodBatch,
  type TopologyConstraint,
  UNLIMITED,
} from '../placement/filter.js';
import { driverOf, type PodClaim } from './pod-claims.js';
import { attachesToOneNode } from './volume-in-use.js';
import { admitsNode, topologyOf } from './volume-topology.js';

/** The nodes that can access the claim's volume if its first pod is scheduled on `first`. Undefined means all nodes. */
type VolumeAccess = (first: NodeInfo) => { id: string; has(node: NodeInfo): boolean } | undefined;

function predictAccess(claim: PodClaim, context: FilterContext): VolumeAccess | undefined {
  const { view } = context;
  const { binding, spec } = claim;
  if (binding.state !== 'open' || !binding.waitsForFirstConsumer) return undefined;
  if (!binding.canProvision) {
    return (first) => {
      const volume = binding.candidates.find((one) => admitsNode(topologyOf(one), first));
      const topology = volume && topologyOf(volume);
      return volume && topology && { id: volume.name, has: (node) => admitsNode(topology, node) };
    };
  }
  // Drivers of shared file systems also report topology keys, but their volumes are not limited by those keys.
  if (!isSingleNode(spec.accessModes)) return undefined;
  const driver = driverOf(context, claim);
  return (first) => {
    const keys = view.getCached('CSINode', '', first.name)?.drivers.find(({ name }) => name === driver)?.topologyKeys;
    const domainOf = (node: NodeInfo): string => keys?.map((key) => labelValue(node.labels, key)).join() ?? '';
    const id = domainOf(first);
    return keys?.length ? { id, has: (node) => domainOf(node) === id } : undefined;
  };
}

/**
 * A WaitForFirstConsumer claim gets its volume where its first pod is scheduled. Its other pods must then use nodes
 * that can access that volume.
 */
export function firstConsumerFilter(claim: PodClaim, batch: PodBatch, context: FilterContext): NodeFilter | undefined {
  const accessFrom = claim.isPerPod ? undefined : predictAccess(claim, context);
  if (!accessFrom) return undefined;
  const [user] = context.view.index(claimUsers).get(`${claim.namespace}/${claim.name}`) ?? [];
  const chosen = user && nodeOf(context.table, user);
  // If the disk attaches to only one node, that rule is stricter, and `volume-in-use` reports it.
  if ((!chosen && batch.count < 2) || attachesToOneNode(claim, context)) return undefined;
  const fixedAccess = chosen && accessFrom(chosen);
  return {
    shortReason: `without access to claim ${claim.name}`,
    podCapacity: (node) => (!fixedAccess || fixedAccess.has(node) ? UNLIMITED : 0),
    topologyConstraint: chosen ? undefined : followFirstPod(accessFrom),
    explain: () => ({
      field: claim.field,
      cause: claim.name,
      message: `claim ${claim.name} gets its volume where its first pod is scheduled, and the other pods may not fit there`,
      schedulerMessage: "didn't match PersistentVolume's node affinity",
      fix: 'give each pod its own claim, or use a volume that every node can access',
      newNodes: 'may-help',
    }),
  };
}

function followFirstPod(accessFrom: VolumeAccess): TopologyConstraint {
  const total = (nodeCapacities: readonly NodeCapacity[]): number =>
    nodeCapacities.reduce((sum, { podCapacity }) => sum + podCapacity, 0);
  return {
    // More nodes may be able to access the volume than the driver's topology keys say. So this constraint lowers only
    // `fewest`, and its finding is never certain.
    most: total,
    fewest(nodeCapacities) {
      const places = new Map(nodeCapacities.map(({ node }) => accessFrom(node)).map((place) => [place?.id, place]));
      const capacities = [...places.values()].map((place) =>
        total(nodeCapacities.filter(({ node }) => place?.has(node) ?? true)),
      );
      return capacities.reduce((a, b) => Math.min(a, b), UNLIMITED);
    },
    track() {
      let first: NodeInfo | undefined;
      return {
        allows: (node) => !first || (accessFrom(first)?.has(node) ?? true),
        add(node) {
          first ??= node;
        },
      };
    },
  };
}
