import { narrowedNodes } from '../../cluster/indexes/node-queries.js';
import { ZONE } from '../../kube/node-requirements.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import { documents, exampleCsiNode, exampleDisk, exampleNode, examplePod, mounting } from '../examples.js';
import { type FilterContext, type FilterMode, type NodeFilter, type PodBatch, UNLIMITED } from '../placement/filter.js';
import { firstConsumerFilter } from './first-consumer.js';
import { immediateBindingRisks, OUT_OF_REACH } from './immediate-binding.js';
import { claimEvidence, describeClaim, type PodClaim } from './pod-claims.js';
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
    symptom: `The pod is Pending: "${OUT_OF_REACH}" or "had no available volume zone".`,
    cause:
      "The disk's zone has no node that suits the pod, two of its disks are in different zones, or its class provisions elsewhere. An Immediate class picks a zone without looking at the pod, which makes that case possible.",
    fix: "Let the pod run in the disk's zone, or restore the data into a new volume. Use WaitForFirstConsumer classes.",
    cluster: documents(
      exampleNode('n1', { labels: `${ZONE}: a` }),
      exampleNode('n2', { labels: `${ZONE}: b` }),
      exampleCsiNode('n2'),
      exampleDisk('data', `${ZONE}: b`),
    ),
    failing: examplePod('db', mounting('data', `nodeSelector: {${ZONE}: a}`)),
    passing: examplePod('db', mounting('data', `nodeSelector: {${ZONE}: b}`)),
  },
  filters: (batch, context) =>
    batch.claims.flatMap((claim) => {
      // With Immediate binding the claim does bind, to a volume that the pod then cannot reach.
      const bindsAtOnce = !batch.isBound && staticBinding(claim)?.waitsForFirstConsumer === false;
      const filters = [
        bindsAtOnce && staticVolumeFilter(claim, batch),
        zoneFilter(claim, batch, context),
        firstConsumerFilter(claim, batch, context),
      ];
      return filters.flatMap((filter) => filter || []);
    }),
  run: immediateBindingRisks,
});

function constraintOf(
  { binding, spec }: PodClaim,
  mode: FilterMode,
): { topology: VolumeTopology; source: string } | undefined {
  if (binding.state === 'bound') {
    const topology = topologyOf(binding.volume);
    return topology && { topology, source: `its volume ${binding.volume.name} is in` };
  }
  if (binding.state !== 'open' || !binding.canProvision || binding.candidates.length > 0) return undefined;
  // The scheduler then goes by the volume, and a shared one need not be tied to where it was made.
  const mayBeUntied = !binding.waitsForFirstConsumer && spec.accessModes?.includes('ReadWriteMany');
  if (mayBeUntied && mode.name === 'unresolvable') return undefined;
  const affinity = binding.storageClass?.allowedTopologies;
  return (
    affinity && { topology: { affinity, labels: [] }, source: `its class ${binding.className} provisions only in` }
  );
}

function zoneFilter(claim: PodClaim, batch: PodBatch, { table, mode }: FilterContext): NodeFilter | undefined {
  const constraint = constraintOf(claim, mode);
  if (!constraint) return undefined;
  const { topology, source } = constraint;
  const isBound = claim.binding.state === 'bound';
  // Past the scheduler, the kubelet checks a mounted volume's affinity and nothing else.
  const checked = batch.pod.spec.nodeName
    ? { affinity: claim.isMounted ? topology.affinity : undefined, labels: [] }
    : topology;
  return {
    shortReason: `out of reach of claim ${claim.name}`,
    podCapacity: (node) => (admitsNode(checked, node) ? UNLIMITED : 0),
    candidates: narrowedNodes(table, checked.affinity),
    requirements: () => requirementsOfTopology(checked),
    explain(nodes, where) {
      const zones = listed(nodes.flatMap((node) => node.labels[ZONE] ?? []).sort());
      const place = describeTopology(topology);
      return {
        field: claim.field,
        cause: claim.name,
        message: `${describeClaim(claim)} is out of reach of ${where}${zones && ` (in ${zones})`}: ${source} ${place}`,
        schedulerMessage: !isBound
          ? "didn't find available persistent volumes to bind"
          : topology.affinity
            ? OUT_OF_REACH
            : 'had no available volume zone',
        fix: `let the pod run in ${place}, or ${isBound ? 'restore the data into a new volume where it runs' : 'use another class'}`,
        evidence: claimEvidence(claim),
        newNodes: 'help',
      };
    },
  };
}
