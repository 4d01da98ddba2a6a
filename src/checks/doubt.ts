/** The kinds of reason why pods may start although a check found a problem. docs/architecture.md describes each. */
export const DOUBT_CODES = [
  'may-clear',
  'may-be-created',
  'autoscaler',
  'scheduler-choice',
  'other-scheduler',
  'by-chance',
  'rendering',
  'apply',
  'operator',
  'admission',
  'no-new-pod',
  'unseen-config',
  'version',
  'incomplete-view',
  'unconfirmed',
  'unknown-cause',
] as const;

export type DoubtCode = (typeof DOUBT_CODES)[number];

/** One reason why a finding may not come true. A finding is `certain` exactly when it has no doubt. */
export interface Doubt {
  code: DoubtCode;
  /** One plain sentence, starting in lower case. */
  text: string;
}

export const NO_DOUBTS: readonly Doubt[] = [];

/** A list of one doubt if the condition holds, and an empty list if not. Spread several to combine them. */
export function doubtIf(condition: unknown, code: DoubtCode, text: string): readonly Doubt[] {
  return condition ? [{ code, text }] : NO_DOUBTS;
}

/** The doubts as the end of a one-line message. */
export function describeDoubts(doubts: readonly Doubt[]): string {
  return doubts.map(({ text }) => `; doubt: ${text}`).join('');
}
