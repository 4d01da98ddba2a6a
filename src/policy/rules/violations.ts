import type { ErrorObject } from 'ajv';
import type { Path, Violation } from './rule.js';

// When one of these keywords fails, the errors of its subschemas are not reported.
const SUMMARY_KEYWORDS = new Set(['anyOf', 'oneOf', 'contains', 'propertyNames']);

/** The steps of a JSON Pointer into `root`, with list positions as numbers. */
export function pathIn(root: unknown, pointer: string): Path {
  let value = root;
  return pointer
    .split('/')
    .slice(1)
    .map((escaped) => {
      const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
      const step = Array.isArray(value) ? Number(key) : key;
      value = (value as Record<string | number, unknown> | undefined)?.[step];
      return step;
    });
}

function isDetailOf(error: ErrorObject, summary: ErrorObject): boolean {
  if (error === summary || !`${error.instancePath}/`.startsWith(`${summary.instancePath}/`)) return false;
  return error.schemaPath.startsWith(`${summary.schemaPath}/`) || error.schemaPath.startsWith('#/$defs/');
}

function demandOf({ keyword, params, message = 'is not allowed', schema }: ErrorObject): string {
  const quoted = (values: unknown[]): string => values.map((value) => JSON.stringify(value)).join(', ');
  const { const: forbidden, enum: allForbidden } = (keyword === 'not' ? schema : {}) as Record<string, unknown>;
  if (keyword === 'const') return `must be ${quoted([params.allowedValue])}`;
  if (keyword === 'enum') return `must be one of ${quoted(params.allowedValues)}`;
  if (keyword === 'minItems') return `must have at least ${params.limit} items`;
  if (keyword === 'maxItems') return `must have at most ${params.limit} items`;
  if (keyword === 'anyOf' || keyword === 'oneOf') return "must fit one of the rule's alternatives";
  if (keyword === 'contains') return 'must have an item that fits the rule';
  if (keyword === 'propertyNames') return `must not have the key ${quoted([params.propertyName])}`;
  if (forbidden !== undefined) return `must not be ${quoted([forbidden])}`;
  if (Array.isArray(allForbidden)) return `must be none of ${quoted(allForbidden)}`;
  if (keyword === 'not') return 'must not match the schema under "not"';
  return keyword === 'false schema' ? 'must not be set' : message.replace('NOT', 'not');
}

function violationOf(target: object, error: ErrorObject): Violation {
  const path = pathIn(target, error.instancePath);
  const { missingProperty, additionalProperty, unevaluatedProperty } = error.params;
  if (missingProperty !== undefined)
    return { path: [...path, missingProperty], value: undefined, demand: 'must be set' };
  const extra = additionalProperty ?? unevaluatedProperty;
  if (extra === undefined) return { path, value: error.data, demand: demandOf(error) };
  return { path: [...path, extra], value: (error.data as Record<string, unknown>)[extra], demand: 'must not be set' };
}

/** The validator's errors, one for each field at fault. */
export function violationsOf(target: object, errors: readonly ErrorObject[]): Violation[] {
  const summaries = errors.filter(({ keyword }) => SUMMARY_KEYWORDS.has(keyword));
  const relevant = errors.filter(
    (error) => error.keyword !== 'if' && !summaries.some((summary) => isDetailOf(error, summary)),
  );
  const byField = new Map<string, Violation>();
  for (const error of relevant.length ? relevant : errors) {
    const violation = violationOf(target, error);
    const key = violation.path.join('\n');
    if (!byField.has(key)) byField.set(key, violation);
  }
  return [...byField.values()].sort((a, b) => comparePaths(a.path, b.path));
}

// Violations are sorted, because the validator follows the order of the schema's keys, and Helm and formatters change
// it.
function comparePaths(a: Path, b: Path): number {
  const at = a.findIndex((step, index) => step !== b[index]);
  const [left, right] = [a[at], b[at]];
  if (left === undefined || right === undefined) return a.length - b.length;
  return left < right ? -1 : 1;
}
