// Models the paths at which the kubelet and the runtime mount things in a container: pkg/kubelet/kubelet_pods.go and
// plugin/pkg/admission/serviceaccount in kubernetes/kubernetes.

import type { Container } from './types.js';

export const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
/** Most images make /var/run a link to /run, so the token is really mounted here. */
export const LINKED_TOKEN_PATH = '/run/secrets/kubernetes.io/serviceaccount';
export const TERMINATION_LOG = '/dev/termination-log';
/** The files that every container gets, in addition to its termination log. */
export const NETWORK_FILES = ['/etc/hosts', '/etc/hostname', '/etc/resolv.conf'];

/** The path without empty, `.` and `..` parts. The kubelet treats a relative mount path as an absolute one. */
export function absolutePath(path: string): string {
  if (!/^[^/]|\/[/.]|.\/$/.test(path)) return path || '/';
  const parts: string[] = [];
  for (const part of path.split('/')) {
    if (part === '..') parts.pop();
    else if (part && part !== '.') parts.push(part);
  }
  return `/${parts.join('/')}`;
}

/** The directories above an absolute path, nearest first. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) parents.push(path.slice(0, end));
  return path === '/' ? parents : [...parents, '/'];
}

const ABOVE_OWN_MOUNTS = new Set([TOKEN_PATH, LINKED_TOKEN_PATH, TERMINATION_LOG, ...NETWORK_FILES].flatMap(parentsOf));
/** PATH_MAX on Linux. */
const LONGEST_PATH = 4096;

/** Whether one of the container's mounts lies above another, or above one that Kubernetes adds. */
export function hasNestedMounts({ volumeMounts = [] }: Container): boolean {
  const paths = new Set<string>();
  for (const { mountPath } of volumeMounts) if (mountPath) paths.add(absolutePath(mountPath));
  for (const { length } of paths) if (length > LONGEST_PATH) return false;
  for (const path of paths) {
    if (ABOVE_OWN_MOUNTS.has(path) || (paths.size > 1 && parentsOf(path).some((parent) => paths.has(parent))))
      return true;
  }
  return false;
}
