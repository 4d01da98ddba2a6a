// Models how the scheduler's VolumeBinding plugin matches a claim to the existing volumes that a node can access:
// pkg/scheduler/framework/plugins/volumebinding/binder.go in kubernetes/kubernetes.

import type { VolumeFact } from '../../cluster/facts/storage.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import type { NodeFilter, PodBatch } from '../placement/filter.js';
import { UNLIMITED } from '../placement/filter.js';
import type { PodClaim } from './pod-claims.js';
import { describeClaim } from './pod-claims.js';
import { hasNothingToBind, staticBinding } from './static-volumes.js';
import { admitsNode, topologyOf } from './volume-topology.js';

export const NO_VOLUME = "didn't find available persistent volumes to bind";

/** Existing volumes may be limited to some nodes. The pod must then use a node that can access one of them. */
export function staticVolumeFilter(claim: PodClaim, batch: PodBatch): NodeFilter | undefined {
  const binding = staticBinding(claim);
  if (!binding || hasNothingToBind(claim)) return undefined;
  const topologies = binding.candidates.map(topologyOf);
  if (topologies.includes(undefined)) return undefined;
  const volumesAt = (node: NodeInfo): VolumeFact[] =>
    binding.candidates.filter((_, index) => admitsNode(topologies[index], node));
  return {
    shortReason: `without a volume for claim ${claim.name}`,
    podCapacity(node) {
      const count = volumesAt(node).length;
      // If the whole cluster has too few volumes, `volumeShortages` reports that, so this filter sets no limit.
      return count > 0 && (!claim.isPerPod || batch.count > topologies.length) ? UNLIMITED : count;
    },
    admitsCopyOf: () => false,
    dependsOn: 'volumes',
    explain: (_, where) => ({
      field: claim.field,
      cause: `no local volume ${binding.className}`,
      message: `no free volume that matches ${describeClaim(claim)} is accessible from ${where}`,
      schedulerMessage: binding.waitsForFirstConsumer ? NO_VOLUME : "didn't match PersistentVolume's node affinity",
      fix: 'add a PersistentVolume on a node that the pod can use, or let the pod run on a node that has one',
      curable: true,
      remedy: 'add-hardware',
      newNodes: 'may-help',
    }),
  };
}
