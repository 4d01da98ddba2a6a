// Finds disruption budgets that can never allow an eviction. `what-if` reports the evictions of one drain under this id.

import { budgetsByLabel, budgetsSelecting, desiredHealthy, setsNoLimit } from '../../cluster/disruption.js';
import type { DisruptionBudgetFact } from '../../cluster/facts/disruption-budget.js';
import { describeRef, refKey } from '../../cluster/facts/meta.js';
import { findHorizontalAutoscaler } from '../../cluster/indexes/pod-autoscalers.js';
import { podsSelected } from '../../cluster/indexes/pod-labels.js';
import { isBuiltIn } from '../../cluster/kinds.js';
import { topOwner } from '../../cluster/owners.js';
import { selects } from '../../kube/selectors.js';
import { counted, listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';
import type { Observation } from '../observation.js';
import { perChange } from '../per-change.js';
import type { Subject } from '../subject.js';

export const EVICTION_REFUSED = `the drain retries for ever, "Cannot evict pod as it would violate the pod's disruption budget"`;

const LONG_RUNNING_KINDS = new Set(['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController']);

const ONLY_IN_A_DRAIN: Doubt = {
  code: 'no-new-pod',
  text: 'the pods start and run, and nothing is stuck until one of their nodes is drained',
};

const EXAMPLE_BUDGET = `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: web}}
`;

export const evictionBlocked = defineCheck({
  id: 'eviction-blocked',
  family: 'placement',
  reads: ['PodDisruptionBudget', 'Pod', 'HorizontalPodAutoscaler', 'ValidatingWebhookConfiguration'],
  blocksAt: [],
  readsFields: /replicas|labels/,
  doc: {
    summary: 'A disruption budget, or the pod itself, keeps a node from being drained',
    symptom: `The pods run. A drain or an upgrade hangs: "Cannot evict pod as it would violate the pod's disruption budget".`,
    cause:
      'The budget wants every replica to stay, or two budgets select one pod. Percentages round up, so minAvailable: 80% of 4 replicas allows nothing. what-if also uses this id for a pod that leaves its node and is not replaced.',
    fix: 'Use maxUnavailable: 1, or run more replicas than minAvailable. Give each pod one budget.',
    cluster: documents(exampleNode('n1'), EXAMPLE_BUDGET),
    failing: exampleWorkload('Deployment', 'web', { fields: 'replicas: 1' }),
    passing: exampleWorkload('Deployment', 'web', { fields: 'replicas: 2' }),
  },
  warm: (view) => void view.index(budgetsByLabel),
  run(subject, context) {
    const { object, pod, specPath } = subject;
    if (subject.replaces) return [];
    if (!LONG_RUNNING_KINDS.has(object.kind) || (object.controller && isBuiltIn(object.controller.kind))) return [];
    const budgets = budgetsSelecting(context.view, object.namespace, pod.labels);
    const [budget, second] = budgets;
    if (second) return [{ ...severalBudgets(budgets, specPath), doubts: [ONLY_IN_A_DRAIN] }];
    // An operator that owns a budget holds it at zero on purpose, and moves the pods itself.
    if (!budget || budget.controller) return [];
    const most = mostPodsUnder(budget, subject, context);
    if (!setsNoLimit(budget) && desiredHealthy(budget, most) < most) return [];
    return [
      {
        doubts: [ONLY_IN_A_DRAIN],
        field: 'spec.replicas',
        cause: `budget ${budget.name}`,
        message: `${describeRef(budget)} can never allow an eviction: it has ${describeLimit(budget)}, and selects ${counted(most, 'pod')}`,
        symptom: EVICTION_REFUSED,
        fix: fixForBudget(budget),
        curable: true,
      },
    ];
  },
});

export function describeLimit({ minAvailable, maxUnavailable }: DisruptionBudgetFact): string {
  if (maxUnavailable !== undefined) return `maxUnavailable: ${maxUnavailable}`;
  return minAvailable === undefined ? 'neither minAvailable nor maxUnavailable' : `minAvailable: ${minAvailable}`;
}

export function fixForBudget({ minAvailable }: DisruptionBudgetFact): string {
  const helpsToScale = minAvailable !== undefined && minAvailable !== '100%';
  return `give the budget maxUnavailable: 1${helpsToScale ? ' in place of minAvailable, or run more replicas' : ''}`;
}

export function severalBudgets(budgets: readonly DisruptionBudgetFact[], specPath: string): Observation {
  const names = budgets.map(({ name }) => name);
  return {
    field: specPath.replace(/spec$/, 'metadata.labels'),
    cause: `budgets ${names.join()}`,
    message: `the PodDisruptionBudgets ${listed(names)} select the same pods, and the Eviction API refuses a pod that has more than one`,
    symptom: 'the drain fails, "This pod has more than one PodDisruptionBudget"',
    fix: 'narrow the selectors, so that each pod has one budget',
    curable: true,
  };
}

const subjectsByNamespace = perChange(({ subjects }) => {
  const groups = new Map<string, Subject[]>();
  for (const subject of subjects) {
    const { namespace } = subject.object;
    if (!groups.get(namespace)?.push(subject)) groups.set(namespace, [subject]);
  }
  return groups;
});

/** The most pods that the budget will select: those of the change's workloads at full scale, and all other pods. */
function mostPodsUnder(budget: DisruptionBudgetFact, own: Subject, context: CheckContext): number {
  const { view } = context;
  const fullScale = ({ object, replicas }: Subject): number =>
    Math.max(replicas, findHorizontalAutoscaler(view, object)?.maxReplicas ?? 0);
  const ownScale = fullScale(own);
  // Most budgets leave room within one workload, and need no search.
  if (desiredHealthy(budget, ownScale) < ownScale) return ownScale;
  const changed = subjectsByNamespace(context).get(budget.namespace) ?? [own];
  const changedOwners = new Set(changed.map(({ object }) => refKey(topOwner(view, object))));
  const others = podsSelected(view, budget.namespace, budget.selector).filter(
    (pod) => !pod.deleting && !changedOwners.has(refKey(topOwner(view, pod))),
  );
  const selected = changed.filter(({ pod }) => selects(budget.selector, pod.labels));
  return selected.reduce((sum, subject) => sum + fullScale(subject), others.length);
}
