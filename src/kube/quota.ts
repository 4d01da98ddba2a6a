// Models what pods and claims use of a ResourceQuota: pods.go and persistent_volume_claims.go in
// pkg/quota/v1/evaluator/core in kubernetes/kubernetes.

import { containersOf } from './containers.js';
import { thousandths } from './quantity.js';
import { type Amounts, addAmounts, amountsOf, isBestEffort, isPodLevelResource, ONE, podTotals } from './resources.js';
import { valueMeets } from './selectors.js';
import type { ClaimSpec, PodSpec, ResourceList } from './types.js';

interface Scope {
  scopeName: string;
  operator: string;
  values?: readonly string[];
}

const COMPUTE = new Set(['cpu', 'memory', 'ephemeral-storage']);
const knownUsage = new WeakMap<PodSpec, Amounts>();

/** A finished pod still counts towards `count/pods`, because its object still exists. */
export const FINISHED_POD_USAGE: Amounts = new Map([['count/pods', ONE]]);

/** The quota usage of an unfinished pod, under every resource name that a quota can use. */
export function podQuotaUsage(spec: PodSpec): Amounts {
  const known = knownUsage.get(spec);
  if (known) return known;
  const usage = new Map([...FINISHED_POD_USAGE, ['pods', ONE]]);
  const overhead = amountsOf(spec.overhead);
  for (const [name, amount] of addAmounts(podTotals(spec, 'requests'), overhead)) {
    usage.set(`requests.${name}`, amount);
    if (COMPUTE.has(name) || name.startsWith('hugepages-')) usage.set(name, amount);
  }
  for (const [name, amount] of podTotals(spec, 'limits')) {
    if (COMPUTE.has(name) && amount > 0n) usage.set(`limits.${name}`, amount + (overhead.get(name) ?? 0n));
  }
  knownUsage.set(spec, usage);
  return usage;
}

export function claimQuotaUsage(spec: ClaimSpec, className: string | undefined): Amounts {
  const usage = new Map([['count/persistentvolumeclaims', ONE]]);
  for (const prefix of className ? ['', `${className}.storageclass.storage.k8s.io/`] : ['']) {
    usage.set(`${prefix}persistentvolumeclaims`, ONE);
    usage.set(`${prefix}requests.storage`, thousandths(spec.resources?.requests?.storage));
  }
  return usage;
}

/** Whether this resource name of a quota applies to PersistentVolumeClaims. */
export function isClaimResource(name: string): boolean {
  return /(^|\/)(persistentvolumeclaims|requests\.storage)$/.test(name);
}

export function podInScopes(spec: PodSpec, scopes: readonly Scope[]): boolean {
  return scopes.every(({ scopeName, operator, values }) => {
    const hasDeadline = typeof spec.activeDeadlineSeconds === 'number';
    switch (scopeName) {
      case 'Terminating':
        return hasDeadline;
      case 'NotTerminating':
        return !hasDeadline;
      case 'BestEffort':
        return isBestEffort(spec);
      case 'NotBestEffort':
        return !isBestEffort(spec);
      case 'PriorityClass':
        return valueMeets(spec.priorityClassName || undefined, { key: scopeName, operator, values });
      case 'CrossNamespacePodAffinity':
        return [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity].some((rules) =>
          rules?.requiredDuringSchedulingIgnoredDuringExecution?.some(
            (term) => term.namespaces?.length || term.namespaceSelector,
          ),
        );
      default:
        return false;
    }
  });
}

export function claimInScopes(spec: ClaimSpec, scopes: readonly Scope[]): boolean {
  return scopes.every(
    ({ scopeName, operator, values }) =>
      scopeName === 'VolumeAttributesClass' &&
      valueMeets(spec.volumeAttributesClassName || undefined, { key: scopeName, operator, values }),
  );
}

export interface Unstated {
  /** The resource's name in the quota. */
  name: string;
  side: 'requests' | 'limits';
  resource: string;
  container: string;
  /** The container's path, relative to the pod spec. */
  path: string;
}

/**
 * If a quota covers a CPU or memory request or limit, every container must set it. A pod with pod-level resources is
 * exempt.
 */
export function unstatedResources(spec: PodSpec, hard: ResourceList): Unstated[] {
  if (Object.keys({ ...spec.resources?.requests, ...spec.resources?.limits }).some(isPodLevelResource)) return [];
  return Object.keys(hard).flatMap((name) => {
    const [, prefix, resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    if (!resource) return [];
    const side = prefix === 'limits' ? 'limits' : 'requests';
    return containersOf(spec)
      .filter(({ container }) => container.resources?.[side]?.[resource] === undefined)
      .map(({ container, path }) => ({ name, side, resource, container: container.name, path }));
  });
}
