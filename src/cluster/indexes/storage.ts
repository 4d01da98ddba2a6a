import { isFinished, type PodFact } from '../facts/pod.js';
import { storageClassOfVolume } from '../facts/storage.js';
import { countedIndex, groupedIndex } from './definition.js';

/** The claims that a pod uses, including those of its ephemeral volumes. */
export function claimNamesOf({ spec, name }: PodFact): string[] {
  const names: string[] = [];
  for (const volume of spec.volumes ?? []) {
    if (volume.persistentVolumeClaim) names.push(volume.persistentVolumeClaim.claimName);
    else if (volume.ephemeral) names.push(`${name}-${volume.name}`);
  }
  return names;
}

/** Bound, unfinished pods by `namespace/claim`. */
export const claimUsers = groupedIndex(['Pod'], (pod) =>
  pod.nodeName && !isFinished(pod) ? claimNamesOf(pod).map((claim) => `${pod.namespace}/${claim}`) : [],
);

/** PersistentVolumes without a claimRef, by StorageClass. */
export const freeVolumes = groupedIndex(['PersistentVolume'], (volume) =>
  volume.claimRef?.name ? [] : [storageClassOfVolume(volume)],
);

/** PersistentVolumes that are reserved for a claim or were released by one, by `namespace/claim`. */
export const reservedVolumes = groupedIndex(['PersistentVolume'], ({ claimRef, phase }) =>
  claimRef?.name && phase !== 'Bound' ? [`${claimRef.namespace}/${claimRef.name}`] : [],
);

/** On how many nodes each CSI driver is registered. The empty name counts all CSINodes. */
export const registeredDrivers = countedIndex(['CSINode'], ({ drivers }) => ['', ...drivers.map(({ name }) => name)]);

/**
 * On how many nodes each CSI driver reports each topology key. The index key is the driver and the topology key, with a
 * space between them.
 */
export const driverTopologies = countedIndex(['CSINode'], ({ drivers }) =>
  drivers.flatMap(({ name, topologyKeys = [] }) => topologyKeys.map((key) => `${name} ${key}`)),
);
