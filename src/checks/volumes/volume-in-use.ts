// Models the scheduler's VolumeRestrictions plugin and the Multi-Attach error of the attach/detach controller.
// See pkg/scheduler/framework/plugins/volumerestrictions and pkg/controller/volume/attachdetach in
// kubernetes/kubernetes.

import type { PodFact } from '../../cluster/facts/pod.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { claimUsers } from '../../cluster/indexes/storage.js';
import { isSingleNode } from '../../kube/storage-drivers.js';
import type { Volume } from '../../kube/types.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import { documents, exampleCsiNode, exampleDisk, exampleNode, examplePod, mounting } from '../examples.js';
import { type FilterContext, type NodeFilter, type PodBatch, UNLIMITED } from '../placement/filter.js';
import { nameHolders, onePerController } from '../placement/holders.js';
import { atMost, together } from '../placement/topology-constraints.js';
import { driverOf, type PodClaim } from './pod-claims.js';

const onNode = (name: string): string => `nodeSelector: {kubernetes.io/hostname: ${name}}`;

export const volumeInUse = defineCheck({
  id: 'volume-in-use',
  family: 'volumes',
  reads: ['Pod', 'PersistentVolumeClaim', 'PersistentVolume', 'CSIDriver'],
  blocksAt: ['scheduling', 'mounting'],
  growsWithReplicas: true,
  filtersAfterBinding: true,
  doc: {
    summary: 'Another pod or node has a volume that cannot be shared',
    symptom: 'The pod is in ContainerCreating with "Multi-Attach error", or Pending on a ReadWriteOncePod claim.',
    cause:
      'A ReadWriteOnce disk attaches to one node at a time, and the scheduler does not keep the pods that use it on one node. Only one pod can use a ReadWriteOncePod claim.',
    fix: 'Give each pod its own claim, keep the pods on one node, or use a ReadWriteMany volume.',
    cluster: documents(
      exampleNode('n1'),
      exampleNode('n2'),
      exampleCsiNode('n1'),
      exampleDisk('data'),
      examplePod('db', mounting('data', 'nodeName: n1')),
    ),
    failing: examplePod('backup', mounting('data', onNode('n2'))),
    passing: examplePod('backup', mounting('data', onNode('n1'))),
  },
  filters(batch, context) {
    const filters = batch.claims.flatMap((claim) => (claim.isPerPod ? [] : (claimFilter(claim, batch, context) ?? [])));
    batch.pod.spec.volumes?.forEach((volume, index) => {
      if (diskOf(volume) && !batch.pod.spec.nodeName) filters.push(inlineDiskFilter(volume, index, batch, context));
    });
    return filters;
  },
});

function claimFilter(claim: PodClaim, batch: PodBatch, context: FilterContext): NodeFilter | undefined {
  const users = [...(context.view.index(claimUsers).get(`${claim.namespace}/${claim.name}`) ?? [])];
  if (users.length === 0 && batch.count < 2) return undefined;
  if (claim.spec.accessModes?.includes('ReadWriteOncePod')) return singlePodFilter(claim, users, batch, context);
  return claim.isMounted && attachesToOneNode(claim, context)
    ? multiAttachFilter(claim, users, batch, context)
    : undefined;
}

function singlePodFilter(
  claim: PodClaim,
  users: readonly PodFact[],
  batch: PodBatch,
  context: FilterContext,
): NodeFilter {
  return {
    shortReason: `while claim ${claim.name} is in use`,
    podCapacity: (node) => (users.some((pod) => context.mode.blocks(pod, node)) ? 0 : UNLIMITED),
    topologyConstraint: batch.count > 1 ? atMost(1) : undefined,
    explain() {
      const holders = onePerController(users.filter((pod) => context.mode.blocks(pod)));
      const names = nameHolders(holders, batch, context);
      return {
        field: claim.field,
        cause: claim.name,
        message: `claim ${claim.name} is ReadWriteOncePod, and ${names ? `in use by ${names}` : 'only one pod can use it'}`,
        schedulerMessage: 'PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod',
        fix: 'give each pod its own claim, or stop the pod that has it',
        holders,
        exclusive: 'claim',
        newNodes: 'no-help',
      };
    },
  };
}

/**
 * For a bound claim, the access modes of the volume decide, not those of the claim. A volume that needs no attachment
 * has no such limit.
 */
export function attachesToOneNode(claim: PodClaim, context: FilterContext): boolean {
  const { view, notChecked } = context;
  const { binding } = claim;
  const driver = driverOf(context, claim);
  if (!isSingleNode(binding.state === 'bound' ? binding.volume.accessModes : claim.spec.accessModes)) return false;
  if (!driver) return binding.state === 'bound' && ['iscsi', 'fc'].includes(binding.volume.source ?? '');
  const lookup = view.get('CSIDriver', '', driver);
  if (lookup.state === 'unknown') notChecked(lookup.gap);
  return lookup.state === 'absent' || (lookup.state === 'present' && lookup.fact.attachRequired);
}

function multiAttachFilter(
  claim: PodClaim,
  users: readonly PodFact[],
  batch: PodBatch,
  context: FilterContext,
): NodeFilter {
  // If the claim's pods are on several nodes, only the Running pods have the disk attached.
  const running = users.filter(({ status }) => status.phase === 'Running');
  const attached = (running.length > 0 ? running : users).filter(
    (pod) => context.mode.name === 'afterPreemption' || context.mode.blocks(pod),
  );
  const nodes = new Set(attached.map(({ nodeName }) => nodeName ?? ''));
  return {
    shortReason: `where claim ${claim.name} cannot attach`,
    unknownToScheduler: true,
    podCapacity: (node) => (nodes.size === 0 || nodes.has(node.name) ? UNLIMITED : 0),
    admitsCopyOf: () => nodes.size === 0 && batch.count === 1,
    topologyConstraint: nodes.size === 0 && batch.count > 1 ? together((node) => node.name) : undefined,
    explain(_, where) {
      const holders = onePerController(attached);
      const held = `is attached to ${listed([...nodes].sort())} for ${nameHolders(holders, batch, context)}, so it cannot attach to ${where}`;
      return {
        field: claim.field,
        cause: claim.name,
        message: `the ReadWriteOnce disk of claim ${claim.name} ${nodes.size > 0 ? held : 'attaches to one node, and the pods can be scheduled on several'}`,
        schedulerMessage: 'Multi-Attach error for volume',
        shownAs: 'in ContainerCreating',
        remedy: 'add-hardware',
        fix: 'give each pod its own claim, keep the pods on one node, or use a ReadWriteMany volume',
        holders,
        exclusive: 'claim',
        newNodes: 'no-help',
      };
    },
  };
}

/** The disk of an inline volume. Two pods on one node may share it only if both mount it read-only. */
function diskOf({
  awsElasticBlockStore: ebs,
  gcePersistentDisk: gce,
  iscsi,
  rbd,
}: Volume): { id: string; readOnly?: boolean } | undefined {
  if (ebs) return { id: `EBS volume ${ebs.volumeID}` };
  if (gce) return { id: `disk ${gce.pdName}`, readOnly: gce.readOnly };
  if (iscsi) return { id: `iSCSI target ${iscsi.iqn}`, readOnly: iscsi.readOnly };
  return rbd && { id: `RBD image ${rbd.pool ?? 'rbd'}/${rbd.image} of ${rbd.monitors?.[0]}`, readOnly: rbd.readOnly };
}

function inlineDiskFilter(volume: Volume, index: number, batch: PodBatch, context: FilterContext): NodeFilter {
  const disk = diskOf(volume);
  const clashes = (other: Volume): boolean =>
    diskOf(other)?.id === disk?.id && !(disk?.readOnly && diskOf(other)?.readOnly);
  const usersOn = (node: NodeInfo): PodFact[] =>
    [...node.pods].filter((pod) => pod.spec.volumes?.some(clashes) && context.mode.blocks(pod, node));
  return {
    shortReason: 'where the disk is in use',
    podCapacity: (node) => (usersOn(node).length > 0 ? 0 : disk?.readOnly ? UNLIMITED : 1),
    explain(nodes, where) {
      const holders = onePerController(nodes.flatMap(usersOn));
      return {
        field: `${batch.subject.specPath}.volumes[${index}]`,
        cause: disk?.id ?? '',
        message: `${disk?.id} is in use on ${where}, by ${nameHolders(holders, batch, context) || 'its own pods'}`,
        schedulerMessage: 'had no available disk',
        fix: 'give each pod its own disk',
        holders,
        newNodes: 'may-help',
      };
    },
  };
}
