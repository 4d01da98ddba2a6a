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
import { claimEvidence, driverOf, type PodClaim } from './pod-claims.js';
import { attachesToOneNode } from './volume-in-use.js';
import { admitsNode, topologyOf } from './volume-topology.js';

/** The nodes that reach the volume which the claim gets if its first pod lands on `first`. Undefined for all. */
type VolumeReach = (first: NodeInfo) => { id: string; has(node: NodeInfo): boolean } | undefined;

function reachOf(claim: PodClaim, context: FilterContext): VolumeReach | undefined {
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
  // Drivers of shared file systems report topology keys too, and do not tie their volumes to them.
  if (!isSingleNode(spec.accessModes)) return undefined;
  const driver = driverOf(context, claim);
  return (first) => {
    const keys = view.getCached('CSINode', '', first.name)?.drivers.find(({ name }) => name === driver)?.topologyKeys;
    const domainOf = (node: NodeInfo): string => keys?.map((key) => labelValue(node.labels, key)).join() ?? '';
    const id = domainOf(first);
    return keys?.length ? { id, has: (node) => domainOf(node) === id } : undefined;
  };
}

/** A claim that waits for its first pod gets a volume where that pod lands, and all its other pods must follow. */
export function firstConsumerFilter(claim: PodClaim, batch: PodBatch, context: FilterContext): NodeFilter | undefined {
  const reach = claim.isPerPod ? undefined : reachOf(claim, context);
  if (!reach) return undefined;
  const [user] = context.view.index(claimUsers).get(`${claim.namespace}/${claim.name}`) ?? [];
  const chosen = user && nodeOf(context.table, user);
  // A disk that attaches to one node is the stricter rule, and has its own finding.
  if ((!chosen && batch.count < 2) || attachesToOneNode(claim, context)) return undefined;
  const settled = chosen && reach(chosen);
  return {
    shortReason: `out of reach of claim ${claim.name}`,
    podCapacity: (node) => (!settled || settled.has(node) ? UNLIMITED : 0),
    topologyConstraint: chosen ? undefined : following(reach),
    explain: () => ({
      field: claim.field,
      cause: claim.name,
      message: `claim ${claim.name} gets its volume where its first pod lands, and its other pods may not fit there`,
      schedulerMessage: "didn't match PersistentVolume's node affinity",
      fix: 'give each pod its own claim, or use a volume that every node reaches',
      evidence: claimEvidence(claim),
      newNodes: 'may-help',
    }),
  };
}

function following(reach: VolumeReach): TopologyConstraint {
  const total = (nodeCapacities: readonly NodeCapacity[]): number =>
    nodeCapacities.reduce((sum, { podCapacity }) => sum + podCapacity, 0);
  return {
    // A driver may make a volume that reaches further than its topology keys say, so this is only ever a risk.
    most: total,
    fewest(nodeCapacities) {
      const places = new Map(nodeCapacities.map(({ node }) => reach(node)).map((place) => [place?.id, place]));
      const capacities = [...places.values()].map((place) =>
        total(nodeCapacities.filter(({ node }) => place?.has(node) ?? true)),
      );
      return capacities.reduce((a, b) => Math.min(a, b), UNLIMITED);
    },
    track() {
      let first: NodeInfo | undefined;
      return {
        allows: (node) => !first || (reach(first)?.has(node) ?? true),
        add(node) {
          first ??= node;
        },
      };
    },
  };
}
