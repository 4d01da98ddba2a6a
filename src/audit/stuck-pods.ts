import { rolloutDeadlock } from '../checks/placement/rollout-deadlock.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { PodOrWorkload } from '../cluster/pod-or-workload.js';
import type { DecidedFinding } from '../policy/decision.js';
import type { AuditEvaluator } from './evaluator.js';
import { controllerIn } from './owners.js';
import { withPreemptor } from './preemption.js';
import { imageFactsFromStatus } from './pull-errors.js';
import { explains, familyOf, rejectionOf, type StuckState, stuckStatesOf } from './stuck-state.js';
import type { AuditFinding, Owner } from './types.js';

/** Explains each of the owner's stuck pods. Pods that are stuck for the same cause share one finding. */
export function stuckPods(owner: Owner, evaluator: AuditEvaluator): AuditFinding[] {
  const byCause = new Map<string, AuditFinding & { stuckPods: string[] }>();
  const evaluations = new PodEvaluations(evaluator);
  for (const pod of owner.pods) {
    const states = stuckStatesOrRejection(pod, evaluator);
    if (states.length === 0) continue;
    for (const finding of causesOf(pod, states, evaluations.of(pod, states), evaluator)) {
      const key = `${finding.check} ${finding.cause} ${finding.certainty} ${finding.action}`;
      if (!byCause.get(key)?.stuckPods.push(pod.name)) byCause.set(key, { ...finding, stuckPods: [pod.name] });
    }
  }
  return [...byCause.values()];
}

/**
 * A rejection counts here only for a bare Pod. A controller's rejected pods remain long after it has recovered, so
 * `stuckControllers` reports them only while it lacks pods.
 */
function stuckStatesOrRejection(pod: PodFact, { context }: AuditEvaluator): StuckState[] {
  const says = pod.controller ? undefined : rejectionOf(pod);
  return says ? [{ step: 'rejected', says }] : stuckStatesOf(pod, context);
}

/** First the findings that explain the step where the pod is stuck, then the `certain` ones for later steps. */
function causesOf(
  pod: PodFact,
  states: StuckState[],
  findings: DecidedFinding[],
  evaluator: AuditEvaluator,
): AuditFinding[] {
  const isOverdue = !(Date.parse(pod.createdAt ?? '') > evaluator.context.graceCutoff);
  const causes = new Map<DecidedFinding, string | undefined>();
  for (const state of states) {
    const isEvident = isOverdue || state.says !== undefined;
    const own = findings.filter((each) => explains(each, state.step) && (isEvident || each.certainty === 'certain'));
    for (const finding of own) causes.set(finding, state.says);
    // A crash is the application's own problem, so it is reported only if a check explains it.
    if (own.length === 0 && isEvident && state.step !== 'crashing')
      causes.set(evaluator.unexplained(pod, state), state.says);
  }
  if (pod.status.phase !== 'Running') {
    for (const each of findings) if (each.certainty === 'certain' && !causes.has(each)) causes.set(each, undefined);
  }
  return [...causes].map(([finding, clusterSays]) => ({ ...finding, when: 'now', clusterSays }));
}

/** Evaluates identical pods only once. */
class PodEvaluations {
  // Siblings in a view share one spec object.
  private readonly bySpec = new Map<PodFact['spec'], Map<string, DecidedFinding[]>>();
  private readonly deadlocks = new Map<PodOrWorkload, DecidedFinding[]>();

  constructor(private readonly evaluator: AuditEvaluator) {}

  of(pod: PodFact, states: readonly StuckState[]): DecidedFinding[] {
    const alike = this.bySpec.get(pod.spec) ?? new Map<string, DecidedFinding[]>();
    const key = JSON.stringify([pod.nodeName, states, pod.labels, pod.annotations, pod.status.images]);
    const findings = alike.get(key) ?? this.evaluate(pod, states);
    this.bySpec.set(pod.spec, alike.set(key, findings));
    return findings;
  }

  private evaluate(pod: PodFact, [state]: readonly StuckState[]): DecidedFinding[] {
    const { evaluator } = this;
    const asked: PodFact = state?.step === 'rejected' ? { ...pod, status: { phase: 'Pending', ready: false } } : pod;
    const findings = evaluator
      .asItStands(asked, imageFactsFromStatus(pod, evaluator.context))
      .filter(({ rule }) => !rule)
      .map((finding) => withPreemptor(finding, pod, evaluator.context.view));
    const deadlock = state?.step === 'scheduling' ? this.deadlockAbove(pod) : [];
    if (deadlock.length === 0) return findings;
    return [...deadlock, ...findings.filter(({ check }) => !['placement', 'volumes'].includes(familyOf(check) ?? ''))];
  }

  /**
   * Finds a rollout deadlock in the pod's workload. On its own, the new pod seems only to lack capacity. The workload
   * shows why that capacity will never be freed.
   */
  private deadlockAbove(pod: PodFact): DecidedFinding[] {
    const { view } = this.evaluator.context;
    const controller = controllerIn(view, pod);
    const workload = controller && (controllerIn(view, controller) ?? controller);
    if (workload?.kind !== 'Deployment' && workload?.kind !== 'DaemonSet') return [];
    const found =
      this.deadlocks.get(workload) ??
      this.evaluator.asItStands(workload).filter(({ check }) => check === rolloutDeadlock.id);
    this.deadlocks.set(workload, found);
    return found;
  }
}
