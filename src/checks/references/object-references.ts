// The one table of the objects that a pod needs. The missing-* checks, apply order and deleting-in-use all follow it.

import { locateAll } from '../../cluster/custom-workloads/paths.js';
import type { ObjectRef } from '../../cluster/facts/meta.js';
import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import { isNamespaced, type Kind } from '../../cluster/kinds.js';
import { NAMED_KINDS, type NamedKind } from '../../knowledge/references.js';
import { mountedVolumeNames } from '../../kube/containers.js';
import { selectedNetworks } from '../../kube/network-selection.js';
import { fieldsOf, textOf, valueAt } from '../../util/json.js';
import { fieldPath } from '../observation.js';
import { findConfigReferences } from './config-references.js';

/** An object without which a pod cannot start. */
export interface ObjectReference extends ObjectRef {
  kind: Kind;
  /** The field that names it, relative to the pod or its template, such as `spec.serviceAccountName`. */
  path: string;
}

export interface NamedReference extends ObjectReference {
  entry: NamedKind;
}

type Pod = Pick<PodTemplateFact, 'annotations' | 'spec'>;
type Naming = Pick<ObjectReference, 'name' | 'path'> & { namespace?: string };

export function accountOf(spec: PodSpecFact): string {
  return spec.serviceAccountName || 'default';
}

/** The reference's field, from the root of the object whose pod spec is at `specPath`. */
export function fieldOfReference(specPath: string, { path }: Pick<ObjectReference, 'path'>): string {
  return specPath.replace(/[^.]*$/, '') + path;
}

/** Every object that the pod needs. An object that several fields name is listed for each of them. */
export function findObjectReferences(pod: Pod, namespace: string): ObjectReference[] {
  const { spec } = pod;
  const inSpec = (kind: Kind, name: string, path: string): ObjectReference => ({
    kind,
    namespace,
    name,
    path: `spec.${path}`,
  });
  return [
    inSpec('ServiceAccount', accountOf(spec), 'serviceAccountName'),
    ...findConfigReferences(spec).map(({ kind, name, path }) => inSpec(kind, name, path)),
    ...(spec.volumes ?? []).flatMap(({ persistentVolumeClaim: claim }, index) =>
      claim
        ? inSpec('PersistentVolumeClaim', claim.claimName, `volumes[${index}].persistentVolumeClaim.claimName`)
        : [],
    ),
    ...findNamedReferences(pod, namespace),
  ];
}

/** The pod's references to the kinds in policies/knowledge/references.json. */
export function findNamedReferences(pod: Pod, podNamespace: string): NamedReference[] {
  return NAMED_KINDS.flatMap((entry) =>
    namingsOf(entry, pod).map(({ name, path, namespace = podNamespace }) => ({
      kind: entry.kind,
      namespace: isNamespaced(entry.kind) ? namespace : '',
      name,
      path,
      entry,
    })),
  );
}

function namingsOf(entry: NamedKind, { annotations, spec }: Pod): Naming[] {
  const { field, networksAnnotation } = entry;
  if (field)
    return field.split(/[.[]/, 1).some((first) => spec[first as keyof PodSpecFact])
      ? locateAll({ value: spec, path: 'spec' }, field).flatMap(({ value, path }) => named(value, path))
      : [];
  if (!networksAnnotation) return namingsInVolumes(entry, spec);
  // A pod in the node's network gets no network of its own.
  const selection = spec.hostNetwork ? undefined : annotations[networksAnnotation];
  if (!selection) return [];
  const path = fieldPath('metadata.annotations', networksAnnotation);
  return selectedNetworks(selection).map((network) => ({ ...network, path }));
}

function namingsInVolumes({ csiAttribute, projectedSource }: NamedKind, spec: PodSpecFact): Naming[] {
  let mounted: Set<string> | undefined;
  return (spec.volumes ?? []).flatMap(({ name, csi, projected }, index) => {
    const at = `spec.volumes[${index}]`;
    const found: Naming[] = [];
    if (csi && csiAttribute) {
      found.push(...named(csi.volumeAttributes?.[csiAttribute], `${at}.csi.volumeAttributes.${csiAttribute}`));
    }
    for (const [position, one] of (projectedSource && projected?.sources?.entries()) || []) {
      const source = fieldsOf(valueAt(one, projectedSource ?? ''));
      if (!source.optional)
        found.push(...named(source.name, `${at}.projected.sources[${position}].${projectedSource}.name`));
    }
    if (found.length === 0) return found;
    mounted ??= mountedVolumeNames(spec);
    return mounted.has(name) ? found : [];
  });
}

function named(value: unknown, path: string): Naming[] {
  const name = textOf(value);
  return name ? [{ name, path }] : [];
}
