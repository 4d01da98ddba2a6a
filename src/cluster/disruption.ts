// Models PodDisruptionBudgets and the Eviction API: pkg/controller/disruption/disruption.go and
// pkg/registry/core/pod/storage/eviction.go in kubernetes/kubernetes.

import { scaled } from '../kube/rollout.js';
import { selects } from '../kube/selectors.js';
import type { Labels } from '../kube/types.js';
import type { DisruptionBudgetFact } from './facts/disruption-budget.js';
import { type ObjectRef, refKey } from './facts/meta.js';
import type { PodFact } from './facts/pod.js';
import { nestedIndex } from './indexes/definition.js';
import { podsSelected } from './indexes/pod-labels.js';
import { isBuiltIn } from './kinds.js';
import { ownerChain } from './owners.js';
import type { ClusterView } from './view.js';

const SCALABLE_KINDS = new Set(['Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet']);
const ANY_LABEL = ['', ''] as const;

/** Budgets by their namespace and one label that they require. */
export const budgetsByLabel = nestedIndex(['PodDisruptionBudget'], ({ namespace, selector }) =>
  selector ? [[namespace, ...(Object.entries(selector.matchLabels ?? {})[0] ?? ANY_LABEL)]] : [],
);

/** The budgets that select a pod with these labels, sorted by name. */
export function budgetsSelecting(view: ClusterView, namespace: string, labels: Labels): DisruptionBudgetFact[] {
  const index = view.index(budgetsByLabel);
  return [...index.get(namespace, ...ANY_LABEL), ...index.underLabels(namespace, labels)]
    .filter(({ selector }) => selects(selector, labels))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** A pod without any status was written by hand, and is taken to be running. */
export function isHealthy({ deleting, nodeName, status }: PodFact): boolean {
  return !deleting && (status.ready || (status.phase === undefined && nodeName !== undefined));
}

export interface BudgetStatus {
  expected: number;
  healthy: number;
  desired: number;
  /** A controller whose scale the disruption controller cannot read. The budget then allows nothing. */
  unscalable?: ObjectRef;
}

/** How many healthy pods the budget wants, out of `expected`. Percentages round up. */
export function desiredHealthy({ minAvailable, maxUnavailable }: DisruptionBudgetFact, expected: number): number {
  if (maxUnavailable !== undefined) return Math.max(0, expected - scaled(maxUnavailable, expected, Math.ceil));
  return scaled(minAvailable ?? 0, expected, Math.ceil);
}

/** A budget that sets neither limit expects no pod, and so allows nothing. */
export function setsNoLimit({ minAvailable, maxUnavailable }: DisruptionBudgetFact): boolean {
  return minAvailable === undefined && maxUnavailable === undefined;
}

/** Computes the status from the pods, because the stored status may be behind, and a manifest has none. */
export function budgetStatus(view: ClusterView, budget: DisruptionBudgetFact): BudgetStatus {
  const pods = podsSelected(view, budget.namespace, budget.selector);
  const needsScale = budget.maxUnavailable !== undefined || typeof budget.minAvailable === 'string';
  const { expected, unscalable } = needsScale
    ? totalScale(view, budget, pods)
    : { expected: setsNoLimit(budget) ? 0 : pods.length };
  return { expected, healthy: pods.filter(isHealthy).length, desired: desiredHealthy(budget, expected), unscalable };
}

/** Adds up the replicas of the pods' controllers. Pods without a controller add nothing. */
function totalScale(
  view: ClusterView,
  budget: DisruptionBudgetFact,
  pods: readonly PodFact[],
): Pick<BudgetStatus, 'expected' | 'unscalable'> {
  const scales = new Map<string, number>();
  const seen = new Set<PodFact['controller']>();
  let unknown = 0;
  for (const pod of pods) {
    if (!pod.controller || seen.has(pod.controller)) continue;
    const [, controller, above] = ownerChain(view, pod);
    const owner = above?.kind === 'Deployment' ? above : controller;
    const { kind } = owner?.controller ?? owner ?? pod.controller;
    const isUnscalable = isBuiltIn(kind) ? !SCALABLE_KINDS.has(kind) : budget.isSyncFailed;
    const ref = { ...pod.controller, namespace: pod.namespace };
    if (isUnscalable) return { expected: 0, unscalable: ref };
    if (owner && SCALABLE_KINDS.has(owner.kind)) {
      scales.set(refKey(owner), (owner as { replicas?: number }).replicas ?? 1);
      seen.add(pod.controller);
    } else unknown++;
  }
  const known = [...scales.values()].reduce((sum, scale) => sum + scale, 0);
  return { expected: unknown > 0 ? budget.expectedPods || known + unknown : known };
}

export function disruptionsAllowed({ expected, healthy, desired }: BudgetStatus): number {
  return expected > 0 ? Math.max(0, healthy - desired) : 0;
}

/** Whether the Eviction API deletes the pod now. `budgets` are those that select it. */
export function isEvictable(
  pod: PodFact,
  budgets: readonly DisruptionBudgetFact[],
  statusOf: (budget: DisruptionBudgetFact) => BudgetStatus,
): boolean {
  const [budget, second] = budgets;
  if (!budget || pod.deleting || pod.status.phase === 'Pending') return true;
  if (second) return false;
  const status = statusOf(budget);
  if (!isHealthy(pod)) {
    const policy = budget.unhealthyPodEvictionPolicy ?? 'IfHealthyBudget';
    if (policy === 'AlwaysAllow' || (status.desired > 0 && status.healthy >= status.desired)) return true;
  }
  return disruptionsAllowed(status) > 0;
}
