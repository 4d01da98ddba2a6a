import { type Finding, findingOf, type NotChecked, UNEXPLAINED } from '../checks/finding.js';
import type { ImageLookup } from '../checks/images/image-facts.js';
import { namespaceLabelsOf } from '../cluster/admission-match.js';
import { refOf } from '../cluster/facts/meta.js';
import type { PodOrWorkload } from '../cluster/pod-or-workload.js';
import { selects } from '../kube/selectors.js';
import { decide } from '../policy/decide.js';
import type { Action, DecidedFinding } from '../policy/decision.js';
import { review } from '../policy/review.js';
import { scopesOf } from '../policy/scope.js';
import { STEP_WORDS, type StuckState } from './stuck-state.js';
import type { AuditContext } from './types.js';

const NO_CHANGE = { applied: [] };

// The name starts with `system:`, so that a bare Pod does not count as one that a person creates by hand.
const AUDIT_USER = { username: 'system:podflight:audit', groups: [] };

/** Evaluates existing objects with the engine and the policy, and collects what could not be checked. */
export class AuditEvaluator {
  readonly notChecked: NotChecked[] = [];

  constructor(readonly context: AuditContext) {}

  /** Evaluates a Pod in its current state, or the pods that a workload still lacks. */
  asItStands(fact: PodOrWorkload, images = this.context.images): DecidedFinding[] {
    return this.review(fact, false, images);
  }

  /** Evaluates a workload as if its update strategy replaced all its pods now. */
  ifRestarted(fact: PodOrWorkload): DecidedFinding[] {
    return this.review(fact, true, this.context.images);
  }

  /**
   * The finding for a stall that no check explains. It goes through the policy, so it can be excused like any other.
   */
  unexplained(fact: PodOrWorkload, { step }: StuckState): DecidedFinding {
    const { policy, view, now, images } = this.context;
    const object = refOf(fact);
    const describe = `kubectl describe -n ${fact.namespace} ${fact.kind.toLowerCase()}/${fact.name}`;
    const finding = findingOf(UNEXPLAINED, object, 1, {
      doubts: [{ code: 'unknown-cause', text: 'the cause is unknown, so it may clear by itself' }],
      field: '',
      message: `it ${STEP_WORDS[step]}, and podflight has no explanation`,
      symptom: '',
      fix: step === 'pulling' && !images ? `audit with --probe-registries, or see ${describe}` : `see ${describe}`,
      cause: step,
    });
    return decide(policy, finding, scopesOf(NO_CHANGE, view)(object), now);
  }

  /** What the webhook would do with this finding if its object were created now. */
  atAdmission(finding: Finding): Action {
    const { policy, view, now } = this.context;
    if (!selects(policy.webhookNamespaces ?? {}, namespaceLabelsOf(view, finding.object.namespace))) return 'off';
    const request = { entryPoint: 'admission', now, operation: 'CREATE', user: AUDIT_USER } as const;
    const circumstances = { request, isUnchanged: false, isRollback: false, before: [] };
    return decide(policy, finding, scopesOf(NO_CHANGE, view)(finding.object), now, circumstances).action;
  }

  private review(fact: PodOrWorkload, restart: boolean, images: ImageLookup | undefined): DecidedFinding[] {
    const { policy, view, now, rawOf } = this.context;
    const change = { applied: [{ fact, raw: rawOf(fact), previous: fact }] };
    const decision = review(policy, change, view, { entryPoint: 'audit', now, restart }, images);
    for (const gap of decision.notChecked) this.notChecked.push(gap);
    return decision.findings;
  }
}
