import type { NotChecked } from '../checks/finding.js';
import { refOf } from '../cluster/facts/meta.js';
import { AuditEvaluator } from './evaluator.js';
import { findingsOnNextRollout } from './next-rollout.js';
import { stuckControllers } from './stuck-controllers.js';
import { stuckPods } from './stuck-pods.js';
import { familyOf } from './stuck-state.js';
import type { AuditContext, AuditFinding, Owner, OwnerAudit } from './types.js';

/** Reports what is stuck now, what will be stuck next time, and which rules are broken. Each cause is reported once. */
export function auditOwner(owner: Owner, context: AuditContext): OwnerAudit {
  const evaluator = new AuditEvaluator(context);
  const present = [...stuckPods(owner, evaluator), ...stuckControllers(owner, evaluator)];
  const onNextRollout = findingsOnNextRollout(owner, evaluator);
  const findings = [
    ...present.map((now) => ({ ...now, atAdmission: onNextRollout.find((next) => isSame(now, next))?.atAdmission })),
    ...onNextRollout.filter((next) => next.rule || !present.some((now) => isSame(now, next))),
  ];
  const gaps = new Map<string, NotChecked>();
  for (const gap of evaluator.notChecked) gaps.set(`${gap.check} ${gap.reason}`, { ...gap, object: refOf(owner) });
  return { owner, findings, notChecked: [...gaps.values()] };
}

/**
 * Whether two findings have the same cause. A pod and its workload describe a lack of capacity differently, so in those
 * families only the check is compared.
 */
function isSame(now: AuditFinding, next: AuditFinding): boolean {
  const isAboutCapacity = ['placement', 'volumes', 'creation'].includes(familyOf(now.check) ?? '');
  return now.check === next.check && (isAboutCapacity || now.cause === next.cause);
}
