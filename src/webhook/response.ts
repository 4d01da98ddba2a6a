import type { WebhookResponse } from './admission-review.js';
import type { Outcome } from './outcome.js';
import { denialOf, describeGaps, shortened, warningsOf } from './wording.js';

const AUDITED_FINDINGS = 20;
const LONGEST_AUDIT_TEXT = 1024;

export function responseOf(uid: string, outcome: Outcome): WebhookResponse {
  const { findings, gaps, patch } = outcome;
  if (findings.length === 0 && gaps.length === 0 && !patch?.length) return { uid, allowed: true };
  const denials = findings.filter(({ action }) => action === 'deny');
  const warnings = warningsOf(
    findings.filter(({ action }) => action === 'warn'),
    gaps,
  );
  return {
    uid,
    allowed: denials.length === 0,
    // With the reason `Invalid`, kubectl may hide the message.
    ...(denials.length > 0 && { status: { code: 403, reason: 'Forbidden', message: denialOf(denials) } }),
    ...(warnings.length > 0 && { warnings }),
    ...(!!patch?.length && { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') }),
    auditAnnotations: auditAnnotationsOf(outcome),
  };
}

/** The API server puts the webhook's name and a slash before each key. */
function auditAnnotationsOf({ findings, gaps, mutations = [] }: Outcome): Record<string, string> {
  const audited = findings
    .filter(({ action, excused }) => action !== 'off' || excused !== undefined)
    .slice(0, AUDITED_FINDINGS)
    .map(({ check, certainty, doubts, action, field, excused }) => ({
      check,
      certainty,
      doubts: doubts.map(({ code }) => code),
      action,
      field,
      excused,
    }));
  return {
    ...(audited.length > 0 && { findings: JSON.stringify(audited) }),
    ...(gaps.length > 0 && { 'not-checked': shortened(describeGaps(gaps).join('; '), LONGEST_AUDIT_TEXT) }),
    ...(mutations.length > 0 && { mutations: shortened(mutations.join('; '), LONGEST_AUDIT_TEXT) }),
  };
}
