import type { PodFact } from '../cluster/facts/pod.js';
import type { Runner } from '../cluster/pod-or-workload.js';
import type { DecidedFinding } from '../policy/decision.js';
import type { Examiner } from './evaluator.js';
import { rootsOf } from './owners.js';
import { familyOf } from './stuck-state.js';
import type { AuditFinding, Owner } from './types.js';

/** What the owner's next restart, rollout or run will meet, and the policy's own rules that it breaks. */
export function foresee(owner: Owner, examiner: Examiner): AuditFinding[] {
  const roots = rootsOf(owner, examiner.scene.view);
  const found = [
    ...roots.flatMap((root) => (root.kind === 'Pod' ? forPod(root, examiner) : examiner.ifRestarted(root))),
    ...samplesForRules(owner, roots, examiner).flatMap((fact) => examiner.asItStands(fact).filter(({ rule }) => rule)),
  ];
  const byCause = new Map<string, AuditFinding>();
  for (const finding of found) {
    const key = `${finding.check} ${finding.cause}`;
    if (byCause.has(key)) continue;
    byCause.set(key, { ...finding, when: finding.rule ? 'rule' : 'next', atAdmission: examiner.atAdmission(finding) });
  }
  return [...byCause.values()];
}

/** A Pod without a template keeps its node and volumes. Restarting a container reads its environment again. */
function forPod(pod: PodFact, examiner: Examiner): DecidedFinding[] {
  const isOver = pod.spec.restartPolicy === 'Never' && !pod.controller;
  const mayRecur = ({ check }: DecidedFinding): boolean =>
    pod.status.phase !== 'Running' || (!isOver && familyOf(check) === 'references');
  return examiner.asItStands(pod).filter((finding) => finding.rule || mayRecur(finding));
}

/** A rule sees a controller's own objects only if it names their kind. One of each such kind stands for the rest. */
function samplesForRules({ workloads, pods }: Owner, roots: readonly Runner[], { scene }: Examiner): Runner[] {
  const kinds = new Set([...scene.policy.rules.values()].flatMap(({ match }) => match?.kinds ?? []));
  return [...kinds].flatMap((kind) => {
    const own = [...workloads, ...pods].filter(
      (fact) => fact.kind === kind && (fact.kind === 'Pod' || fact.template) && !roots.includes(fact),
    );
    return own.find(scene.rawOf) ?? own[0] ?? [];
  });
}
