// Models the validation of a Pod's requests and limits: pkg/apis/core/validation/validation.go in
// kubernetes/kubernetes.

import { containersOf } from './containers.js';
import { formatQuantity } from './quantity.js';
import { amountsOf, containerTotals } from './resources.js';
import type { PodSpec } from './types.js';

export interface ResourceFault {
  /** Relative to the pod spec. */
  path: string;
  resource: string;
  /** Identifies the fault. It stays the same when containers are reordered. */
  key: string;
  complaint: string;
  /** The API server's error message. */
  refusal: string;
}

/**
 * Finds requests and limits that contradict each other, which makes the Pod invalid. `spec` must already have its
 * defaults.
 */
export function resourceFaults(spec: PodSpec): ResourceFault[] {
  const faults: ResourceFault[] = [];
  const holders = [
    ...containersOf(spec).map(({ container: { name, resources }, path, role }) => ({
      who: `container ${name}`,
      path: `${path}.resources`,
      resources,
      isApp: role === 'app',
    })),
    { who: 'the pod', path: 'resources', resources: spec.resources, isApp: false },
  ];
  const podLimits = amountsOf(spec.resources?.limits);
  for (const { who, path, resources, isApp } of holders) {
    if (!resources?.limits) continue;
    const requests = amountsOf(resources.requests);
    for (const [resource, limit] of amountsOf(resources.limits)) {
      const show = (amount: bigint): string => formatQuantity(resource, amount);
      const request = requests.get(resource) ?? 0n;
      if (request > limit) {
        const complaint = `${who} requests ${show(request)} of ${resource}, above its limit of ${show(limit)}`;
        const refusal = `must be less than or equal to ${resource} limit of ${show(limit)}`;
        faults.push({ path, resource, key: `${who} ${resource} request`, complaint, refusal });
      }
      const podLimit = podLimits.get(resource);
      if (isApp && podLimit !== undefined && limit > podLimit) {
        const complaint = `${who} has a ${resource} limit of ${show(limit)}, above the pod's ${show(podLimit)}`;
        const refusal = `must be less than or equal to pod limits of ${show(podLimit)}`;
        faults.push({ path, resource, key: `${who} ${resource} limit`, complaint, refusal });
      }
    }
  }
  for (const [resource, request] of amountsOf(spec.resources?.requests)) {
    const total = containerTotals(spec, 'requests').get(resource) ?? 0n;
    if (total <= request) continue;
    const [sum, own] = [formatQuantity(resource, total), formatQuantity(resource, request)];
    faults.push({
      path: 'resources',
      resource,
      key: `containers ${resource}`,
      complaint: `the containers request ${sum} of ${resource}, above the pod's request of ${own}`,
      refusal: `must be greater than or equal to aggregate container requests of ${sum}`,
    });
  }
  return faults;
}
