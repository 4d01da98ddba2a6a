// Models which volumes can attach to several nodes: pkg/volume/util/util.go in kubernetes/kubernetes.

export const NO_PROVISIONER = 'kubernetes.io/no-provisioner';

/** Whether a volume with these modes attaches to one node at a time. */
export function isSingleNode(accessModes: readonly string[] = []): boolean {
  return accessModes.length > 0 && !accessModes.includes('ReadWriteMany') && !accessModes.includes('ReadOnlyMany');
}
