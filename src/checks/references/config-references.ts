// Models which Secrets and ConfigMaps the kubelet needs to start a pod: pkg/kubelet/kubelet_pods.go for env, and
// pkg/volume/{configmap,secret,projected} for volumes, in kubernetes/kubernetes.

import type { ConfigKind } from '../../cluster/facts/access.js';
import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { mountedVolumeNames } from '../../kube/containers.js';
import type { Container, KeySource, NamedReference, Volume } from '../../kube/types.js';
import type { Subject } from '../subject.js';

/** A Secret or ConfigMap without which a container cannot start. */
export interface ConfigReference {
  kind: ConfigKind;
  name: string;
  /** The field that names it, relative to the pod spec. */
  path: string;
  keys: readonly { key: string; path: string }[];
  /** The container whose environment needs it. Absent for a volume, which every container waits for. */
  container?: Container;
}

const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'] as const;
const NO_KEYS: ConfigReference['keys'] = [];

/** Lists volumes first, then each container's environment. The kubelet resolves them in this order. */
export function findConfigReferences(spec: PodSpecFact): ConfigReference[] {
  const references: ConfigReference[] = [];
  let mounted: Set<string> | undefined;
  spec.volumes?.forEach((volume, index) => {
    if (volume.emptyDir || volume.persistentVolumeClaim || volume.hostPath) return;
    mounted ??= mountedVolumeNames(spec);
    if (mounted.has(volume.name)) addVolumeReferences(references, volume, `volumes[${index}]`);
  });
  for (const list of CONTAINER_LISTS) {
    spec[list]?.forEach((container, index) => {
      if (container.env || container.envFrom) addEnvironmentReferences(references, container, `${list}[${index}]`);
    });
  }
  return references;
}

function isRequired<R extends NamedReference>(reference: R | undefined): reference is R & { name: string } {
  return !!reference?.name && !reference.optional;
}

function addVolumeReferences(references: ConfigReference[], volume: Volume, at: string): void {
  const { secret, configMap, projected, csi, azureFile, iscsi } = volume;
  const add = (kind: ConfigKind, source: KeySource | undefined, path: string, nameField = 'name'): void => {
    if (!isRequired(source)) return;
    const keys = source.items?.map(({ key }, index) => ({ key, path: `${at}.${path}.items[${index}].key` }));
    references.push({ kind, name: source.name, path: `${at}.${path}.${nameField}`, keys: keys ?? NO_KEYS });
  };
  add('Secret', secret && { ...secret, name: secret.secretName }, 'secret', 'secretName');
  add('ConfigMap', configMap, 'configMap');
  add('Secret', csi?.nodePublishSecretRef, 'csi.nodePublishSecretRef');
  add('Secret', azureFile && { name: azureFile.secretName }, 'azureFile', 'secretName');
  for (const type of ['cephfs', 'rbd', 'flexVolume'] as const)
    add('Secret', volume[type]?.secretRef, `${type}.secretRef`);
  if (iscsi?.chapAuthDiscovery || iscsi?.chapAuthSession) add('Secret', iscsi.secretRef, 'iscsi.secretRef');
  projected?.sources?.forEach((source, index) => {
    add('Secret', source.secret, `projected.sources[${index}].secret`);
    add('ConfigMap', source.configMap, `projected.sources[${index}].configMap`);
  });
}

function addEnvironmentReferences(references: ConfigReference[], container: Container, at: string): void {
  const add = (kind: ConfigKind, reference: (NamedReference & { key?: string }) | undefined, path: string): void => {
    if (!isRequired(reference)) return;
    const keys = reference.key ? [{ key: reference.key, path: `${at}.${path}.key` }] : NO_KEYS;
    references.push({ kind, name: reference.name, path: `${at}.${path}.name`, keys, container });
  };
  container.envFrom?.forEach(({ secretRef, configMapRef }, index) => {
    if (secretRef) add('Secret', secretRef, `envFrom[${index}].secretRef`);
    if (configMapRef) add('ConfigMap', configMapRef, `envFrom[${index}].configMapRef`);
  });
  container.env?.forEach(({ valueFrom }, index) => {
    if (valueFrom?.secretKeyRef) add('Secret', valueFrom.secretKeyRef, `env[${index}].valueFrom.secretKeyRef`);
    if (valueFrom?.configMapKeyRef) {
      add('ConfigMap', valueFrom.configMapKeyRef, `env[${index}].valueFrom.configMapKeyRef`);
    }
  });
}

/** Keeps only the first reference to each object. */
export function distinctReferences(references: readonly ConfigReference[]): readonly ConfigReference[] {
  if (references.length < 2) return references;
  const first = new Map<string, ConfigReference>();
  for (const reference of references)
    if (!first.has(`${reference.kind}/${reference.name}`)) first.set(`${reference.kind}/${reference.name}`, reference);
  return [...first.values()];
}

/** `container app reads` or `a volume mounts`, to go before the object's name. */
export function describeUse({ container }: ConfigReference): string {
  return container ? `container ${container.name} reads` : 'a volume mounts';
}

// Caches the last result, because four checks ask about the same pod one after another.
let latest: { spec: object; references: readonly ConfigReference[] } | undefined;

export function subjectConfigReferences({ pod: { spec } }: Subject): readonly ConfigReference[] {
  if (latest?.spec !== spec) latest = { spec, references: findConfigReferences(spec) };
  return latest.references;
}
