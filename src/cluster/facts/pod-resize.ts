// Models what a pod holds on its node during an in-place resize:
// staging/src/k8s.io/component-helpers/resource/helpers.go in kubernetes/kubernetes.

import { thousandths } from '../../kube/quantity.js';
import type { Quantity, ResourceList } from '../../kube/types.js';
import type { ContainerFact, PodSpecFact } from './pod-spec.js';
import type { RawPodStatus } from './pod-status.js';

function largest(lists: readonly (ResourceList | undefined)[]): ResourceList {
  const result: Record<string, Quantity> = {};
  for (const [name, amount] of lists.flatMap((list) => Object.entries(list ?? {}))) {
    if (thousandths(amount) >= thousandths(result[name])) result[name] = amount;
  }
  return result;
}

/**
 * The spec with the requests that the scheduler counts. During a resize those are the larger of the old and the new
 * requests. If the resize is infeasible, only the old requests count.
 */
export function withResizedRequests(spec: PodSpecFact, status: RawPodStatus | undefined): PodSpecFact {
  const resizes = status?.conditions?.filter(({ type }) => type.startsWith('PodResize')) ?? [];
  if (!status || (resizes.length === 0 && !status.resize)) return spec;
  const isInfeasible = status.resize === 'Infeasible' || resizes.some(({ reason }) => reason === 'Infeasible');
  const statuses = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  const resized = (container: ContainerFact): ContainerFact => {
    const { resources, allocatedResources } = statuses.find(({ name }) => name === container.name) ?? {};
    if (!resources) return container;
    const wanted = isInfeasible ? undefined : container.resources?.requests;
    const requests = largest([wanted, resources.requests, allocatedResources]);
    return { ...container, resources: { limits: (isInfeasible ? resources : container.resources)?.limits, requests } };
  };
  return { ...spec, containers: spec.containers.map(resized), initContainers: spec.initContainers?.map(resized) };
}
