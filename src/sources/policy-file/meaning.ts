// Finds the mistakes in a policy that its JSON Schema cannot find.

import { UNEXPLAINED } from '../../checks/finding.js';
import { CHECKS, LATER_CHECK_IDS } from '../../checks/list.js';
import { isKeptAnnotation } from '../../cluster/facts/annotations.js';
import { BUILT_IN_KINDS } from '../../cluster/kinds.js';
import { imageReferenceOf } from '../../kube/image-reference.js';
import type { PolicyDocument } from '../../policy/document.js';
import { similarName } from '../../util/similar-names.js';
import type { Path } from '../files/lines.js';
import { type Problem, suggestion } from './problems.js';

const BUILT_IN_NAMES = [...new Set(CHECKS.flatMap(({ id, family }) => [id, family])), 'rules', '*', UNEXPLAINED];
const DATE_OR_TIME = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d))?$/;

export function meaningProblems(policy: PolicyDocument): Problem[] {
  const { exceptions = [], mutations } = policy;
  return [
    ...ruleIdProblems(policy),
    ...checkNameProblems(policy),
    ...kindProblems(policy),
    ...annotationProblems(policy),
    ...podSetProblems(policy),
    ...exceptions.flatMap(({ expires }, index) => dateProblems(['exceptions', index, 'expires'], expires)),
    ...(mutations?.mirrors ?? []).flatMap((mirror, index) =>
      (['from', 'to'] as const).flatMap((end) => prefixProblems(['mutations', 'mirrors', index, end], mirror[end])),
    ),
    ...(mutations?.pullSecrets ?? []).flatMap(({ registry }, index) => {
      const problem = 'must be a host with an optional port, without a scheme or a path';
      return registry.includes('/') ? [{ path: ['mutations', 'pullSecrets', index, 'registry'], problem }] : [];
    }),
  ];
}

/** Facts keep only known annotations, because others can hold secrets. A platform that names another would never match. */
function annotationProblems({ facts }: PolicyDocument): Problem[] {
  const fields = ['namespaceAnnotation', 'nodeSelectorAnnotation', 'multiClusterServiceAnnotations'] as const;
  return (facts?.platforms ?? []).flatMap((platform, index) =>
    fields.flatMap((field) =>
      [platform[field] ?? []]
        .flat()
        .filter((key) => !isKeptAnnotation(key))
        .map((key) => ({
          path: ['facts', 'platforms', index, field],
          problem: `(${key}) is an annotation that podflight does not read; use one that starts with podflight.io/`,
        })),
    ),
  );
}

function podSetProblems({ facts }: PolicyDocument): Problem[] {
  return (facts?.workloads ?? []).flatMap(({ podSets, buildsPods }, index) =>
    podSets.flatMap(({ each, template = [] }, at): Problem[] => {
      const path = ['facts', 'workloads', index, 'podSets', at];
      if (template.length === 0 && !buildsPods)
        return [{ path, problem: 'needs a template, unless the kind has buildsPods' }];
      const stray = (each ? [each] : template).find((one) => !one.startsWith('spec.'));
      return stray
        ? [{ path: [...path, each ? 'each' : 'template'], problem: `(${stray}) must start with spec.` }]
        : [];
    }),
  );
}

function ruleIdProblems({ rules = [] }: PolicyDocument): Problem[] {
  return rules.flatMap(({ id }, index) => {
    const first = rules.findIndex((rule) => rule.id === id);
    const isTaken = BUILT_IN_NAMES.includes(id) && !LATER_CHECK_IDS.includes(id);
    const owner = isTaken ? 'a built-in check or family' : first < index && `rules[${first}]`;
    return owner ? [{ path: ['rules', index, 'id'], problem: `is already the name of ${owner}` }] : [];
  });
}

/** Returns a problem if no check, family or rule has this name. */
function unknownCheck(path: Path, name: string, ruleIds: readonly string[]): Problem[] {
  const known = [...BUILT_IN_NAMES, ...ruleIds];
  if (known.includes(name)) return [];
  const hint = suggestion(name, known) || '; `podflight explain` lists the checks';
  return [{ path, problem: `${path.at(-1) === name ? '' : `(${name}) `}is not a check, family or rule${hint}` }];
}

function checkNameProblems({ checks, overrides = [], exceptions = [], rules = [] }: PolicyDocument): Problem[] {
  const ruleIds = rules.map(({ id }) => id);
  const inKeys = (path: Path, settings: object = {}): Problem[] =>
    Object.keys(settings).flatMap((name) => unknownCheck([...path, name], name, ruleIds));
  return [
    ...inKeys(['checks'], checks),
    ...overrides.flatMap((override, index) => inKeys(['overrides', index, 'checks'], override.checks)),
    ...exceptions.flatMap((exception, index) =>
      (exception.checks ?? []).flatMap((name, at) => unknownCheck(['exceptions', index, 'checks', at], name, ruleIds)),
    ),
  ];
}

// Any custom kind may own pods, so only a kind that looks like a typo is refused.
function kindProblems(policy: PolicyDocument): Problem[] {
  const builtIn = Object.keys(BUILT_IN_KINDS);
  return (['overrides', 'exceptions'] as const).flatMap((section) =>
    (policy[section] ?? []).flatMap(({ match }, index) =>
      (match.kinds ?? []).flatMap((kind, at) => {
        const meant = builtIn.includes(kind) ? undefined : similarName(kind, builtIn);
        const isTypo =
          /^[a-z]|\./.test(kind) || (meant && kind.toLowerCase().replace(/s$/, '') === meant.toLowerCase());
        const problem = `(${kind}) must be a kind as a manifest writes it${meant ? `; did you mean ${meant}?` : ''}`;
        return isTypo ? [{ path: [section, index, 'match', 'kinds', at], problem }] : [];
      }),
    ),
  );
}

export function dateProblems(path: Path, text: string | undefined): Problem[] {
  if (text === undefined) return [];
  const day = DATE_OR_TIME.exec(text)?.[1];
  // Date.parse rolls 30 February over into March.
  const isReal = day && !Number.isNaN(Date.parse(text)) && new Date(day).toISOString().startsWith(day);
  return isReal
    ? []
    : [{ path, problem: `(${text}) must be a date such as 2030-01-31, or a time such as 2030-01-31T12:00:00Z` }];
}

function prefixProblems(path: Path, prefix: string): Problem[] {
  const reference = imageReferenceOf(`${prefix}/a/b`);
  const inFull = reference && `${reference.registry}/${reference.repository}`.slice(0, -'/a/b'.length);
  if (inFull === prefix) return [];
  const hint = inFull ? `; did you mean ${inFull}?` : ', without a scheme, a tag, a wildcard or a slash at its end';
  return [{ path, problem: `(${prefix}) must be a registry host with an optional path${hint}` }];
}
