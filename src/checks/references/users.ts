import { refKey } from '../../cluster/facts/meta.js';
import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import {
  ownTemplate,
  POD_AND_WORKLOAD_KINDS,
  type PodOrWorkload,
  withoutReplacedVolumes,
} from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import type { ProductKind } from '../../knowledge/producers.js';
import { mountedVolumeNames } from '../../kube/containers.js';
import { findConfigReferences } from './config-references.js';

/** The kind that the CSI volume attribute `secretProviderClass` names. */
export const SECRET_PROVIDER_CLASS = 'SecretProviderClass.secrets-store.csi.x-k8s.io';

/** The workload's pod spec, without the volumes that a StatefulSet's `volumeClaimTemplates` replace. */
export function effectiveSpec(workload: PodOrWorkload): PodSpecFact {
  return withoutReplacedVolumes(ownTemplate(workload)?.spec ?? { containers: [] }, workload);
}

export function accountOf(spec: PodSpecFact): string {
  return spec.serviceAccountName || 'default';
}

function usedObjects(workload: PodOrWorkload): string[] {
  if (!ownTemplate(workload)) return [];
  const spec = effectiveSpec(workload);
  const used: { kind: string; name: string }[] = [
    { kind: 'ServiceAccount', name: accountOf(spec) },
    ...findConfigReferences(spec),
  ];
  for (const volume of spec.volumes ?? []) {
    const name = volume.csi?.volumeAttributes?.secretProviderClass;
    if (name && mountedVolumeNames(spec).has(volume.name)) used.push({ kind: SECRET_PROVIDER_CLASS, name });
  }
  return used.map(({ kind, name }) => refKey({ kind, namespace: workload.namespace, name }));
}

const byUsedObject = groupedIndex(POD_AND_WORKLOAD_KINDS, usedObjects);

/** The workloads and stand-alone Pods that cannot start without the object, in no particular order. */
export function findUsers(
  view: ClusterView,
  kind: ProductKind | typeof SECRET_PROVIDER_CLASS,
  namespace: string,
  name: string,
): PodOrWorkload[] {
  return [...(view.index(byUsedObject).get(refKey({ kind, namespace, name })) ?? [])];
}
