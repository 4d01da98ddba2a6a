// What the lab's control plane lacks. Neither stand-in decides anything: they only carry out what it decided.
import { unlessGone } from './api.js';
import { DRIVER, volume, ZONE } from './storage.js';

/** Reports every bound pod as ready, and ends every deleted one. */
export function kubelet(api, { type, object: pod }) {
  if (type === 'DELETED' || !pod.spec.nodeName) return undefined;
  if (pod.metadata.deletionTimestamp) return api.remove(pod);
  if (pod.status.phase !== 'Pending') return undefined;
  const ready = { type: 'Ready', status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z' };
  const { resourceVersion } = pod.metadata;
  // On a conflict a newer event is on its way.
  const running = { metadata: { resourceVersion }, status: { phase: 'Running', conditions: [ready] } };
  return api.patch(pod, running, '/status').catch(unlessGone);
}

/** Makes a disk in the zone of the node that the scheduler chose. */
export async function provisioner(api, { type, object: claim }) {
  const { annotations = {}, namespace, name, uid } = claim.metadata;
  const nodeName = annotations['volume.kubernetes.io/selected-node'];
  const isOurs = annotations['volume.kubernetes.io/storage-provisioner']?.endsWith(DRIVER);
  if (type === 'DELETED' || !nodeName || !isOurs || claim.spec.volumeName) return;
  const node = await api.get({ kind: 'Node', metadata: { name: nodeName } }).catch(unlessGone);
  const zone = node?.metadata.labels[ZONE];
  const disk = volume(`disk-${uid}`, zone && [ZONE, zone], {
    storageClassName: claim.spec.storageClassName,
    accessModes: claim.spec.accessModes,
    capacity: claim.spec.resources.requests,
    claimRef: { namespace, name, uid },
  });
  await api.create(disk).catch(unlessGone);
}
