// Loaded only for a policy that has rules: the validator and the pattern engine are slow to import.
import type { FuncKeywordDefinition, SchemaValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import jsonPatch, { type Operation } from 'fast-json-patch';
import { RE2JS } from 're2js';
import { parseQuantity } from '../../kube/quantity.js';
import type { PatchOperation, RuleDocument } from '../document.js';
import { compileMatch } from '../match.js';
import type { Rule } from './rule.js';
import { pathIn, violationsOf } from './violations.js';

const QUANTITY_KEYWORDS: Record<string, [string, (value: bigint, limit: bigint) => boolean]> = {
  minQuantity: ['at least', (value, limit) => value >= limit],
  maxQuantity: ['at most', (value, limit) => value <= limit],
  exclusiveMinQuantity: ['more than', (value, limit) => value > limit],
  exclusiveMaxQuantity: ['less than', (value, limit) => value < limit],
};

export function quantityOf(value: unknown): bigint | undefined {
  return typeof value === 'string' || typeof value === 'number' ? parseQuantity(value) : undefined;
}

export function isQuantityKeyword(keyword: string): boolean {
  return Object.hasOwn(QUANTITY_KEYWORDS, keyword);
}

function quantityKeywords(): FuncKeywordDefinition[] {
  return Object.entries(QUANTITY_KEYWORDS).map(([keyword, [words, holds]]) => {
    const validate: SchemaValidateFunction = (bound: unknown, data: unknown) => {
      const [value, limit] = [quantityOf(data), quantityOf(bound)];
      validate.errors = [
        { keyword, params: {}, message: `must be ${value === undefined ? 'a quantity of ' : ''}${words} ${bound}` },
      ];
      // A `$data` reference to a field that is not set sets no limit.
      return limit === undefined || (value !== undefined && holds(value, limit));
    };
    return { keyword, $data: true, validate };
  });
}

/** A pattern that runs in time linear in its input. Throws on look-around and back-references. */
export function linearPattern(pattern: string): { test(text: string): boolean; toString(): string } {
  const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
  // The validator tells patterns apart by their text.
  return { test: (text) => compiled.test(text), toString: () => pattern };
}

export function createRuleValidator(): Ajv2020 {
  return new Ajv2020({
    allErrors: true,
    verbose: true,
    $data: true,
    addUsedSchema: false,
    allowMatchingProperties: true,
    strictTypes: false,
    strictTuples: false,
    code: { regExp: Object.assign((pattern: string) => linearPattern(pattern), { code: 'linearPattern' }) },
    keywords: quantityKeywords(),
  });
}

/** Lets `add` reach into maps and lists that do not exist yet, as most of a pod's do not. */
function addParents(root: object, pointer: string): void {
  const path = pathIn(undefined, pointer);
  let parent = root as Record<string, unknown>;
  for (const [index, step] of path.slice(0, -1).entries()) {
    if (!Object.hasOwn(parent, step) || parent[step] === null) {
      if (Array.isArray(parent) || step in {}) return;
      parent[step] = path[index + 1] === '-' || path[index + 1] === '0' ? [] : {};
    }
    parent = parent[step] as Record<string, unknown>;
  }
}

function applied<T extends object>(patch: readonly PatchOperation[], target: T): T | undefined {
  const copy: T = jsonPatch.deepClone(target);
  try {
    for (const operation of jsonPatch.deepClone(patch) as Operation[]) {
      if (operation.op === 'add') addParents(copy, operation.path);
      jsonPatch.applyOperation(copy, operation, true);
    }
    return copy;
  } catch {
    // A `test` operation failed, or the pod lacks a path of the patch.
    return undefined;
  }
}

/** Throws if the schema is not valid. */
export function compileRule(document: RuleDocument, validator: Ajv2020): Rule {
  const validate = validator.compile(document.schema);
  return {
    ...document,
    matches: compileMatch(document.match),
    violations: (target) => (validate(target) ? [] : violationsOf(target, validate.errors ?? [])),
    patched: (target) => document.patch && applied(document.patch, target),
  };
}
