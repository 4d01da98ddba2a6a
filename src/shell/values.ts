// Text that is not known before the pod runs is marked by characters from Unicode's private-use area.

/** Any text. */
export const UNKNOWN = '\uE000';
/** An exit status other than 0. */
export const NONZERO = '\uE001';
/** What an HTTP client prints when it cannot connect. */
export const CONNECTION_ERROR = '\uE002';
export const POD_NAME = '\uE003';
export const NAMESPACE = '\uE004';
export const HOSTNAME = '\uE005';
/** The output of `hostname -f`. */
export const FULL_HOSTNAME = '\uE006';

const MARKED = /[\uE000-\uE006]/;

export const LONGEST_VALUE = 16_384;

/** Undefined means that it could be true or false. */
export type Truth = boolean | undefined;

export function isKnown(text: string): boolean {
  return !MARKED.test(text);
}

export function not(truth: Truth): Truth {
  return truth === undefined ? undefined : !truth;
}

export function integerOf(text: string | undefined): number | undefined {
  return text !== undefined && /^[+-]?\d{1,15}$/.test(text.trim()) ? Number(text) : undefined;
}
