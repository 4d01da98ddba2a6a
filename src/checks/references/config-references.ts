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

/** Volumes first, then each container's environment: the order in which the kubelet meets them. */
export function configReferencesOf(spec: PodSpecFact): ConfigReference[] {
  const needs: ConfigReference[] = [];
  let mounted: Set<string> | undefined;
  spec.volumes?.forEach((volume, index) => {
    if (!volume.secret && !volume.configMap && !volume.projected && !volume.csi) return;
    mounted ??= mountedVolumeNames(spec);
    if (mounted.has(volume.name)) addVolumeReferences(needs, volume, `volumes[${index}]`);
  });
  for (const list of CONTAINER_LISTS) {
    spec[list]?.forEach((container, index) => {
      if (container.env || container.envFrom) addEnvironmentReferences(needs, container, `${list}[${index}]`);
    });
  }
  return needs;
}

function isRequired<R extends NamedReference>(reference: R | undefined): reference is R & { name: string } {
  return !!reference?.name && !reference.optional;
}

function addVolumeReferences(
  needs: ConfigReference[],
  { secret, configMap, projected, csi }: Volume,
  at: string,
): void {
  const add = (kind: ConfigKind, source: KeySource | undefined, path: string, nameField = 'name'): void => {
    if (!isRequired(source)) return;
    const keys = source.items?.map(({ key }, index) => ({ key, path: `${at}.${path}.items[${index}].key` }));
    needs.push({ kind, name: source.name, path: `${at}.${path}.${nameField}`, keys: keys ?? NO_KEYS });
  };
  add('Secret', secret && { ...secret, name: secret.secretName }, 'secret', 'secretName');
  add('ConfigMap', configMap, 'configMap');
  add('Secret', csi?.nodePublishSecretRef, 'csi.nodePublishSecretRef');
  projected?.sources?.forEach((source, index) => {
    add('Secret', source.secret, `projected.sources[${index}].secret`);
    add('ConfigMap', source.configMap, `projected.sources[${index}].configMap`);
  });
}

function addEnvironmentReferences(needs: ConfigReference[], container: Container, at: string): void {
  const add = (kind: ConfigKind, reference: (NamedReference & { key?: string }) | undefined, path: string): void => {
    if (!isRequired(reference)) return;
    const keys = reference.key ? [{ key: reference.key, path: `${at}.${path}.key` }] : NO_KEYS;
    needs.push({ kind, name: reference.name, path: `${at}.${path}.name`, keys, container });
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

/** The first need of each object. */
export function distinctReferences(needs: readonly ConfigReference[]): readonly ConfigReference[] {
  if (needs.length < 2) return needs;
  const first = new Map<string, ConfigReference>();
  for (const need of needs) if (!first.has(`${need.kind}/${need.name}`)) first.set(`${need.kind}/${need.name}`, need);
  return [...first.values()];
}

/** `container app reads` or `a volume mounts`, to go before the object's name. */
export function describeUse({ container }: ConfigReference): string {
  return container ? `container ${container.name} reads` : 'a volume mounts';
}

// Four checks ask in a row.
let latest: { spec: object; needs: readonly ConfigReference[] } | undefined;

export function configReferencesOfSubject({ pod: { spec } }: Subject): readonly ConfigReference[] {
  if (latest?.spec !== spec) latest = { spec, needs: configReferencesOf(spec) };
  return latest.needs;
}
