import { describeRef } from '../../cluster/facts/meta.js';
import type { VolumeFact } from '../../cluster/facts/storage.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { thousandths } from '../../kube/quantity.js';
import { counted, listed } from '../../util/phrases.js';
import type { ChangeContext, Check, Observation } from '../check.js';
import { documents, exampleClaim, exampleNode, examplePod, mounting } from '../examples.js';
import { type NodeFilter, type PodBatch, UNLIMITED } from '../placement/filter.js';
import { newPodCount, type Subject } from '../subject.js';
import { claimEvidence, claimsOf, describeClaim, type PodClaim } from './pod-claims.js';
import { hasNothingToBind, staticBinding, volumeShortages } from './static-volumes.js';
import { whyUnbound } from './unbound-reasons.js';
import { admitsNode, topologyOf } from './volume-topology.js';

const ID = 'unbound-claim';
const NO_VOLUME = "didn't find available persistent volumes to bind";
const UNBOUND = 'pod has unbound immediate PersistentVolumeClaims';

export const unboundClaim: Check = {
  id: ID,
  family: 'volumes',
  reads: ['PersistentVolumeClaim', 'PersistentVolume', 'StorageClass'],
  doc: {
    summary: 'Nothing can give the claim a volume',
    symptom: `The pod is Pending: "${UNBOUND}" or "${NO_VOLUME}".`,
    cause:
      'The class does not exist, there is no default class, no static volume matches or they run out, the volume is Released, or nodeName skips the scheduler that a WaitForFirstConsumer class waits for.',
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
      const reason = whyUnbound(context.view, claim, subject.pod.spec);
      if (!reason) return [];
      const stall = { ...describeStall(subject, claim, count), certainty: 'certain' as const, ...reason };
      const hope = hasNothingToBind(claim) && hopeFor(claim, context);
      return hope ? { ...stall, certainty: 'possible' as const, message: `${stall.message}; ${hope}` } : stall;
    });
  },
  runOnChange: (context) =>
    volumeShortages(context.subjects).map(({ subject, claim, lacking, isAlone, isUnavoidable }) => {
      const className = staticBinding(claim)?.className;
      const hope = hopeFor(claim, context);
      const rivals = isAlone ? '' : ' once the other claims in this change have theirs';
      return {
        ...describeStall(subject, claim, lacking),
        object: subject.object,
        certainty: isUnavoidable && !hope ? 'certain' : 'possible',
        cause: `too few ${className}`,
        message: `the volumes that match ${describeClaim(claim)} run out${rivals}, ${lacking} short, and ${hope ?? 'nothing provisions more'}`,
        fix: `add ${counted(lacking, 'PersistentVolume')}${className ? ` of class ${className}` : ''}, or use a class with a provisioner`,
      };
    }),
  filters: (batch) => [
    ...batch.claims.flatMap((claim) => localVolumeFilter(claim, batch) ?? []),
    ...sharedVolumesFilters(batch),
  ],
};

/** Why a volume or a class may still appear. */
function hopeFor(claim: PodClaim, { subjects, mayGainNodes }: ChangeContext): string | undefined {
  const binding = staticBinding(claim);
  if (!binding?.className) return undefined;
  const { className, storageClass, waitsForFirstConsumer } = binding;
  if (waitsForFirstConsumer && mayGainNodes()) return 'a new node may bring local volumes';
  // Longhorn makes its class once it runs, and a static provisioner its volumes.
  const installer = subjects.find(
    ({ object: { kind, name }, previous }) =>
      kind === 'DaemonSet' &&
      !previous &&
      (storageClass ? name.includes('provisioner') : name.startsWith(`${className}-`)),
  );
  return installer && `${describeRef(installer.object)} in this change may provide it`;
}

function describeStall(
  subject: Subject,
  claim: PodClaim,
  count: number,
): Pick<Observation, 'field' | 'cause' | 'symptom' | 'pods' | 'curable' | 'evidence'> {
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
    evidence: claimEvidence(claim),
  };
}

/** Volumes that exist already may be tied to nodes, and the pod must go where one is. */
function localVolumeFilter(claim: PodClaim, batch: PodBatch): NodeFilter | undefined {
  const binding = staticBinding(claim);
  if (!binding || hasNothingToBind(claim)) return undefined;
  const topologies = binding.candidates.map(topologyOf);
  if (topologies.includes(undefined)) return undefined;
  const volumesAt = (node: NodeInfo): VolumeFact[] =>
    binding.candidates.filter((_, index) => admitsNode(topologies[index], node));
  // Without WaitForFirstConsumer the claim does bind, to a volume that the pod then cannot reach.
  return {
    check: binding.waitsForFirstConsumer ? ID : 'volume-zone-conflict',
    shortReason: `without a volume for claim ${claim.name}`,
    podCapacity(node) {
      const count = volumesAt(node).length;
      // With too few volumes in all, that shortage is the finding.
      return count > 0 && (!claim.isPerPod || batch.count > topologies.length) ? UNLIMITED : count;
    },
    admitsCopyOf: () => false,
    isLocalVolume: true,
    explain: (_, where) => ({
      field: claim.field,
      cause: `no local volume ${binding.className}`,
      message: `no free volume that matches ${describeClaim(claim)} is within reach of ${where}`,
      schedulerMessage: binding.waitsForFirstConsumer ? NO_VOLUME : "didn't match PersistentVolume's node affinity",
      fix: 'add a PersistentVolume on a node that the pod can use, or let the pod go where one is',
      curable: true,
      evidence: claimEvidence(claim),
      newNodes: 'may-help',
    }),
  };
}

/** Claims that each find a volume on a node may be counting on the same one. */
function sharedVolumesFilters({ claims, count }: PodBatch): NodeFilter[] {
  const sizeOf = ({ spec }: PodClaim): bigint => thousandths(spec.resources?.requests?.storage);
  const waiting = claims.filter((claim) => staticBinding(claim)?.waitsForFirstConsumer && !hasNothingToBind(claim));
  const [first, second] = waiting.sort((a, b) => Number(sizeOf(a) - sizeOf(b)));
  if (!first || !second) return [];
  const perPod = waiting.filter(({ isPerPod }) => isPerPod);
  /** As the scheduler hands them out: to the smallest claim first, the smallest volume that suits it. */
  const podsServed = (isNear: (volume: VolumeFact) => boolean): number => {
    const taken = new Set<VolumeFact>();
    const serve = (claim: PodClaim): boolean => {
      const volume = staticBinding(claim)?.candidates.find((one) => !taken.has(one) && isNear(one));
      if (volume) taken.add(volume);
      return volume !== undefined;
    };
    if (!waiting.every(serve)) return 0;
    let served = perPod.length === 0 ? count : 1;
    while (served < count && perPod.every(serve)) served++;
    return served;
  };
  // With too few volumes in all, that shortage is the finding.
  if (podsServed(() => true) < count) return [];
  const filter: NodeFilter = {
    check: ID,
    shortReason: 'without a volume for each claim',
    podCapacity: (node) => podsServed((volume) => admitsNode(topologyOf(volume), node)),
    explain: (_, where) => ({
      field: second.field,
      cause: 'too few local volumes',
      message: `${listed(waiting.map(describeClaim))} each need a volume, and too few are within reach of ${where}`,
      schedulerMessage: NO_VOLUME,
      fix: 'add PersistentVolumes, so that one node has one for each claim',
      curable: true,
      evidence: claimEvidence(second),
      newNodes: 'may-help',
    }),
  };
  return [filter];
}
