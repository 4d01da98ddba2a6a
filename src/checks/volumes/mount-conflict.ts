// The kubelet keeps a pod's volumes by the disk behind them: pkg/kubelet/volumemanager/cache in kubernetes/kubernetes.

import { hasStarted } from '../../cluster/facts/pod.js';
import { kubeletVersion } from '../../cluster/version.js';
import { isAtLeast } from '../../kube/version.js';
import { grouped } from '../../util/grouped.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import { examplePod } from '../examples.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { nestedMountConflicts } from './nested-mounts.js';

/** Kubelets up to 1.34 hang on a disk that two volumes name. Those from 1.37 are known to start the pod. */
const MAY_SHARE_SINCE = 35;
const SHARES_SINCE = 37;

const example = (path: string): string =>
  examplePod('web', {
    spec: 'volumes: [{name: labels, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}]',
    container: `volumeMounts: [{name: labels, mountPath: ${path}}]`,
  });

export const mountConflict = defineCheck({
  id: 'mount-conflict',
  family: 'volumes',
  reads: ['ConfigMap', 'Secret', 'ServiceAccount', 'PersistentVolumeClaim', 'PersistentVolume'],
  blocksAt: ['mounting', 'starting', 'crashing'],
  doc: {
    summary: "The pod's volumes cannot be mounted as they are laid out",
    symptom:
      'The container fails to start with "not a directory" or "read-only file system", or the pod stays in ContainerCreating without any Event.',
    cause:
      "The runtime cannot create a mount point inside a read-only volume. So a file cannot be mounted inside a ConfigMap's or Secret's directory, and such a volume cannot cover / or /etc. The kubelet also hangs if two volumes name one claim, or one CSI handle.",
    fix: 'Give each volume a directory of its own, or combine files in a projected volume. Name a claim once, and mount that volume twice.',
    failing: example('/etc'),
    passing: example('/etc/labels'),
  },
  run: (subject, context) => [...nestedMountConflicts(subject, context), ...repeatedDisks(subject, context)],
});

function repeatedDisks({ newPods: [first], pods }: Subject, { view }: CheckContext): Observation[] {
  const claims = first?.claims.filter(({ isMounted }) => isMounted) ?? [];
  if (claims.length < 2) return [];
  const version = kubeletVersion(view);
  if (isAtLeast(version, SHARES_SINCE) || pods.kept.some(hasStarted)) return [];
  const byDisk = grouped(claims, ({ name, binding, isPerPod, field }) => {
    const volume = binding.state === 'bound' ? binding.volume : undefined;
    return isPerPod ? field : volume?.csiHandle ? `${volume.csiDriver} ${volume.csiHandle}` : name;
  });
  return [...byDisk.values()].flatMap(([one, other]): Observation[] => {
    if (!one || !other) return [];
    const isSameClaim = one.name === other.name;
    return [
      {
        doubts: doubtIf(
          isAtLeast(version, MAY_SHARE_SINCE) !== false,
          'version',
          'a kubelet newer than 1.34 may mount both',
        ),
        field: other.field,
        cause: `twice ${one.name}`,
        message: `${isSameClaim ? `two volumes name the claim ${one.name}` : `the claims ${one.name} and ${other.name} are bound to the same CSI volumeHandle`}, and the kubelet mounts only one of them`,
        symptom: 'the pod stays in ContainerCreating, with no Event',
        fix: isSameClaim
          ? 'keep one volume, and mount it at both paths'
          : 'give each PersistentVolume a volumeHandle of its own',
      },
    ];
  });
}
