// Models how the scheduler's VolumeBinding plugin treats unbound claims: pkg/scheduler/framework/plugins/volumebinding
// in kubernetes/kubernetes.

import { describeRef } from '../../cluster/facts/meta.js';
import type { VolumeFact } from '../../cluster/facts/storage.js';
import { thousandths } from '../../kube/quantity.js';
import { counted, listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { ChangeContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import { doubtIf, NO_DOUBTS } from '../doubt.js';
import { documents, exampleClaim, exampleNode, examplePod, mounting } from '../examples.js';
import type { Observation } from '../observation.js';
import { withDoubts } from '../observation.js';
import type { NodeFilter, PodBatch } from '../placement/filter.js';
import { claimsOf, newPodCount, type Subject } from '../subject.js';
import { describeClaim, type PodClaim } from './pod-claims.js';
import { NO_VOLUME, staticVolumeFilter } from './static-volume-filter.js';
import { hasNothingToBind, staticBinding, volumeShortages } from './static-volumes.js';
import { storageCapacityFilter } from './storage-capacity.js';
import { whyUnbound } from './unbound-reasons.js';
import { admitsNode, topologyOf } from './volume-topology.js';

const UNBOUND = 'pod has unbound immediate PersistentVolumeClaims';

export const unboundClaim = defineCheck({
  id: 'unbound-claim',
  family: 'volumes',
  reads: ['PersistentVolumeClaim', 'PersistentVolume', 'StorageClass', 'CSIStorageCapacity'],
  blocksAt: ['scheduling', 'mounting'],
  doc: {
    summary: 'Nothing can give the claim a volume',
    symptom: `The pod is Pending: "${UNBOUND}" or "${NO_VOLUME}".`,
    cause:
      'The StorageClass does not exist, there is no default class, too few static volumes match, or the volume is Released. A WaitForFirstConsumer claim also stays unbound if the pod sets nodeName, because the pod then skips the scheduler.',
    fix: 'Name a class that exists, mark one as the default, or add a matching volume.',
    cluster: documents(
      exampleNode('n1'),
      'apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: standard}\nprovisioner: example/local',
    ),
    failing: documents(exampleClaim('data', 'storageClassName: default'), examplePod('db', mounting('data'))),
    passing: documents(exampleClaim('data', 'storageClassName: standard'), examplePod('db', mounting('data'))),
  },
  run(subject, context) {
    return [...claimsOf(subject)].flatMap(([claim, count]) => {
      const reason = whyUnbound(context, claim, subject.pod.spec);
      if (!reason) return [];
      const stall = { ...describeStall(subject, claim, count), ...reason };
      return withDoubts(stall, hasNothingToBind(claim) ? supplyDoubts(claim, context) : NO_DOUBTS);
    });
  },
  runOnChange: (context) =>
    volumeShortages(context.subjects).map(({ subject, claim, lacking, isAlone, isUnavoidable }) => {
      const className = staticBinding(claim)?.className;
      const afterOthers = isAlone ? '' : ' after the other claims in this change are bound';
      return {
        ...describeStall(subject, claim, lacking),
        object: subject.object,
        doubts: [
          ...doubtIf(!isUnavoidable, 'by-chance', 'it depends on which claim binds first'),
          ...supplyDoubts(claim, context),
        ],
        cause: `too few ${className}`,
        message: `too few volumes match ${describeClaim(claim)}${afterOthers} (${lacking} missing), and nothing provisions more`,
        fix: `add ${counted(lacking, 'PersistentVolume')}${className ? ` of class ${className}` : ''}, or use a class with a provisioner`,
      };
    }),
  filters: (batch, context) => [
    ...batch.claims.flatMap(
      (claim) => (staticBinding(claim)?.waitsForFirstConsumer && staticVolumeFilter(claim, batch)) || [],
    ),
    ...sharedVolumesFilters(batch),
    ...batch.claims.flatMap((claim) => storageCapacityFilter(claim, batch, context) ?? []),
  ],
});

/** Why a volume or a class may still appear. */
function supplyDoubts(claim: PodClaim, { subjects, mayGainNodes }: ChangeContext): readonly Doubt[] {
  const binding = staticBinding(claim);
  if (!binding?.className) return NO_DOUBTS;
  const { className, storageClass, waitsForFirstConsumer } = binding;
  if (waitsForFirstConsumer && mayGainNodes())
    return [{ code: 'autoscaler', text: 'a new node may bring local volumes' }];
  // Longhorn creates its StorageClass after it starts, and a static provisioner creates its volumes after it starts.
  const installer = subjects.find(
    ({ object: { kind, name }, previous }) =>
      kind === 'DaemonSet' &&
      !previous &&
      (storageClass ? name.includes('provisioner') : name.startsWith(`${className}-`)),
  );
  return installer
    ? [
        {
          code: 'may-be-created',
          text: `${describeRef(installer.object)} in this change may provide the class or the volumes`,
        },
      ]
    : NO_DOUBTS;
}

function describeStall(
  subject: Subject,
  claim: PodClaim,
  count: number,
): Pick<Observation, 'field' | 'cause' | 'symptom' | 'pods' | 'curable'> {
  const wanted = newPodCount(subject) || subject.replicas;
  const stuck = count || wanted;
  const waitsForFirstConsumer = claim.binding.state === 'open' && claim.binding.waitsForFirstConsumer;
  const schedulerMessage = subject.pod.spec.nodeName ? 'PVC is not bound' : waitsForFirstConsumer ? NO_VOLUME : UNBOUND;
  return {
    field: claim.field,
    cause: claim.isPerPod ? claim.field : claim.name,
    symptom: `${counted(stuck, 'pod')} Pending, "${schedulerMessage}"`,
    pods: { stuck, wanted },
    curable: true,
  };
}

/** Each claim of a pod may match a volume on a node, but two claims cannot bind to the same volume. */
function sharedVolumesFilters({ claims, count }: PodBatch): NodeFilter[] {
  const sizeOf = ({ spec }: PodClaim): bigint => thousandths(spec.resources?.requests?.storage);
  const waiting = claims.filter((claim) => staticBinding(claim)?.waitsForFirstConsumer && !hasNothingToBind(claim));
  const [first, second] = waiting.sort((a, b) => Number(sizeOf(a) - sizeOf(b)));
  if (!first || !second) return [];
  const perPod = waiting.filter(({ isPerPod }) => isPerPod);
  /**
   * Assigns volumes as the scheduler does: the smallest claim goes first, and gets the smallest volume that matches.
   */
  const podsServed = (isAccessible: (volume: VolumeFact) => boolean): number => {
    const taken = new Set<VolumeFact>();
    const serve = (claim: PodClaim): boolean => {
      const volume = staticBinding(claim)?.candidates.find((one) => !taken.has(one) && isAccessible(one));
      if (volume) taken.add(volume);
      return volume !== undefined;
    };
    if (!waiting.every(serve)) return 0;
    let served = perPod.length === 0 ? count : 1;
    while (served < count && perPod.every(serve)) served++;
    return served;
  };
  // If the whole cluster has too few volumes, `volumeShortages` reports that, so no filter is needed.
  if (podsServed(() => true) < count) return [];
  const filter: NodeFilter = {
    dependsOn: 'volumes',
    shortReason: 'without a volume for each claim',
    podCapacity: (node) => podsServed((volume) => admitsNode(topologyOf(volume), node)),
    explain: (_, where) => ({
      field: second.field,
      cause: 'too few local volumes',
      message: `${listed(waiting.map(describeClaim))} each need a volume, and too few are accessible from ${where}`,
      schedulerMessage: NO_VOLUME,
      fix: 'add PersistentVolumes, so that one node has one for each claim',
      curable: true,
      newNodes: 'may-help',
    }),
  };
  return [filter];
}
