// Models the ExtendedResourceToleration plugin: plugin/pkg/admission/extendedresourcetoleration in kubernetes/kubernetes.
// It is off by default and on in managed clouds, and no API object says which.

import type { DeclaredFacts } from '../../checks/declared.js';
import type { Doubt } from '../../checks/doubt.js';
import { doubtIf } from '../../checks/doubt.js';
import { platformsWith } from '../../checks/platforms.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import { taintKeys } from '../../cluster/indexes/node-queries.js';
import type { ClusterView } from '../../cluster/view.js';
import { containersOf } from '../../kube/containers.js';
import { isExtendedResource } from '../../kube/resources.js';
import type { PodSpec, Toleration } from '../../kube/types.js';
import { samplesAmong } from './samples.js';

/** A container that asks for a device must state it among its limits. */
function devicesOf(spec: PodSpec): string[] {
  const names = containersOf(spec).flatMap(({ container }) => Object.keys(container.resources?.limits ?? {}));
  return [...new Set(names.filter(isExtendedResource))];
}

export const podsWithDevices = groupedIndex(['Pod'], ({ spec }) => (devicesOf(spec).length > 0 ? [''] : []));

/** Whether the plugin is on. Undefined if neither the platform nor a pod shows it. */
function isPluginOn(view: ClusterView, declared: DeclaredFacts): boolean | undefined {
  if (platformsWith({ view, declared }, 'toleratesExtendedResources').length > 0) return true;
  const pods = [...(view.index(podsWithDevices).get('') ?? [])].filter(({ uid }) => uid !== undefined);
  const isForDevice =
    (spec: PodSpec) =>
    ({ key = '' }: Toleration): boolean =>
      devicesOf(spec).includes(key);
  if (samplesAmong(view, pods).some(({ pod, addedTolerations }) => addedTolerations.some(isForDevice(pod.spec))))
    return true;
  return pods.some(({ spec }) => !spec.tolerations?.some(isForDevice(spec))) ? false : undefined;
}

/** The tolerations that admission is known to add for the pod's extended resources. */
export function deviceTolerations(view: ClusterView, spec: PodSpec, declared: DeclaredFacts): Toleration[] {
  const devices = devicesOf(spec);
  if (devices.length === 0 || !isPluginOn(view, declared)) return [];
  return devices.map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }));
}

export function deviceTolerationDoubts(view: ClusterView, spec: PodSpec, declared: DeclaredFacts): readonly Doubt[] {
  const tainted = devicesOf(spec).find(
    (key) => view.index(taintKeys).has(key) && !spec.tolerations?.some((one) => !one.key || one.key === key),
  );
  return doubtIf(
    tainted && isPluginOn(view, declared) === undefined,
    'unseen-config',
    `if the admission plugin ExtendedResourceToleration is on, it adds a toleration for ${tainted}`,
  );
}
