// Models the capacity check of the scheduler's VolumeBinding plugin: pkg/scheduler/framework/plugins/volumebinding/binder.go
// in kubernetes/kubernetes. It tests each claim on its own, and reserves nothing.

import { gapAbout } from '../../cluster/gap.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { thousandths } from '../../kube/quantity.js';
import { selects } from '../../kube/selectors.js';
import type { FilterContext, NodeFilter, PodBatch } from '../placement/filter.js';
import { UNLIMITED } from '../placement/filter.js';
import type { PodClaim } from './pod-claims.js';
import { describeClaim } from './pod-claims.js';
import { admitsNode, topologyOf } from './volume-topology.js';

export function storageCapacityFilter(
  claim: PodClaim,
  batch: PodBatch,
  { view, notChecked }: FilterContext,
): NodeFilter | undefined {
  const { binding, spec, annotations } = claim;
  if (binding.state !== 'open' || !binding.waitsForFirstConsumer || !binding.canProvision || batch.pod.spec.nodeName)
    return undefined;
  const driver = view.getCached('CSIDriver', '', binding.storageClass?.provisioner ?? '');
  if (!driver?.storageCapacity || annotations['volume.kubernetes.io/selected-node']) return undefined;
  const gap = view.gap('CSIStorageCapacity');
  if (gap) return void notChecked(gapAbout(`the capacity of class ${binding.className} is unknown`, gap));
  const size = spec.resources?.requests?.storage;
  const roomy = view
    .list('CSIStorageCapacity')
    .filter(
      ({ storageClassName, largestVolume }) =>
        storageClassName === binding.className && thousandths(largestVolume) >= thousandths(size),
    );
  const hasRoom = (node: NodeInfo): boolean =>
    roomy.some(({ nodeTopology }) => selects(nodeTopology, node.labels)) ||
    binding.candidates.some((volume) => admitsNode(topologyOf(volume), node));
  return {
    dependsOn: 'volumes',
    shortReason: `without storage for claim ${claim.name}`,
    podCapacity: (node) => (hasRoom(node) ? UNLIMITED : 0),
    explain: (_, where) => ({
      field: claim.field,
      cause: `capacity ${binding.className}`,
      message: `${describeClaim(claim)} needs ${size}, and class ${binding.className} has less than that free for ${where}`,
      schedulerMessage: 'did not have enough free storage',
      fix: 'request less storage, free or add capacity, or use another class',
      doubts: [{ code: 'may-clear', text: 'the driver may report more capacity later' }],
      remedy: 'add-hardware',
      newNodes: 'may-help',
    }),
  };
}
