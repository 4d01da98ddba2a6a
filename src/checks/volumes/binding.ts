// Models how a PersistentVolumeClaim binds to a volume: pkg/controller/volume/persistentvolume/pv_controller.go and
// pkg/volume/util/storageclass.go in kubernetes/kubernetes.

import {
  BETA_CLASS_ANNOTATION,
  type StorageClassFact,
  storageClassOfVolume,
  type VolumeFact,
} from '../../cluster/facts/storage.js';
import type { Gap } from '../../cluster/gap.js';
import { gapOf } from '../../cluster/gap.js';
import { freeVolumes, reservedVolumes } from '../../cluster/indexes/storage.js';
import type { ClusterView } from '../../cluster/view.js';
import { thousandths } from '../../kube/quantity.js';
import { selects } from '../../kube/selectors.js';
import { NO_PROVISIONER } from '../../kube/storage-drivers.js';
import type { ClaimSpec, Labels } from '../../kube/types.js';

/** A claim that exists, or one that will be created from a template. */
export interface ClaimRequest {
  namespace: string;
  name: string;
  uid?: string;
  annotations: Labels;
  spec: ClaimSpec;
  phase?: string;
}

/** An unbound claim, with the StorageClass and the volumes that could satisfy it. */
export interface OpenBinding {
  state: 'open';
  /** Undefined if the claim names no StorageClass and the cluster has no default one. */
  className?: string;
  storageClass?: StorageClassFact;
  canProvision: boolean;
  /** The claim binds only after the scheduler has picked a node. */
  waitsForFirstConsumer: boolean;
  /** Existing volumes that match, smallest first. */
  candidates: readonly VolumeFact[];
}

export type Binding =
  | { state: 'unknown'; gap: Gap }
  | { state: 'missing' }
  | { state: 'deleting' }
  | { state: 'bound'; volume: VolumeFact }
  /** The claim's `volumeName` names a volume that it cannot bind to. */
  | { state: 'refused'; volumeName: string; why: string }
  | OpenBinding;

/** Predicts how the PersistentVolume controller and the scheduler would bind the claim. */
export function predictBinding(view: ClusterView, claim: ClaimRequest): Binding {
  const { volumeName } = claim.spec;
  if (volumeName) return namedBinding(view, claim, volumeName);
  const reserved = [...(view.index(reservedVolumes).get(`${claim.namespace}/${claim.name}`) ?? [])];
  const preBound = reserved.find((volume) => isReservedFor(volume, claim) && !specMismatch(volume, claim.spec));
  if (preBound) return { state: 'bound', volume: preBound };

  const stated = statedClass(claim);
  const className = stated ?? defaultClass(view)?.name;
  const lookup = className ? view.get('StorageClass', '', className) : undefined;
  const storageClass = lookup?.state === 'present' ? lookup.fact : undefined;
  const canProvision = storageClass !== undefined && storageClass.provisioner !== NO_PROVISIONER;
  const classGap =
    storageClass || className === '' ? undefined : lookup?.state === 'unknown' ? lookup.gap : view.gap('StorageClass');
  const gap = classGap ?? (canProvision ? undefined : view.gap('PersistentVolume'));
  if (gap) return { state: 'unknown', gap };
  const candidates = [...(view.index(freeVolumes).get(className ?? '') ?? [])]
    .filter((volume) => isAvailable(volume) && !specMismatch(volume, claim.spec))
    .filter((volume) => !claim.spec.selector || selects(claim.spec.selector, volume.labels))
    .sort(bySize);
  return {
    state: 'open',
    className,
    storageClass,
    canProvision,
    waitsForFirstConsumer: storageClass?.waitsForConsumer ?? false,
    candidates,
  };
}

/** An empty class name means "no class". Only a claim without the field gets the default class. */
export function statedClass({ annotations, spec }: Pick<ClaimRequest, 'annotations' | 'spec'>): string | undefined {
  return annotations[BETA_CLASS_ANNOTATION] ?? spec.storageClassName;
}

/** If several classes are marked as the default, the newest wins. A class that is not yet created counts as newest. */
export function defaultClass(view: ClusterView): StorageClassFact | undefined {
  const isDefault = ({ annotations }: StorageClassFact): boolean =>
    annotations['storageclass.kubernetes.io/is-default-class'] === 'true' ||
    annotations['storageclass.beta.kubernetes.io/is-default-class'] === 'true';
  const created = ({ createdAt }: StorageClassFact): string => createdAt ?? '9999';
  const defaults = view.list('StorageClass').filter(isDefault);
  return defaults.sort((a, b) => created(b).localeCompare(created(a)) || a.name.localeCompare(b.name))[0];
}

function namedBinding(view: ClusterView, claim: ClaimRequest, volumeName: string): Binding {
  const lookup = view.get('PersistentVolume', '', volumeName);
  if (lookup.state === 'unknown') return lookup;
  if (lookup.state === 'absent' && claim.phase === 'Bound' && !view.coverage.hasSeen('PersistentVolume')) {
    return {
      state: 'unknown',
      gap: gapOf('not-in-view', `claim ${claim.name} is bound, and the cluster view has no PersistentVolume`),
    };
  }
  if (lookup.state === 'absent') return { state: 'refused', volumeName, why: 'does not exist' };
  const volume = lookup.fact;
  const isAlreadyBound = claim.phase === 'Bound' || claim.annotations['pv.kubernetes.io/bind-completed'] !== undefined;
  const why = isAlreadyBound || isReservedFor(volume, claim) ? undefined : whyCannotBind(view, volume, claim);
  return why ? { state: 'refused', volumeName, why } : { state: 'bound', volume };
}

function whyCannotBind(view: ClusterView, volume: VolumeFact, claim: ClaimRequest): string | undefined {
  const { claimRef } = volume;
  if (claimRef?.name) {
    const hasSameName = claimRef.name === claim.name && claimRef.namespace === claim.namespace;
    return hasSameName || volume.phase === 'Released'
      ? 'is Released, and its claimRef still names a deleted claim'
      : 'belongs to another claim';
  }
  // Admission gives the default class even to a claim that names its volume.
  const className = statedClass(claim) ?? (claim.uid ? '' : (defaultClass(view)?.name ?? ''));
  const isDefaultUnknown = statedClass(claim) === undefined && !claim.uid && view.gap('StorageClass') !== undefined;
  if (className !== storageClassOfVolume(volume) && !isDefaultUnknown) {
    return `has the class "${storageClassOfVolume(volume)}", and the claim gets "${className}"`;
  }
  return specMismatch(volume, claim.spec);
}

function isReservedFor({ claimRef, phase }: VolumeFact, { namespace, name, uid }: ClaimRequest): boolean {
  if (claimRef?.name !== name || (claimRef.namespace ?? namespace) !== namespace) return false;
  return !claimRef.uid || claimRef.uid === uid || (uid === undefined && phase === 'Bound');
}

function isAvailable({ deleting, phase }: VolumeFact): boolean {
  return !deleting && phase !== 'Released' && phase !== 'Failed';
}

function specMismatch(volume: VolumeFact, spec: ClaimSpec): string | undefined {
  if (thousandths(volume.capacity) < thousandths(spec.resources?.requests?.storage))
    return `is too small (${volume.capacity})`;
  if ((volume.volumeMode ?? 'Filesystem') !== (spec.volumeMode ?? 'Filesystem')) return 'has a different volumeMode';
  if ((volume.volumeAttributesClassName ?? '') !== (spec.volumeAttributesClassName ?? ''))
    return 'has a different volumeAttributesClassName';
  const lacking = spec.accessModes?.find((mode) => !volume.accessModes.includes(mode));
  return lacking && `lacks the access mode ${lacking}`;
}

function bySize(a: VolumeFact, b: VolumeFact): number {
  return Number(thousandths(a.capacity) - thousandths(b.capacity)) || a.name.localeCompare(b.name);
}
