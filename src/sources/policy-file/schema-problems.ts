import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import { pathIn } from '../../policy/rules/violations.js';
import { type Problem, suggestion } from './problems.js';

const TYPES: Record<string, string> = {
  string: 'a string',
  object: 'a map',
  array: 'a list',
  boolean: 'true or false',
  number: 'a number',
  integer: 'a whole number',
};

// A validator usually runs only once, so these options make it fast to compile. Tests validate the schemas themselves.
const OPTIONS: Options = {
  allErrors: true,
  verbose: true,
  strict: false,
  meta: false,
  validateSchema: false,
  inlineRefs: false,
  code: { optimize: false },
};

const validators = new Map<object, ValidateFunction>();

/** Validates a value against one of podflight's own schemas. Each schema is compiled once. */
export function schemaProblems(schema: object, value: unknown): Problem[] {
  const validate = validators.get(schema) ?? new Ajv(OPTIONS).compile(schema);
  validators.set(schema, validate);
  return validate(value) ? [] : problemsOf(value, validate.errors ?? []);
}

/** Rewrites a validator's errors for users, with one problem for each field. */
export function problemsOf(root: unknown, errors: readonly ErrorObject[]): Problem[] {
  const byField = new Map<string, Problem>();
  for (const error of errors) {
    if (error.keyword === 'if') continue;
    const problem = problemOf(root, error);
    const key = JSON.stringify(problem.path);
    if (!byField.has(key)) byField.set(key, problem);
  }
  return [...byField.values()];
}

function problemOf(root: unknown, error: ErrorObject): Problem {
  const { keyword, params, parentSchema } = error;
  const path = pathIn(root, error.instancePath);
  if (keyword === 'additionalProperties') {
    const hint = suggestion(params.additionalProperty, Object.keys(parentSchema?.properties ?? {}));
    return { path: [...path, params.additionalProperty], problem: `is not a known field${hint}` };
  }
  if (params.missingProperty) {
    const problem = params.property ? `is required with ${params.property}` : 'is required';
    return { path: [...path, params.missingProperty], problem };
  }
  return { path, problem: wrongValue(error) };
}

function wrongValue({ keyword, params, data, message = 'is not valid' }: ErrorObject): string {
  if (keyword === 'minItems' || keyword === 'minLength') return 'must not be empty';
  if (keyword === 'enum') {
    const value = typeof data === 'object' ? 'that' : JSON.stringify(data);
    return `cannot be ${data === null ? 'empty' : value}${suggestion(String(data), params.allowedValues)}`;
  }
  if (keyword !== 'type') return message;
  const wanted: string[] = [params.type].flat();
  const needsQuotes = wanted.includes('string') && (typeof data === 'number' || typeof data === 'boolean');
  return `must be ${wanted.map((type) => TYPES[type] ?? type).join(' or ')}${needsQuotes ? ': put it in quotes' : ''}`;
}
