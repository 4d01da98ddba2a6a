// Models how maxSurge and maxUnavailable become numbers of pods: pkg/controller/deployment/util/deployment_util.go and
// pkg/controller/daemon/update.go in kubernetes/kubernetes.

import type { IntOrPercent } from './types.js';

export interface RollingLimits {
  maxSurge?: IntOrPercent;
  maxUnavailable?: IntOrPercent;
}

export interface RollingBudget {
  surge: number;
  unavailable: number;
}

/** A number, or a percentage of the total. */
export function scaled(value: IntOrPercent, total: number, round: (exact: number) => number): number {
  if (typeof value === 'number') return value;
  const amount = Number.parseInt(value, 10) || 0;
  return value.endsWith('%') ? round((amount * total) / 100) : amount;
}

function neverBothZero(surge: number, unavailable: number): RollingBudget {
  return { surge, unavailable: surge === 0 && unavailable === 0 ? 1 : unavailable };
}

/**
 * maxSurge rounds up and maxUnavailable rounds down. So with the defaults and 1 to 3 replicas, no old pod is deleted
 * before a new one is ready.
 */
export function deploymentBudget(limits: RollingLimits | undefined, replicas: number): RollingBudget {
  const { maxSurge = '25%', maxUnavailable = '25%' } = limits ?? {};
  const unavailable = Math.min(replicas, scaled(maxUnavailable, replicas, Math.floor));
  return neverBothZero(scaled(maxSurge, replicas, Math.ceil), unavailable);
}

export function daemonSetSurges(limits: RollingLimits | undefined, nodes: number): boolean {
  return scaled(limits?.maxSurge ?? 0, nodes, Math.ceil) > 0;
}

/**
 * How many nodes may be without the DaemonSet's pod at the same time. Unlike a Deployment, a DaemonSet rounds
 * maxUnavailable up.
 */
export function daemonSetUnavailable(limits: RollingLimits | undefined, nodes: number): number {
  return daemonSetSurges(limits, nodes) ? 0 : Math.max(1, scaled(limits?.maxUnavailable ?? 1, nodes, Math.ceil));
}

/** How many old pods a Deployment keeps while `ready` new ones are available. */
export function oldPodsKept(replicas: number, { unavailable }: RollingBudget, ready: number): number {
  return Math.max(0, replicas - unavailable - ready);
}
