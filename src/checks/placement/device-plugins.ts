import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { type DeclaredPlatforms, platformsList } from '../../knowledge/platforms.js';
import { isStartupTaint } from '../../kube/taints.js';
import type { ChangeContext } from '../context.js';
import type { Subject } from '../subject.js';
import { isDaemon } from './holders.js';

/** Whether the change may install a device plugin: a DaemonSet that mounts a host path, or an operator for one. */
export function mayAddDevicePlugin(subject: Subject, { view, subjects }: ChangeContext): boolean {
  if (view.unreadInputFor('DaemonSet')) return true;
  return subjects.some((other) => {
    if (other === subject || other.previous) return false;
    const { kind, name } = other.object;
    return kind === 'DaemonSet'
      ? other.pod.spec.volumes?.some((volume) => volume.hostPath)
      : /(gpu|device).*operator/.test(name);
  });
}

export function marksStartingNode(taintKey: string, declared: DeclaredPlatforms): boolean {
  return isStartupTaint({ key: taintKey }) || platformsList(declared, 'unlabelledTaints', taintKey);
}

/** Whether the node has just joined, so that its DaemonSets may not have added their labels and devices yet. */
export function isStarting({ taints, pods }: NodeInfo, declared: DeclaredPlatforms): boolean {
  if (taints.length === 0) return false;
  const isMarked = taints.some(({ key }) => marksStartingNode(key, declared));
  // A node that fails later gets some of the same taints. It has other pods by then.
  return isMarked && [...pods].every((pod) => isDaemon(pod) || pod.spec.hostNetwork || !pod.status.ready);
}

export function isPluginRestarting({ pods }: NodeInfo): boolean {
  return [...pods].some((pod) => isDaemon(pod) && pod.uid && !pod.status.ready && /device-?plugin/.test(pod.name));
}
