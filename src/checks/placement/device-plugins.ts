import type { ChangeContext } from '../context.js';
import type { Subject } from '../subject.js';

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
