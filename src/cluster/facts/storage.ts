import { claimSpec, labelSelector, nodeSelector, phase } from '../../kube/schema/common.js';
import {
  boolean,
  each,
  integer,
  list,
  object,
  quantities,
  quantity,
  string,
  stringMap,
  strings,
} from '../../kube/schema/schema.js';
import type { ClaimSpec, KubeObject, LabelSelector, NodeSelector, Quantity, ResourceList } from '../../kube/types.js';
import { shortHash } from '../../util/hash.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { clusterWide, factSchema, namespaced } from '../kind-descriptor.js';
import { type FactMeta, withMeta } from './meta.js';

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
  /** A digest of the CSI volume's handle. The handle itself can hold an address or an account. */
  csiHandle?: string;
  phase?: string;
}

export interface StorageClassFact extends FactMeta<'StorageClass'> {
  provisioner: string;
  waitsForConsumer: boolean;
  allowedTopologies?: NodeSelector;
}

export interface CsiDriverFact extends FactMeta<'CSIDriver'> {
  attachRequired: boolean;
  /** The scheduler looks at the driver's CSIStorageCapacity objects. */
  storageCapacity?: boolean;
}

export interface StorageCapacityFact extends FactMeta<'CSIStorageCapacity'> {
  storageClassName: string;
  nodeTopology?: LabelSelector;
  /** `maximumVolumeSize` if it is set, and otherwise `capacity`. */
  largestVolume?: Quantity;
}

export interface CsiNodeFact extends FactMeta<'CSINode'> {
  drivers: readonly { name: string; attachLimit?: number; topologyKeys?: readonly string[] }[];
}

function projectClaim(meta: FactMeta<'PersistentVolumeClaim'>, raw: KubeObject): ClaimFact {
  const { spec = {}, status } = raw as { spec?: ClaimSpec; status?: { phase?: string } };
  return withMeta(meta, { spec, phase: status?.phase });
}

interface RawVolume {
  spec?: Pick<VolumeFact, 'storageClassName' | 'volumeAttributesClassName' | 'volumeMode' | 'claimRef'> & {
    capacity?: ResourceList;
    accessModes?: string[];
    nodeAffinity?: { required?: NodeSelector };
    csi?: { driver?: string; volumeHandle?: string };
  };
  status?: { phase?: string };
}

const NOT_SOURCES = new Set(['capacity', 'accessModes', 'claimRef', 'nodeAffinity', 'mountOptions']);

function projectPersistentVolume(meta: FactMeta<'PersistentVolume'>, raw: KubeObject): VolumeFact {
  const { spec = {}, status } = raw as RawVolume;
  const { claimRef } = spec;
  return withMeta(meta, {
    storageClassName: spec.storageClassName,
    volumeAttributesClassName: spec.volumeAttributesClassName,
    capacity: spec.capacity?.storage,
    accessModes: spec.accessModes ?? [],
    volumeMode: spec.volumeMode,
    claimRef: claimRef && { namespace: claimRef.namespace, name: claimRef.name, uid: claimRef.uid },
    nodeAffinity: spec.nodeAffinity?.required,
    source: Object.entries(spec).find(([field, value]) => typeof value === 'object' && !NOT_SOURCES.has(field))?.[0],
    csiDriver: spec.csi?.driver,
    csiHandle: spec.csi?.volumeHandle && shortHash(spec.csi.volumeHandle),
    phase: status?.phase,
  });
}

interface RawStorageClass {
  provisioner?: string;
  volumeBindingMode?: string;
  allowedTopologies?: { matchLabelExpressions?: { key: string; values?: string[] }[] }[];
}

function projectStorageClass(meta: FactMeta<'StorageClass'>, raw: KubeObject): StorageClassFact {
  const { provisioner = '', volumeBindingMode, allowedTopologies } = raw as RawStorageClass;
  const terms = allowedTopologies?.map(({ matchLabelExpressions }) => ({
    matchExpressions: matchLabelExpressions?.map(({ key, values }) => ({ key, operator: 'In', values })),
  }));
  return withMeta(meta, {
    provisioner,
    waitsForConsumer: volumeBindingMode === 'WaitForFirstConsumer',
    allowedTopologies: terms?.length ? { nodeSelectorTerms: terms } : undefined,
  });
}

function projectCsiDriver(meta: FactMeta<'CSIDriver'>, raw: KubeObject): CsiDriverFact {
  const { spec } = raw as { spec?: { attachRequired?: boolean; storageCapacity?: boolean } };
  return withMeta(meta, { attachRequired: spec?.attachRequired ?? true, storageCapacity: spec?.storageCapacity });
}

interface RawCsiNode {
  spec?: { drivers?: { name: string; allocatable?: { count?: number }; topologyKeys?: string[] }[] };
}

function projectCsiNode(meta: FactMeta<'CSINode'>, raw: KubeObject): CsiNodeFact {
  const drivers = ((raw as RawCsiNode).spec?.drivers ?? []).map(({ name, allocatable, topologyKeys }) => ({
    name,
    attachLimit: allocatable?.count,
    topologyKeys: topologyKeys ?? undefined,
  }));
  return withMeta(meta, { drivers });
}

/** Kubernetes still honours this annotation, and it takes precedence over `storageClassName`. */
export const BETA_CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

export function storageClassOfVolume({ annotations, storageClassName }: VolumeFact): string {
  return annotations[BETA_CLASS_ANNOTATION] ?? storageClassName ?? '';
}

export const CLAIM_KIND: KindDescriptor<ClaimFact> = {
  ...namespaced('v1', 'persistentvolumeclaims'),
  project: projectClaim,
  objectFields: { spec: claimSpec, status: phase },
  factSchema: factSchema({ phase: string }, { spec: claimSpec }),
};

export const VOLUME_KIND: KindDescriptor<VolumeFact> = {
  ...clusterWide('v1', 'persistentvolumes'),
  project: projectPersistentVolume,
  objectFields: {
    spec: object({
      ...each('storageClassName volumeAttributesClassName volumeMode', string),
      capacity: quantities,
      accessModes: strings,
      claimRef: object(each('namespace name uid', string)),
      nodeAffinity: object({ required: nodeSelector }),
      csi: object(each('driver volumeHandle', string)),
    }),
    status: phase,
  },
  factSchema: factSchema(
    { capacity: quantity, nodeAffinity: nodeSelector, claimRef: object(each('namespace name uid', string)) },
    { accessModes: strings },
  ),
};

export const STORAGE_CLASS_KIND: KindDescriptor<StorageClassFact> = {
  ...clusterWide('storage.k8s.io/v1', 'storageclasses'),
  project: projectStorageClass,
  objectFields: {
    ...each('provisioner volumeBindingMode', string),
    parameters: stringMap,
    allowedTopologies: list(object({ matchLabelExpressions: list(object({ values: strings }, { key: string })) })),
  },
  factSchema: factSchema({ allowedTopologies: nodeSelector }, { provisioner: string, waitsForConsumer: boolean }),
};

export const CSI_DRIVER_KIND: KindDescriptor<CsiDriverFact> = {
  ...clusterWide('storage.k8s.io/v1', 'csidrivers'),
  project: projectCsiDriver,
  objectFields: { spec: object({ attachRequired: boolean, storageCapacity: boolean, volumeLifecycleModes: strings }) },
  factSchema: factSchema({}, { attachRequired: boolean }),
};

export const CSI_NODE_KIND: KindDescriptor<CsiNodeFact> = {
  ...clusterWide('storage.k8s.io/v1', 'csinodes'),
  project: projectCsiNode,
  objectFields: {
    spec: object({
      drivers: list(object({ allocatable: object({ count: integer }), topologyKeys: strings }, { name: string })),
    }),
  },
  factSchema: factSchema(
    {},
    { drivers: list(object({ attachLimit: integer, topologyKeys: strings }, { name: string })) },
  ),
};

export const STORAGE_CAPACITY_KIND: KindDescriptor<StorageCapacityFact> = {
  ...namespaced('storage.k8s.io/v1', 'csistoragecapacities'),
  project: (meta, raw) =>
    withMeta(meta, {
      storageClassName: String(raw.storageClassName ?? ''),
      nodeTopology: raw.nodeTopology as LabelSelector | undefined,
      largestVolume: (raw.maximumVolumeSize ?? raw.capacity) as Quantity | undefined,
    }),
  objectFields: {
    storageClassName: string,
    nodeTopology: labelSelector,
    ...each('capacity maximumVolumeSize', quantity),
  },
  factSchema: factSchema({ nodeTopology: labelSelector, largestVolume: quantity }, { storageClassName: string }),
};
