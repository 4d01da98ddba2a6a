import { type Fields, isMap } from '../../util/json.js';
import { holdsVariable } from '../../util/variables.js';
import { parseQuantity } from '../quantity.js';
import type { Schema } from './schema.js';

export interface FieldError {
  path: readonly (string | number)[];
  /** Such as `must be a list, not a string`. It quotes no value but a quantity. */
  problem: string;
  /** The value is a `${VAR}` that something will replace before it is applied. */
  isVariable: boolean;
}

const LONGEST_QUOTED_QUANTITY = 40;

const WANTED: Record<Schema['is'], string> = {
  string: 'a string',
  integer: 'a whole number',
  boolean: 'true or false',
  quantity: 'a quantity such as 500m, 2 or 128Mi',
  intOrString: 'a whole number or a string',
  list: 'a list',
  map: 'a map',
  object: 'a map',
  verbatim: 'anything',
};

function fits(value: unknown, { is }: Schema): boolean {
  switch (is) {
    case 'string':
      return typeof value === 'string';
    case 'boolean':
      return typeof value === 'boolean';
    case 'integer':
      return Number.isInteger(value);
    case 'intOrString':
      return typeof value === 'string' || Number.isInteger(value);
    case 'quantity':
      return (typeof value === 'string' || typeof value === 'number') && parseQuantity(value) !== undefined;
    case 'list':
      return Array.isArray(value);
    case 'verbatim':
      return true;
    default:
      return isMap(value);
  }
}

function emptyValue({ is }: Schema): unknown {
  if (is === 'list') return [];
  if (is === 'map' || is === 'object') return {};
  return is === 'string' ? '' : is === 'boolean' ? false : 0;
}

function describeType(value: unknown): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return `a ${typeof value}`;
}

function problemOf(value: unknown, { is }: Schema): string {
  const problem = `must be ${WANTED[is]}, not`;
  if (is === 'quantity' && typeof value === 'string') {
    return `${problem} ${JSON.stringify(value.slice(0, LONGEST_QUOTED_QUANTITY))}`;
  }
  if (is === 'string' && typeof value !== 'object') return `${problem} ${describeType(value)}: put it in quotes`;
  if (typeof value === 'number' && (is === 'integer' || is === 'intOrString')) return `${problem} a fraction`;
  const isQuoted =
    (is === 'integer' && /^\d+$/.test(`${value}`)) || (is === 'boolean' && /^(true|false)$/.test(`${value}`));
  return `${problem} ${describeType(value)}${typeof value === 'string' && isQuoted ? ': remove the quotes' : ''}`;
}

function dropNulls(value: unknown): void {
  if (Array.isArray(value)) for (const item of value) dropNulls(item);
  else if (isMap(value)) {
    for (const key in value) {
      if (value[key] === null) delete value[key];
      else dropNulls(value[key]);
    }
  }
}

/** Makes an object fit its schema, in place. Removes nulls and wrongly typed fields, and returns the field errors. */
export function validateFields(root: Fields, rootSchema: Schema): FieldError[] {
  const fieldErrors: FieldError[] = [];
  const path: (string | number)[] = [];

  function accepts(step: string | number, value: unknown, schema: Schema): boolean {
    path.push(step);
    const isFit = fits(value, schema);
    if (!isFit)
      fieldErrors.push({ path: [...path], problem: problemOf(value, schema), isVariable: holdsVariable(value) });
    else if (schema.is === 'list') validateList(value as unknown[], schema.of);
    else if (schema.is === 'map' || schema.is === 'object') validateMap(value as Fields, schema);
    path.pop();
    return isFit;
  }

  // A bad item becomes an empty value and is not removed, because findings name items by their index.
  function validateList(items: unknown[], schema: Schema): void {
    for (let index = 0; index < items.length; index++) {
      if (items[index] !== null && accepts(index, items[index], schema)) continue;
      items[index] = emptyValue(schema);
      accepts(index, items[index], schema);
    }
  }

  function validateMap(fields: Fields, schema: Schema): void {
    for (const key in fields) {
      const value = fields[key];
      const wanted = schema.is === 'object' ? schema.fields.get(key) : schema.is === 'map' ? schema.of : undefined;
      if (value === null && schema.is === 'map' && schema.keepsNullKeys) fields[key] = '';
      else if (value === null || (wanted && !accepts(key, value, wanted))) delete fields[key];
      else if (!wanted) dropNulls(value);
    }
    if (schema.is === 'object') for (const [key, wanted] of schema.required) fields[key] ??= emptyValue(wanted);
  }

  validateMap(root, rootSchema);
  return fieldErrors;
}
