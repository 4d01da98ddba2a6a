// Models the topology rules of the scheduler's VolumeBinding and VolumeZone plugins.
// See volumebinding and volumezone under pkg/scheduler/framework/plugins in kubernetes/kubernetes.

import { narrowedNodes } from '../../cluster/indexes/node-queries.js';
import { ZONE } from '../../kube/node-requirements.js';
import { defineCheck } from '../check.js';
import { documents, exampleCsiNode, exampleDisk, exampleNode, examplePod, mounting } from '../examples.js';
import { type FilterContext, type FilterMode, type NodeFilter, type PodBatch, UNLIMITED } from '../placement/filter.js';
import { firstConsumerFilter } from './first-consumer.js';
import { immediateBindingRisks, VOLUME_AFFINITY_MESSAGE } from './immediate-binding.js';
import { describeClaim, type PodClaim } from './pod-claims.js';
import { staticVolumeFilter } from './static-volume-filter.js';
import { staticBinding } from './static-volumes.js';
import {
  admitsNode,
  describeTopology,
  requirementsOfTopology,
  topologyOf,
  type VolumeTopology,
} from './volume-topology.js';

export const volumeZoneConflict = defineCheck({
  id: 'volume-zone-conflict',
  family: 'volumes',
  reads: ['Node', 'PersistentVolumeClaim', 'PersistentVolume', 'StorageClass', 'CSINode', 'CSIDriver'],
  blocksAt: ['scheduling', 'mounting'],
  filtersAfterBinding: true,
  doc: {
    summary: 'The volume is in a zone, or on a node, where the pod cannot go',
    symptom: `The pod is Pending: "${VOLUME_AFFINITY_MESSAGE}" or "had no available volume zone".`,
    cause:
      "The disk's zone has no node that suits the pod, two of the pod's disks are in different zones, or the StorageClass provisions in other zones. A class with Immediate binding picks a zone without looking at the pod. It may pick a good one, so that finding is only possible.",
    fix: "Let the pod run in the disk's zone, or add a node there. Restore the data into a new volume only if the zone is gone. Use WaitForFirstConsumer classes.",
    cluster: documents(
      exampleNode('n1', { labels: `${ZONE}: a` }),
      exampleNode('n2', { labels: `${ZONE}: b` }),
      exampleCsiNode('n2'),
      exampleDisk('data', `${ZONE}: b`),
    ),
    failing: examplePod('db', mounting('data', `nodeSelector: {${ZONE}: a}`)),
    passing: examplePod('db', mounting('data', `nodeSelector: {${ZONE}: b}`)),
  },
  filters(batch, context) {
    const filters: NodeFilter[] = [];
    for (const claim of batch.claims) {
      // With Immediate binding the claim does bind, but the pod's nodes may have no access to the volume.
      const isImmediate = !batch.isBound && staticBinding(claim)?.waitsForFirstConsumer === false;
      const ofClaim = [
        isImmediate && staticVolumeFilter(claim, batch),
        zoneFilter(claim, batch, context),
        firstConsumerFilter(claim, batch, context),
      ];
      for (const filter of ofClaim) if (filter) filters.push(filter);
    }
    return filters;
  },
  run: immediateBindingRisks,
});

function findTopology(
  { binding, spec }: PodClaim,
  mode: FilterMode,
): { topology: VolumeTopology; source: string } | undefined {
  if (binding.state === 'bound') {
    const topology = topologyOf(binding.volume);
    return topology && { topology, source: `its volume ${binding.volume.name} is in` };
  }
  if (binding.state !== 'open' || !binding.canProvision || binding.candidates.length > 0) return undefined;
  // With Immediate binding the scheduler looks at the volume, not at the class. A ReadWriteMany volume may be
  // accessible outside the zone where it was provisioned.
  const mayBeAccessibleElsewhere = !binding.waitsForFirstConsumer && spec.accessModes?.includes('ReadWriteMany');
  if (mayBeAccessibleElsewhere && mode.name === 'unresolvable') return undefined;
  const affinity = binding.storageClass?.allowedTopologies;
  return (
    affinity && { topology: { affinity, labels: [] }, source: `its class ${binding.className} provisions only in` }
  );
}

function zoneFilter(claim: PodClaim, batch: PodBatch, { table, mode }: FilterContext): NodeFilter | undefined {
  const constraint = findTopology(claim, mode);
  if (!constraint) return undefined;
  const { topology, source } = constraint;
  const isBound = claim.binding.state === 'bound';
  // A pod with a nodeName skips the scheduler. The kubelet checks only the node affinity of mounted volumes.
  const checked = batch.pod.spec.nodeName
    ? { affinity: claim.isMounted ? topology.affinity : undefined, labels: [] }
    : topology;
  return {
    shortReason: `without access to claim ${claim.name}`,
    podCapacity: (node) => (admitsNode(checked, node) ? UNLIMITED : 0),
    candidates: narrowedNodes(table, checked.affinity),
    requirements: () => requirementsOfTopology(checked),
    explain(_, where) {
      const place = describeTopology(topology);
      const hasNodes = [...table.nodes].some((node) => admitsNode(checked, node));
      return {
        field: claim.field,
        cause: claim.name,
        message: `${describeClaim(claim)} is out of reach of ${where}: ${source} ${place}${hasNodes ? '' : ', which has no node'}`,
        schedulerMessage: !isBound
          ? "didn't find available persistent volumes to bind"
          : topology.affinity
            ? VOLUME_AFFINITY_MESSAGE
            : 'had no available volume zone',
        fix: hasNodes
          ? `let the pod run in ${place}${isBound ? '' : ', or use another class'}`
          : `add a node in ${place}, or ${isBound ? 'restore the data into a new volume if that is impossible' : 'use another class'}`,
        remedy: isBound ? 'move-data' : 'add-hardware',
        newNodes: 'help',
      };
    },
  };
}
