import { refKey } from '../../cluster/facts/meta.js';
import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import { ownTemplate, RUNNER_KINDS, type Runner, withoutReplacedVolumes } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { mountedVolumeNames } from '../../kube/containers.js';
import { needsOf } from './config-references.js';
import { type ProductKind, SECRET_PROVIDER_CLASS } from './producers.js';

/** Its spec without the volumes that a StatefulSet's claim templates replace. */
export function effectiveSpec(runner: Runner): PodSpecFact {
  return withoutReplacedVolumes(ownTemplate(runner)?.spec ?? { containers: [] }, runner);
}

export function accountOf(spec: PodSpecFact): string {
  return spec.serviceAccountName || 'default';
}

function usedObjects(runner: Runner): string[] {
  if (!ownTemplate(runner)) return [];
  const spec = effectiveSpec(runner);
  const used: { kind: string; name: string }[] = [{ kind: 'ServiceAccount', name: accountOf(spec) }, ...needsOf(spec)];
  for (const volume of spec.volumes ?? []) {
    const name = volume.csi?.volumeAttributes?.secretProviderClass;
    if (name && mountedVolumeNames(spec).has(volume.name)) used.push({ kind: SECRET_PROVIDER_CLASS, name });
  }
  return used.map(({ kind, name }) => refKey({ kind, namespace: runner.namespace, name }));
}

const byUsedObject = groupedIndex(RUNNER_KINDS, usedObjects);

/** The workloads and stand-alone Pods that cannot start without the object, in no set order. */
export function usersOf(
  view: ClusterView,
  kind: ProductKind | typeof SECRET_PROVIDER_CLASS,
  namespace: string,
  name: string,
): Runner[] {
  return [...(view.index(byUsedObject).get(refKey({ kind, namespace, name })) ?? [])];
}
