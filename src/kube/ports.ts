// Models the host ports that the scheduler's NodePorts plugin compares: pkg/scheduler/framework/plugins/nodeports in
// kubernetes/kubernetes.

import { containersOf } from './containers.js';
import type { PodSpec } from './types.js';

const ANY_ADDRESS = '0.0.0.0';

export interface HostPort {
  /** Such as `80/TCP`. */
  id: string;
  address: string;
  /** Relative to the pod spec. */
  path: string;
}

/** The host ports that the scheduler reserves: those of containers and sidecars, not of plain init containers. */
export function hostPortsOf(spec: PodSpec): HostPort[] {
  const ports: HostPort[] = [];
  for (const { container, role, path } of containersOf(spec)) {
    if (role === 'init') continue;
    container.ports?.forEach(({ hostPort, containerPort, hostIP, protocol }, index) => {
      const port = hostPort || (spec.hostNetwork ? containerPort : 0);
      if (!(port > 0)) return;
      ports.push({
        id: `${port}/${protocol || 'TCP'}`,
        address: hostIP || ANY_ADDRESS,
        path: `${path}.ports[${index}].${hostPort ? 'hostPort' : 'containerPort'}`,
      });
    });
  }
  return ports;
}

/** The scheduler compares addresses as text, so `::` is not a wildcard. */
export function addressesClash(a: string, b: string): boolean {
  return a === b || a === ANY_ADDRESS || b === ANY_ADDRESS;
}
