import type { ClaimSpec, KubeObject, NodeSelector, Quantity, ResourceList } from '../../kube/types.js';
import { extend } from '../../util/extend.js';
import type { FactMeta } from './meta.js';

export interface ClaimFact extends FactMeta<'PersistentVolumeClaim'> {
  spec: ClaimSpec;
  phase?: string;
}

export interface VolumeFact extends FactMeta<'PersistentVolume'> {
  storageClassName?: string;
  volumeAttributesClassName?: string;
  capacity?: Quantity;
  accessModes: readonly string[];
  volumeMode?: string;
  claimRef?: { namespace?: string; name?: string; uid?: string };
  nodeAffinity?: NodeSelector;
  /** The field that holds its source, such as `csi`, `nfs` or `awsElasticBlockStore`. */
  source?: string;
  csiDriver?: string;
  phase?: string;
}

export interface StorageClassFact extends FactMeta<'StorageClass'> {
  provisioner: string;
  waitsForConsumer: boolean;
  allowedTopologies?: NodeSelector;
}

export interface CsiDriverFact extends FactMeta<'CSIDriver'> {
  attachRequired: boolean;
}

export interface CsiNodeFact extends FactMeta<'CSINode'> {
  drivers: readonly { name: string; attachLimit?: number; topologyKeys?: readonly string[] }[];
}

export function projectClaim(meta: FactMeta<'PersistentVolumeClaim'>, raw: KubeObject): ClaimFact {
  const { spec = {}, status } = raw as { spec?: ClaimSpec; status?: { phase?: string } };
  return extend(meta, { spec, phase: status?.phase });
}

interface RawVolume {
  spec?: Pick<VolumeFact, 'storageClassName' | 'volumeAttributesClassName' | 'volumeMode' | 'claimRef'> & {
    capacity?: ResourceList;
    accessModes?: string[];
    nodeAffinity?: { required?: NodeSelector };
    csi?: { driver?: string };
  };
  status?: { phase?: string };
}

const NOT_SOURCES = new Set(['capacity', 'accessModes', 'claimRef', 'nodeAffinity', 'mountOptions']);

export function projectPersistentVolume(meta: FactMeta<'PersistentVolume'>, raw: KubeObject): VolumeFact {
  const { spec = {}, status } = raw as RawVolume;
  const { claimRef } = spec;
  return extend(meta, {
    storageClassName: spec.storageClassName,
    volumeAttributesClassName: spec.volumeAttributesClassName,
    capacity: spec.capacity?.storage,
    accessModes: spec.accessModes ?? [],
    volumeMode: spec.volumeMode,
    claimRef: claimRef && { namespace: claimRef.namespace, name: claimRef.name, uid: claimRef.uid },
    nodeAffinity: spec.nodeAffinity?.required,
    source: Object.entries(spec).find(([field, value]) => typeof value === 'object' && !NOT_SOURCES.has(field))?.[0],
    csiDriver: spec.csi?.driver,
    phase: status?.phase,
  });
}

interface RawStorageClass {
  provisioner?: string;
  volumeBindingMode?: string;
  allowedTopologies?: { matchLabelExpressions?: { key: string; values?: string[] }[] }[];
}

export function projectStorageClass(meta: FactMeta<'StorageClass'>, raw: KubeObject): StorageClassFact {
  const { provisioner = '', volumeBindingMode, allowedTopologies } = raw as RawStorageClass;
  const terms = allowedTopologies?.map(({ matchLabelExpressions }) => ({
    matchExpressions: matchLabelExpressions?.map(({ key, values }) => ({ key, operator: 'In', values })),
  }));
  return extend(meta, {
    provisioner,
    waitsForConsumer: volumeBindingMode === 'WaitForFirstConsumer',
    allowedTopologies: terms?.length ? { nodeSelectorTerms: terms } : undefined,
  });
}

export function projectCsiDriver(meta: FactMeta<'CSIDriver'>, raw: KubeObject): CsiDriverFact {
  const { spec } = raw as { spec?: { attachRequired?: boolean } };
  return extend(meta, { attachRequired: spec?.attachRequired ?? true });
}

interface RawCsiNode {
  spec?: { drivers?: { name: string; allocatable?: { count?: number }; topologyKeys?: string[] }[] };
}

export function projectCsiNode(meta: FactMeta<'CSINode'>, raw: KubeObject): CsiNodeFact {
  const drivers = ((raw as RawCsiNode).spec?.drivers ?? []).map(({ name, allocatable, topologyKeys }) => ({
    name,
    attachLimit: allocatable?.count,
    topologyKeys: topologyKeys ?? undefined,
  }));
  return extend(meta, { drivers });
}

/** Still honoured, and over `storageClassName`. */
export const BETA_CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

export function storageClassOfVolume({ annotations, storageClassName }: VolumeFact): string {
  return annotations[BETA_CLASS_ANNOTATION] ?? storageClassName ?? '';
}
