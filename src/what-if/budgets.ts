// Follows the evictions of a drain through the disruption budgets, as `kubectl drain` retries them:
// staging/src/k8s.io/kubectl/pkg/drain/drain.go in kubernetes/kubernetes.

import type { Doubt } from '../checks/doubt.js';
import { doubtIf } from '../checks/doubt.js';
import type { Finding } from '../checks/finding.js';
import type { Observation } from '../checks/observation.js';
import { describeLimit, EVICTION_REFUSED, fixForBudget, severalBudgets } from '../checks/placement/eviction-blocked.js';
import { matchesRequest, podCreation } from '../cluster/admission-match.js';
import type { BudgetStatus } from '../cluster/disruption.js';
import {
  budgetStatus,
  budgetsSelecting,
  disruptionsAllowed,
  isEvictable,
  isHealthy,
  setsNoLimit,
} from '../cluster/disruption.js';
import type { DisruptionBudgetFact } from '../cluster/facts/disruption-budget.js';
import { describeRef, NO_LABELS, refKey } from '../cluster/facts/meta.js';
import type { PodFact } from '../cluster/facts/pod.js';
import { podSpecPath } from '../cluster/facts/workload.js';
import { isOperatorKind, shortKind } from '../cluster/kind-names.js';
import { topOwner } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { distinct } from '../util/distinct.js';
import { grouped } from '../util/grouped.js';
import { counted } from '../util/phrases.js';
import { heldBack, namePods } from './moves.js';

export interface Evictions {
  evicted: PodFact[];
  findings: Finding[];
}

/** Why someone may move the pod although its budget allows nothing. */
function movedByOthers(view: ClusterView, budget: DisruptionBudgetFact, pod: PodFact): readonly Doubt[] {
  const owner = budget.controller ?? topOwner(view, pod);
  const request = { ...podCreation(view, pod.namespace, NO_LABELS), resource: 'pods/eviction' };
  const watcher = view
    .list('ValidatingWebhookConfiguration')
    .flatMap(({ webhooks }) => webhooks)
    .find(
      (webhook) =>
        webhook.rules.some(({ resources }) => resources?.includes('pods/eviction')) && matchesRequest(webhook, request),
    );
  return [
    ...doubtIf(
      isOperatorKind(owner.kind),
      'may-clear',
      `the operator of ${shortKind(owner.kind)} ${owner.name} may move the pod itself once its node is cordoned`,
    ),
    ...doubtIf(watcher, 'may-clear', `the webhook ${watcher?.name} sees each eviction, and may move the pod itself`),
  ];
}

function refusal(
  view: ClusterView,
  budget: DisruptionBudgetFact,
  status: BudgetStatus,
  pods: readonly PodFact[],
): Omit<Observation, 'pods'> {
  const { expected, healthy, desired, unscalable } = status;
  const mayRecover = !unscalable && !setsNoLimit(budget) && healthy < expected && desired < expected;
  const why = unscalable
    ? `it cannot count the replicas of ${describeRef(unscalable)}`
    : `it has ${describeLimit(budget)}, and ${healthy} of its ${counted(expected, 'pod')} ${healthy === 1 ? 'is' : 'are'} ready`;
  return {
    doubts: [
      ...doubtIf(mayRecover, 'may-clear', 'the budget allows an eviction once more of its pods are ready'),
      ...movedByOthers(view, budget, pods[0] as PodFact),
    ],
    field: 'spec.replicas',
    cause: `budget ${budget.name}`,
    message: `${describeRef(budget)} lets no eviction of ${namePods(pods)} through: ${why}`,
    symptom: EVICTION_REFUSED,
    fix: mayRecover ? 'repair the pods that are not ready' : fixForBudget(budget),
  };
}

const budgetsOf = (view: ClusterView, pod: PodFact): DisruptionBudgetFact[] =>
  pod.status.phase === 'Pending' ? [] : budgetsSelecting(view, pod.namespace, pod.labels);

/** Splits off the pods that the Eviction API refuses from the start. The others go in turn, as their replacements get ready. */
export function evict(view: ClusterView, pods: readonly PodFact[]): Evictions {
  const evictions: Evictions = { evicted: [], findings: [] };
  for (const alike of grouped(pods, (pod) => budgetsOf(view, pod).map(refKey).join()).values()) {
    const budgets = budgetsOf(view, alike[0] as PodFact);
    const [budget, second] = budgets;
    const status = budget && budgetStatus(view, budget);
    const held = status ? alike.filter((pod) => !isEvictable(pod, budgets, () => status)) : [];
    evictions.evicted.push(...alike.filter((pod) => !held.includes(pod)));
    if (!budget || !status) continue;
    evictions.findings.push(
      ...heldBack(view, held, (own) =>
        second ? severalBudgets(budgets, podSpecPath('Deployment')) : refusal(view, budget, status, own),
      ),
    );
  }
  return evictions;
}

/**
 * A pod whose replacement does not start never gives its disruption back. Returns the findings for the pods that wait
 * for such a budget, and the `stalls` with only as many stuck pods as the budget lets go.
 */
export function withSpentBudgets(
  view: ClusterView,
  evicted: readonly PodFact[],
  stalls: readonly Finding[],
): Finding[] {
  const findings = [...stalls];
  if (stalls.length === 0) return findings;
  const ownerKey = (pod: PodFact): string => refKey(topOwner(view, pod));
  for (const [budget, covered] of grouped(evicted.filter(isHealthy), (pod) => budgetsOf(view, pod)[0])) {
    if (!budget) continue;
    const allowed = disruptionsAllowed(budgetStatus(view, budget));
    const owners = new Set(covered.map(ownerKey));
    const own = distinct(
      stalls.filter(({ object }) => owners.has(refKey(object))),
      ({ object }) => refKey(object),
    );
    const lost = own.reduce(
      (sum, { pods }) => sum + pods.stuck,
      covered.filter(({ controller }) => !controller).length,
    );
    if (own.length === 0 || lost < allowed || covered.length <= allowed) continue;
    for (const [index, stall] of findings.entries()) {
      if (!owners.has(refKey(stall.object)) || stall.pods.stuck <= allowed) continue;
      findings[index] = {
        ...stall,
        symptom: stall.symptom.replace(/^\d+ pods?/, counted(allowed, 'pod')),
        pods: { ...stall.pods, stuck: allowed },
      };
    }
    const isSure = owners.size === 1 && lost > allowed;
    findings.push(
      ...heldBack(view, covered, () => ({
        doubts: [
          ...(own[0]?.doubts ?? []),
          ...doubtIf(!isSure, 'by-chance', 'it depends on which pod is evicted first'),
        ],
        field: 'spec.replicas',
        cause: `spent budget ${budget.name}`,
        message: `${describeRef(budget)} allows ${counted(allowed, 'eviction')}, and is spent on ${allowed === 1 ? 'a pod that finds' : 'pods that find'} no new place, so the other pods never leave`,
        symptom: EVICTION_REFUSED,
        fix: `first let the new pods of ${describeRef(own[0]?.object ?? budget)} start`,
      })),
    );
  }
  return findings;
}
