// Explains why a claim stays Pending.
// See pkg/controller/volume/persistentvolume/pv_controller.go in kubernetes/kubernetes.

import { reservedVolumes } from '../../cluster/indexes/storage.js';
import type { ClusterView } from '../../cluster/view.js';
import { migratedDriver, sharesOnlyBlockDevices } from '../../knowledge/storage-drivers.js';
import { NO_PROVISIONER } from '../../kube/storage-drivers.js';
import type { PodSpec } from '../../kube/types.js';
import { listed } from '../../util/phrases.js';
import { similarName } from '../../util/similar-names.js';
import type { ChangeContext } from '../context.js';
import type { Observation } from '../observation.js';
import type { OpenBinding } from './binding.js';
import { describeClaim, type PodClaim } from './pod-claims.js';
import { hasNothingToBind } from './static-volumes.js';

type Reason = Pick<Observation, 'message' | 'fix' | 'curable' | 'doubts'>;

const RELEASE_FIX = "remove the volume's spec.claimRef, which makes it Available again";
const ALPHA_CLASS_ANNOTATION = 'volume.alpha.kubernetes.io/storage-class';

/** Why the claim will never be bound. Undefined if it can be bound. */
export function whyUnbound({ view, declared }: ChangeContext, claim: PodClaim, spec: PodSpec): Reason | undefined {
  const { binding } = claim;
  const named = describeClaim(claim);
  if (binding.state === 'refused') {
    const fix = binding.why.includes('Released')
      ? RELEASE_FIX
      : 'make the claim match the volume, or remove volumeName';
    return { message: `${named} asks for volume ${binding.volumeName}, which ${binding.why}`, fix };
  }
  if (binding.state !== 'open') return undefined;
  if (hasNothingToBind(claim)) return whyNoVolume(view, claim, binding);
  if (
    binding.waitsForFirstConsumer &&
    spec.nodeName &&
    claim.isMounted &&
    !claim.annotations['volume.kubernetes.io/selected-node']
  ) {
    return {
      message: `class ${binding.className} binds ${named} when the scheduler picks a node, and nodeName skips the scheduler`,
      fix: `replace nodeName with the nodeSelector kubernetes.io/hostname: ${spec.nodeName}`,
      curable: false,
    };
  }
  if (binding.candidates.length === 0 && claim.spec.selector) {
    const message = `no free volume matches the selector of ${named}, and most provisioners refuse a claim that has one`;
    const doubts = [
      { code: 'unseen-config', text: "the class's provisioner may be one that accepts a selector" },
    ] as const;
    return { doubts, message, fix: 'remove the selector, or add a PersistentVolume that it matches' };
  }
  const provisioner = binding.storageClass?.provisioner ?? '';
  const isSharedFileSystem = claim.spec.accessModes?.includes('ReadWriteMany') && claim.spec.volumeMode !== 'Block';
  if (binding.candidates.length === 0 && isSharedFileSystem && sharesOnlyBlockDevices(declared, provisioner)) {
    return {
      doubts: [{ code: 'unseen-config', text: 'a newer version of the driver may support it' }],
      message: `${named} asks for ReadWriteMany, and ${provisioner} cannot share a file system between nodes`,
      fix: 'use ReadWriteOnce, or a class of a shared file system',
    };
  }
  if (
    binding.candidates.length === 0 &&
    provisioner.startsWith('kubernetes.io/') &&
    !migratedDriver(declared, provisioner)
  ) {
    const message = `class ${binding.className} of ${named} uses ${provisioner}, which current Kubernetes no longer has`;
    const doubts = [
      {
        code: 'version',
        text: 'an older Kubernetes, or an external provisioner, may still support that provisioner name',
      },
    ] as const;
    return { doubts, message, fix: 'use a class with a CSI driver' };
  }
  return undefined;
}

function whyNoVolume(view: ClusterView, claim: PodClaim, { className, storageClass }: OpenBinding): Reason {
  const named = describeClaim(claim);
  const reserved = view.index(reservedVolumes).get(`${claim.namespace}/${claim.name}`) ?? [];
  const released = [...reserved].find(({ phase }) => phase === 'Released');
  if (released) {
    return {
      message: `no volume is free for ${named}: ${released.name} is Released, and its claimRef still names the deleted claim`,
      fix: RELEASE_FIX,
    };
  }
  if (storageClass?.provisioner === NO_PROVISIONER || className === '') {
    const source = className
      ? `class ${className} does not provision volumes`
      : 'an empty storageClassName turns provisioning off';
    const fix = 'add a PersistentVolume of that class, size and access modes, or use a class with a provisioner';
    return { message: `no free volume matches ${named}, and ${source}`, fix };
  }
  const classes = view
    .list('StorageClass')
    .map(({ name }) => name)
    .sort();
  const choose =
    classes.length > 0
      ? `set storageClassName to ${classes.length > 1 ? 'one of ' : ''}${listed(classes)}`
      : 'install a StorageClass';
  if (className === undefined) {
    const alpha = ALPHA_CLASS_ANNOTATION in claim.annotations ? ` (${ALPHA_CLASS_ANNOTATION} is ignored)` : '';
    return {
      message: `${named} names no class${alpha}, there is no default class, and no free volume matches`,
      fix: `${choose}, or mark a class as the default`,
    };
  }
  const similar = similarName(className, classes);
  return {
    message: `${named} names the StorageClass ${className}, which does not exist, and no free volume has that class`,
    fix: similar ? `did you mean ${similar}?` : choose,
  };
}
