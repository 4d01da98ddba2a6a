import type { PodFact } from '../cluster/facts/pod.js';
import type { PodOrWorkload } from '../cluster/pod-or-workload.js';
import type { DecidedFinding } from '../policy/decision.js';
import type { AuditEvaluator } from './evaluator.js';
import { rootsOf } from './owners.js';
import { familyOf } from './stuck-state.js';
import type { AuditFinding, Owner } from './types.js';

/** The findings for the owner's next restart, rollout or run, and the policy's own rules that it breaks. */
export function findingsOnNextRollout(owner: Owner, evaluator: AuditEvaluator): AuditFinding[] {
  const roots = rootsOf(owner, evaluator.context.view);
  const found = [
    ...roots.flatMap((root) => (root.kind === 'Pod' ? forPod(root, evaluator) : evaluator.ifRestarted(root))),
    ...samplesForRules(owner, roots, evaluator).flatMap((fact) =>
      evaluator.asItStands(fact).filter(({ rule }) => rule),
    ),
  ];
  const byCause = new Map<string, AuditFinding>();
  for (const finding of found) {
    const key = `${finding.check} ${finding.cause}`;
    if (byCause.has(key)) continue;
    byCause.set(key, { ...finding, when: finding.rule ? 'rule' : 'next', atAdmission: evaluator.atAdmission(finding) });
  }
  return [...byCause.values()];
}

/**
 * A running Pod without a workload keeps its node and volumes. Only its references can fail later, because a restarted
 * container reads its environment again.
 */
function forPod(pod: PodFact, evaluator: AuditEvaluator): DecidedFinding[] {
  const isOver = pod.spec.restartPolicy === 'Never' && !pod.controller;
  const mayRecur = ({ check }: DecidedFinding): boolean =>
    pod.status.phase !== 'Running' || (!isOver && familyOf(check) === 'references');
  return evaluator.asItStands(pod).filter((finding) => finding.rule || mayRecur(finding));
}

/** A rule applies to controlled objects only if it names their kind. This picks one sample of each named kind. */
function samplesForRules(
  { workloads, pods }: Owner,
  roots: readonly PodOrWorkload[],
  { context }: AuditEvaluator,
): PodOrWorkload[] {
  const kinds = new Set([...context.policy.rules.values()].flatMap(({ match }) => match?.kinds ?? []));
  return [...kinds].flatMap((kind) => {
    const own = [...workloads, ...pods].filter(
      (fact) => fact.kind === kind && (fact.kind === 'Pod' || fact.template) && !roots.includes(fact),
    );
    return own.find(context.rawOf) ?? own[0] ?? [];
  });
}
