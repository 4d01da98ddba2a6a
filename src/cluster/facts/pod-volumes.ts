// The part of a pod's volumes and mounts that facts keep.

import { NAMING_ATTRIBUTES } from '../../knowledge/references.js';
import type { ProjectedSource, Volume, VolumeMount } from '../../kube/types.js';
import { fieldsOf } from '../../util/json.js';
import { keptAnnotations } from './annotations.js';

export const TOKEN_VOLUME = 'kube-api-access';

const KEPT_WHOLE = new Set([
  'secret',
  'configMap',
  'persistentVolumeClaim',
  'image',
  'hostPath',
  'awsElasticBlockStore',
  'gcePersistentDisk',
  'iscsi',
  'rbd',
]);

// Each pod's token volume has a random name, which would keep siblings from sharing one spec.
function stableVolumeName(name: string): string {
  return name.startsWith('kube-api-access-') ? TOKEN_VOLUME : name;
}

/** Paths are kept only for the few pods that have a mount inside another. */
export function projectMount(mount: VolumeMount, keepsPaths: boolean): VolumeMount {
  const name = stableVolumeName(mount.name);
  if (!keepsPaths) return { name };
  const { mountPath, subPath, subPathExpr, readOnly } = mount;
  return { name, mountPath, subPath, subPathExpr, readOnly };
}

// Other sources keep only their type and the name of their Secret, because driver options can hold credentials.
function projectSource(source: unknown): object {
  const { secretRef, secretName } = fieldsOf(source);
  return secretRef || secretName ? { secretRef, secretName } : {};
}

export function projectVolume(volume: Volume, keepsPaths: boolean): Volume {
  const kept: Volume = { name: stableVolumeName(volume.name ?? '') };
  for (const source in volume) {
    if (source === 'name' || !volume[source]) continue;
    kept[source] = KEPT_WHOLE.has(source) ? volume[source] : projectSource(volume[source]);
  }
  const { projected, downwardAPI, csi, ephemeral } = volume;
  if (projected) kept.projected = { sources: projected.sources?.map((one) => projectedSource(one, keepsPaths)) };
  if (downwardAPI && keepsPaths) kept.downwardAPI = withOnlyPaths(downwardAPI);
  if (csi) {
    const names = Object.entries(csi.volumeAttributes ?? {}).filter(([key]) => NAMING_ATTRIBUTES.includes(key));
    kept.csi = {
      driver: csi.driver,
      nodePublishSecretRef: csi.nodePublishSecretRef,
      volumeAttributes: names.length > 0 ? Object.fromEntries(names) : undefined,
    };
  }
  if (ephemeral) {
    const { metadata, spec } = ephemeral.volumeClaimTemplate ?? {};
    kept.ephemeral = {
      volumeClaimTemplate: { metadata: { annotations: keptAnnotations(metadata?.annotations) }, spec },
    };
  }
  return kept;
}

function withOnlyPaths({ items }: NonNullable<Volume['downwardAPI']>): Volume['downwardAPI'] {
  return { items: items?.map(({ path }) => ({ path })) };
}

function projectedSource(source: ProjectedSource, keepsPaths: boolean): ProjectedSource {
  const { secret, configMap, clusterTrustBundle, podCertificate, serviceAccountToken, downwardAPI } = source;
  if (clusterTrustBundle) return { clusterTrustBundle };
  if (podCertificate) return { podCertificate: { signerName: podCertificate.signerName } };
  if (keepsPaths && serviceAccountToken) return { serviceAccountToken: { path: serviceAccountToken.path } };
  if (keepsPaths && downwardAPI) return { downwardAPI: withOnlyPaths(downwardAPI) };
  return { secret, configMap };
}
