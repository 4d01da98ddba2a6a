import { FAILSAFE_SCHEMA, type Schema, Type } from 'js-yaml';

// kubectl reads YAML 1.1 without its dates and base-60 numbers, so `on` is true, `0644` is 420 and `22:22` is a string.

const spellings = (...words: string[]): string[] =>
  words.flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)]);

const NULLS = new Set(['', '~', ...spellings('null')]);
const TRUES = new Set(spellings('true', 'yes', 'y', 'on'));
const BOOLEANS = new Set([...TRUES, ...spellings('false', 'no', 'n', 'off')]);
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|0[0-7]*|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

// In kubectl a `<<` overrides the keys above it, and in js-yaml it does not. So each is kept as a key of its own, and
// merged afterwards.
const MERGE_MARK = '\0<<';
let mergeCount = 0;

export function isMergeKey(value: unknown): boolean {
  return typeof value === 'string' && value.startsWith(MERGE_MARK);
}

/** The maps that a `<<` merges in, from the lowest precedence to the highest. */
export function mergedBy(value: unknown): unknown[] {
  return Array.isArray(value) ? value.toReversed() : [value];
}

function numberOf(text: string | null): number | undefined {
  if (!text || text.charCodeAt(0) > 0x39) return undefined;
  const digits = text.replaceAll('_', '');
  const [, sign, whole] = INTEGER.exec(digits) ?? [];
  if (whole) return (sign === '-' ? -1 : 1) * Number(/^0\d/.test(whole) ? `0o${whole}` : whole);
  if (FLOAT.test(digits)) return Number.isFinite(Number(digits)) ? Number(digits) : undefined;
  return NOT_FINITE.test(text) ? Number.NaN : undefined;
}

function scalar(name: string, resolve: (text: string) => boolean, construct: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve, construct });
}

const isNumber = (text: string): boolean => numberOf(text) !== undefined;

export const KUBECTL_SCHEMA: Schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => text === null || (text.length <= 4 && NULLS.has(text)),
      () => null,
    ),
    scalar(
      'bool',
      (text) => text?.length <= 5 && BOOLEANS.has(text),
      (text) => TRUES.has(text),
    ),
    scalar('float', isNumber, numberOf),
    scalar(
      'merge-key',
      (text) => text === '<<',
      () => `${MERGE_MARK}${mergeCount++}`,
    ),
  ],
  explicit: [
    scalar('int', isNumber, numberOf),
    scalar(
      'binary',
      () => true,
      (text) => Buffer.from(text ?? '', 'base64').toString(),
    ),
    // Any other tag is ignored.
    new Type('', { kind: 'scalar', multi: true, construct: (text) => text ?? '' }),
    new Type('', { kind: 'sequence', multi: true }),
    new Type('', { kind: 'mapping', multi: true }),
  ],
});
