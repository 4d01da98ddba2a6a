// Models how a pod's requests and limits are added up: staging/src/k8s.io/component-helpers/resource/helpers.go in
// kubernetes/kubernetes.

import { isSidecar } from './containers.js';
import { divideRoundingUp, thousandths } from './quantity.js';
import type { PodSpec, ResourceList } from './types.js';

/** Thousandths of each resource. */
export type Amounts = ReadonlyMap<string, bigint>;
export const ONE = 1000n;

export function amountsOf(list: ResourceList | undefined): Map<string, bigint> {
  return addList(new Map(), list);
}

function addList(total: Map<string, bigint>, list: ResourceList | undefined): Map<string, bigint> {
  for (const name in list) total.set(name, (total.get(name) ?? 0n) + thousandths(list[name]));
  return total;
}

export function addAmounts(total: Map<string, bigint>, amounts: Amounts, times = 1n): Map<string, bigint> {
  for (const [name, amount] of amounts) total.set(name, (total.get(name) ?? 0n) + amount * times);
  return total;
}

export function isExtendedResource(name: string): boolean {
  return name.includes('/') && !name.includes('kubernetes.io/') && !name.startsWith('requests.');
}

export function isPodLevelResource(name: string): boolean {
  return name === 'cpu' || name === 'memory' || name.startsWith('hugepages-');
}

/**
 * The peak of what the containers need at any one time. Init containers run one by one, together with the sidecars that
 * started before them.
 */
export function containerTotals(spec: PodSpec, side: 'requests' | 'limits'): Map<string, bigint> {
  const total = new Map<string, bigint>();
  for (const container of spec.containers) addList(total, container.resources?.[side]);
  if (!spec.initContainers) return total;
  const sidecars = new Map<string, bigint>();
  const peaks: Amounts[] = [];
  for (const container of spec.initContainers) {
    const list = container.resources?.[side];
    if (isSidecar(container)) addList(sidecars, list);
    else peaks.push(addList(new Map(sidecars), list));
  }
  addAmounts(total, sidecars);
  for (const peak of peaks) {
    for (const [name, amount] of peak) if (amount >= (total.get(name) ?? 0n)) total.set(name, amount);
  }
  return total;
}

/** The pod's requests or limits, without overhead. A pod-level value replaces the total of the containers. */
export function podTotals(spec: PodSpec, side: 'requests' | 'limits'): Map<string, bigint> {
  const total = containerTotals(spec, side);
  const stated = spec.resources?.[side];
  for (const name in stated) if (isPodLevelResource(name)) total.set(name, thousandths(stated[name]));
  return total;
}

/** The scheduler counts CPU in thousandths, and the rest in whole units. */
export function asScheduled(name: string, amount: bigint): bigint {
  return name === 'cpu' ? amount : divideRoundingUp(amount, ONE) * ONE;
}

// The last two results. Sibling pods share one spec, and a rollout takes turns between an old spec and a new one.
let latest: readonly { spec: PodSpec; requests: Amounts }[] = [];

/**
 * What the pod requests from a node, including one of its `pods`. A request of 0 is left out, because the scheduler
 * never checks it.
 */
export function schedulerRequests(spec: PodSpec): Amounts {
  for (const known of latest) if (known.spec === spec) return known.requests;
  const requests = new Map<string, bigint>([['pods', ONE]]);
  for (const [name, amount] of addList(podTotals(spec, 'requests'), spec.overhead)) {
    if (amount > 0n) requests.set(name, asScheduled(name, amount));
  }
  latest = [{ spec, requests }, ...latest.slice(0, 1)];
  return requests;
}

export function isBestEffort(spec: PodSpec): boolean {
  const asks = (list: ResourceList | undefined): boolean => thousandths(list?.cpu) + thousandths(list?.memory) > 0n;
  // If the pod has pod-level resources, only they decide the QoS class. In 1.34 this is true even when they are empty.
  const holders = spec.resources ? [spec] : [...spec.containers, ...(spec.initContainers ?? [])];
  return !holders.some(({ resources }) => asks(resources?.requests) || asks(resources?.limits));
}
