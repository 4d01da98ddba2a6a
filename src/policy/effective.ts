import { CHECKS } from '../checks/list.js';
import type { Labels } from '../kube/types.js';
import type { Action, Situation } from './decision.js';
import type { Actions, Match, SituationLimits } from './document.js';
import { hasExpired } from './exemptions.js';
import { actionFor, allowsIgnoreAnnotation, type Layers, layersFor, limitFor } from './layers.js';
import { compileMatch, type Matching, type Scope } from './match.js';
import type { Policy } from './policy.js';
import { SITUATIONS } from './situations.js';

const ALL_SITUATIONS = Object.keys(SITUATIONS) as Situation[];

function namespacePart({ namespaces, excludedNamespaces, namespaceSelector }: Match = {}): Match {
  return { namespaces, excludedNamespaces, namespaceSelector };
}

function coversWholeNamespaces({ selector, kinds, names, users, groups }: Match): boolean {
  return !(selector || kinds || names || users || groups);
}

function merged(certain: Action, possible: Action): Actions {
  return certain === possible ? certain : { certain, possible };
}

function limitsOf(layers: Layers, check: string): SituationLimits {
  return Object.fromEntries(
    ALL_SITUATIONS.map((situation) => [
      situation,
      merged(limitFor(layers, situation, check, 'certain'), limitFor(layers, situation, check, 'possible')),
    ]),
  );
}

function describeCheck(layers: Layers, check: string, usual: SituationLimits): object {
  const [certain, possible] = [actionFor(layers, check, 'certain'), actionFor(layers, check, 'possible')];
  const own = Object.entries(limitsOf(layers, check)).filter(
    ([situation, actions]) => JSON.stringify(actions) !== JSON.stringify(usual[situation as Situation]),
  );
  return {
    certain: certain.action,
    possible: possible.action,
    ...(own.length > 0 && { situations: Object.fromEntries(own) }),
    setBy: [...new Set([certain.source, possible.source])].join(' and '),
  };
}

/** The policy in effect for one namespace, as plain data. Overrides for some objects or users are listed separately. */
export function effectivePolicy(policy: Policy, namespace: string, namespaceLabels: Labels, now: number): object {
  const scope: Scope = { namespace, namespaceLabels, objects: [{ kind: '', name: '', labels: {} }] };
  const here = <T extends { match?: Match }>(entries: readonly Matching<T>[]): T[] =>
    entries.filter(({ match }) => compileMatch(namespacePart(match))(scope));
  const overrides = policy.overrides.map((each) =>
    coversWholeNamespaces(each.match) ? each : { ...each, matches: () => false },
  );
  const layers = layersFor({ ...policy, overrides }, scope);
  const situations = limitsOf(layers, '*');
  const rules = here([...policy.rules.values()]);
  const { registries, ...facts } = policy.declared;
  return {
    policy: policy.name,
    namespace,
    namespaceLabels,
    mode: layers.mode,
    modeSetBy: layers.layers.findLast(({ mode }) => mode)?.source ?? 'extends',
    ignoreAnnotation: allowsIgnoreAnnotation(layers) ? 'allowed' : 'forbidden',
    situations,
    checks: Object.fromEntries([...CHECKS, ...rules].map(({ id }) => [id, describeCheck(layers, id, situations)])),
    overridesForSomeObjects: here(policy.overrides).filter(({ match }) => !coversWholeNamespaces(match)),
    exceptions: here(policy.exceptions).filter((exception) => !hasExpired(exception, now)),
    rules: rules.map(({ id, match, target = 'object', message, patch }) => ({ id, match, target, message, patch })),
    mutations: {
      annotateFindings: policy.annotateFindings,
      mirrors: here(policy.mirrors),
      pullSecrets: here(policy.pullSecrets),
    },
    facts: { ...facts, registries: registries?.map(({ host, nodeSelector }) => ({ host, nodeSelector })) },
    reveal: policy.reveal,
  };
}
