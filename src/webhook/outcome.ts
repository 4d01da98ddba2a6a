import type { NotChecked } from '../checks/finding.js';
import type { Fact } from '../cluster/facts/fact.js';
import type { GapCause } from '../cluster/gap.js';
import type { DecidedFinding } from '../policy/decision.js';
import type { PatchOperation } from '../policy/document.js';

export const VERDICTS = ['allowed', 'warned', 'denied', 'mutated', 'skipped', 'not_checked'] as const;

export type Verdict = (typeof VERDICTS)[number];

/** The result of one review, from which the response, the metrics and the Events are made. */
export interface Outcome {
  /** The object under review. Absent if it was not evaluated. */
  fact?: Fact;
  /** The version that it replaces, or null if it is new. Absent for a deletion. */
  previous?: Fact | null;
  findings: readonly DecidedFinding[];
  gaps: readonly NotChecked[];
  patch?: readonly PatchOperation[];
  mutations?: readonly string[];
}

export const SKIPPED: Outcome = { findings: [], gaps: [] };

export function notChecked(cause: GapCause, reason: string): Outcome {
  return { findings: [], gaps: [{ cause, reason }] };
}

export function verdictOf(outcome: Outcome): Verdict {
  if (outcome === SKIPPED) return 'skipped';
  if (outcome.findings.some(({ action }) => action === 'deny')) return 'denied';
  if (outcome.findings.some(({ action }) => action === 'warn')) return 'warned';
  if (outcome.patch?.length) return 'mutated';
  return outcome.gaps.length > 0 ? 'not_checked' : 'allowed';
}
