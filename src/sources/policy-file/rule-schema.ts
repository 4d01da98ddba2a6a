// Finds the mistakes in a rule's schema that the validator would report without a location, or not at all.
import type { RuleDocument } from '../../policy/document.js';
import { isQuantityKeyword, linearPattern, quantityOf } from '../../policy/rules/compile.js';
import { CLUSTER_FACTS, CONTAINER_FACTS, POD_FACTS } from '../../policy/rules/facts.js';
import { isMap } from '../../util/json.js';
import type { Path } from '../files/lines.js';
import { type Problem, problemsThrownBy, suggestion } from './problems.js';

type Schema = Record<string, unknown>;

interface Place {
  schema: Schema;
  path: Path;
  /** The path from the rule's target to the field that this schema describes. Undefined if it is not a single field. */
  field?: readonly string[];
}

const SAME_VALUE = new Set(['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'dependentSchemas']);
const ITEMS = new Set(['items', 'prefixItems', 'contains', 'unevaluatedItems']);
const MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);
const OTHERS = new Set(['additionalProperties', 'unevaluatedProperties', 'propertyNames']);
const UNSUPPORTED: Record<string, string> = {
  $async: 'is not supported',
  $schema: 'must be left out: rules are always JSON Schema 2020-12',
  format: 'is not supported: use pattern',
};
const IMAGE_FIELDS = ['registry', 'repository', 'tag', 'digest'];

function* placesIn(schema: unknown, path: Path, field?: readonly string[]): Generator<Place> {
  if (!isMap(schema)) return;
  yield { schema, path, field };
  for (const [keyword, value] of Object.entries(schema)) {
    const kept = SAME_VALUE.has(keyword) || ITEMS.has(keyword) ? field : undefined;
    if (MAPS.has(keyword) && isMap(value)) {
      for (const [name, child] of Object.entries(value)) {
        yield* placesIn(child, [...path, keyword, name], keyword === 'properties' && field ? [...field, name] : kept);
      }
    } else if (SAME_VALUE.has(keyword) || ITEMS.has(keyword) || OTHERS.has(keyword)) {
      if (!Array.isArray(value)) yield* placesIn(value, [...path, keyword], kept);
      else for (const [index, child] of value.entries()) yield* placesIn(child, [...path, keyword, index], kept);
    }
  }
}

function ownProblems({ schema, path }: Place, keywords: readonly string[]): Problem[] {
  return Object.entries(schema).flatMap(([keyword, value]) => {
    const at = [...path, keyword];
    if (Object.hasOwn(UNSUPPORTED, keyword)) return [{ path: at, problem: UNSUPPORTED[keyword] ?? '' }];
    if (!keywords.includes(keyword)) {
      const hint = suggestion(keyword, keywords) || "; a field's schema goes under properties";
      return [{ path: at, problem: `is not a JSON Schema keyword${hint}` }];
    }
    if (isQuantityKeyword(keyword) && quantityOf(value) === undefined && !(isMap(value) && value.$data)) {
      return [{ path: at, problem: 'must be a quantity such as 500m, 2 or 128Mi' }];
    }
    const patterns = keyword === 'patternProperties' && isMap(value) ? Object.keys(value) : [];
    if (keyword === 'pattern' && typeof value === 'string') patterns.push(value);
    return patterns
      .flatMap((pattern) => problemsThrownBy(at, () => linearPattern(pattern)))
      .map(({ problem }) => ({
        path: at,
        problem: `${problem} (patterns are RE2: no look-around, no back-references)`,
      }));
  });
}

// A misspelt fact would be a field that is never set, so the rule would always pass.
function factProblems({ schema, path, field }: Place, rule: RuleDocument): Problem[] {
  const fieldsOfFacts: Record<string, readonly string[]> = {
    facts: [
      ...(rule.patch ? [] : CLUSTER_FACTS),
      ...POD_FACTS,
      ...(rule.target === 'container' ? CONTAINER_FACTS : []),
    ],
    'facts.image': IMAGE_FIELDS,
    'facts.images': IMAGE_FIELDS,
    'facts.claims': ['name', 'storageClass', 'zones'],
  };
  const known = field?.[0] === 'facts' && fieldsOfFacts[field.join('.')];
  if (!known) return [];
  const named: [string, Path][] = [
    ...Object.keys(isMap(schema.properties) ? schema.properties : {}).map((name): [string, Path] => [
      name,
      ['properties', name],
    ]),
    ...(Array.isArray(schema.required) ? schema.required : []).map((name, index): [string, Path] => [
      name,
      ['required', index],
    ]),
  ];
  const whose = rule.patch ? 'a rule with a patch' : `a rule with target ${rule.target ?? 'object'}`;
  return named
    .filter(([name]) => !known.includes(name))
    .map(([name, at]) => ({
      path: [...path, ...at],
      problem: `is not a fact that ${whose} can read${suggestion(String(name), known)}`,
    }));
}

/** The problems' paths are relative to the rule's schema. */
export function keywordProblems(rule: RuleDocument, keywords: readonly string[]): Problem[] {
  return [...placesIn(rule.schema, [], [])].flatMap((place) => [
    ...ownProblems(place, keywords),
    ...factProblems(place, rule),
  ]);
}
