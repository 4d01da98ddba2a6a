import { rolloutDeadlock } from '../checks/placement/rollout-deadlock.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { Runner } from '../cluster/pod-or-workload.js';
import type { DecidedFinding } from '../policy/decision.js';
import type { Examiner } from './evaluator.js';
import { controllerIn } from './owners.js';
import { imagesAsWitnessed } from './pull-errors.js';
import { explains, familyOf, type Hang, hangsOf, rejectionOf } from './stuck-state.js';
import type { AuditFinding, Owner } from './types.js';

/** The cause of each of the owner's hanging pods. Pods that hang for one cause share one finding. */
export function stuckPods(owner: Owner, examiner: Examiner): AuditFinding[] {
  const byCause = new Map<string, AuditFinding & { stuckPods: string[] }>();
  const judged = new Judgements(examiner);
  for (const pod of owner.pods) {
    const hangs = hangsOrRejection(pod, examiner);
    if (hangs.length === 0) continue;
    for (const finding of causesOf(pod, hangs, judged.of(pod, hangs), examiner)) {
      const key = `${finding.check} ${finding.cause} ${finding.certainty} ${finding.action}`;
      if (!byCause.get(key)?.stuckPods.push(pod.name)) byCause.set(key, { ...finding, stuckPods: [pod.name] });
    }
  }
  return [...byCause.values()];
}

/** A controller's rejected pods linger long after it has recovered, so they count only while it lacks pods. */
function hangsOrRejection(pod: PodFact, { scene }: Examiner): Hang[] {
  const says = pod.controller ? undefined : rejectionOf(pod);
  return says ? [{ stage: 'rejected', says }] : hangsOf(pod, scene);
}

/** Those that explain where it hangs come first, then the certain ones that it would meet afterwards. */
function causesOf(pod: PodFact, hangs: Hang[], findings: DecidedFinding[], examiner: Examiner): AuditFinding[] {
  const isOverdue = !(Date.parse(pod.createdAt ?? '') > examiner.scene.patientSince);
  const causes = new Map<DecidedFinding, string | undefined>();
  for (const hang of hangs) {
    const isEvident = isOverdue || hang.says !== undefined;
    const own = findings.filter((each) => explains(each, hang.stage) && (isEvident || each.certainty === 'certain'));
    for (const finding of own) causes.set(finding, hang.says);
    // A crash is the application's own affair, unless a check knows better.
    if (own.length === 0 && isEvident && hang.stage !== 'crashing')
      causes.set(examiner.unexplained(pod, hang), hang.says);
  }
  if (pod.status.phase !== 'Running') {
    for (const each of findings) if (each.certainty === 'certain' && !causes.has(each)) causes.set(each, undefined);
  }
  return [...causes].map(([finding, clusterSays]) => ({ ...finding, when: 'now', clusterSays }));
}

/** Judges pods that are alike once. */
class Judgements {
  // Siblings in a view share one spec object.
  private readonly bySpec = new Map<PodFact['spec'], Map<string, DecidedFinding[]>>();
  private readonly deadlocks = new Map<Runner, DecidedFinding[]>();

  constructor(private readonly examiner: Examiner) {}

  of(pod: PodFact, hangs: readonly Hang[]): DecidedFinding[] {
    const alike = this.bySpec.get(pod.spec) ?? new Map<string, DecidedFinding[]>();
    const key = JSON.stringify([pod.nodeName, hangs, pod.labels, pod.annotations, pod.status.images]);
    const findings = alike.get(key) ?? this.judge(pod, hangs);
    this.bySpec.set(pod.spec, alike.set(key, findings));
    return findings;
  }

  private judge(pod: PodFact, [hang]: readonly Hang[]): DecidedFinding[] {
    const { examiner } = this;
    const asked: PodFact = hang?.stage === 'rejected' ? { ...pod, status: { phase: 'Pending', ready: false } } : pod;
    const findings = examiner.asItStands(asked, imagesAsWitnessed(pod, examiner.scene)).filter(({ rule }) => !rule);
    const deadlock = hang?.stage === 'scheduling' ? this.deadlockAbove(pod) : [];
    if (deadlock.length === 0) return findings;
    return [...deadlock, ...findings.filter(({ check }) => !['placement', 'volumes'].includes(familyOf(check) ?? ''))];
  }

  /** Alone, the new pod of a deadlocked rollout seems merely to lack room. Only its workload shows why it always will. */
  private deadlockAbove(pod: PodFact): DecidedFinding[] {
    const { view } = this.examiner.scene;
    const controller = controllerIn(view, pod);
    const workload = controller && (controllerIn(view, controller) ?? controller);
    if (workload?.kind !== 'Deployment' && workload?.kind !== 'DaemonSet') return [];
    const found =
      this.deadlocks.get(workload) ??
      this.examiner.asItStands(workload).filter(({ check }) => check === rolloutDeadlock.id);
    this.deadlocks.set(workload, found);
    return found;
  }
}
