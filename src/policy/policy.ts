import type { DeclaredFacts, Reveal } from '../checks/declared.js';
import type { RegistryTrust } from '../checks/images/registry-trust.js';
import type { LabelSelector } from '../kube/types.js';
import type { Exception, Mirror, Mode, Override, PolicyDocument, PullSecret, Settings } from './document.js';
import { anyName, type Matching, type NameTest, withMatchers } from './match.js';
import type { Rule } from './rules/rule.js';
import { MODES, SHIPPED_POLICIES } from './shipped.js';

/** A valid policy, with its defaults filled in and its matches and rules compiled. */
export interface Policy {
  /** A shipped policy's name, or the file's path. */
  name: string;
  /** Only for a policy that was read from the installed webhook: the namespaces whose requests that webhook gets. */
  webhookNamespaces?: LabelSelector;
  mode: Mode;
  namespaceModes: readonly Mode[];
  /** The file's own settings, with its rules' actions among them. */
  settings: Settings;
  overrides: readonly Matching<Override>[];
  exceptions: readonly Matching<Exception>[];
  declared: DeclaredFacts;
  isDeclaredAutoscaler: NameTest;
  reveal: Reveal;
  rules: ReadonlyMap<string, Rule>;
  annotateFindings: boolean;
  mirrors: readonly Matching<Mirror>[];
  pullSecrets: readonly Matching<PullSecret>[];
  patchingRules: readonly Rule[];
}

/** The caller compiles `rules`, because the rule compiler is slow to load and most policies have no rules. */
export function compilePolicy(name: string, document: PolicyDocument, rules: readonly Rule[] = []): Policy {
  const { autoscalerUsers = [], ...declared } = document.facts ?? {};
  const { situations, ignoreAnnotation, mutations } = document;
  const checks = { ...document.checks };
  for (const { id, action } of rules) {
    const setting = Object.hasOwn(checks, id) ? checks[id] : undefined;
    if (action && typeof setting !== 'string') {
      checks[id] = { certain: action, possible: action === 'deny' ? 'warn' : action, ...setting };
    }
  }
  return {
    name,
    mode: document.extends ?? 'default',
    namespaceModes: document.namespaceModes ?? MODES,
    settings: { checks, situations, ignoreAnnotation },
    overrides: withMatchers(document.overrides),
    exceptions: withMatchers(document.exceptions),
    declared,
    isDeclaredAutoscaler: anyName(autoscalerUsers),
    reveal: { holders: true, secretsAndConfigMaps: false, ...document.reveal },
    rules: new Map(rules.map((rule) => [rule.id, rule])),
    annotateFindings: mutations?.annotateFindings ?? true,
    mirrors: withMatchers(mutations?.mirrors),
    pullSecrets: withMatchers(mutations?.pullSecrets),
    patchingRules: rules.filter((rule) => rule.patch),
  };
}

export function shippedPolicy(mode: Mode): Policy {
  const { apiVersion, kind } = SHIPPED_POLICIES[mode];
  return compilePolicy(mode, { apiVersion, kind, extends: mode });
}

/** Whether the policy mutates pod specs. If so, templates must be mutated before they are evaluated. */
export function changesPodSpecs({ mirrors, pullSecrets, patchingRules }: Policy): boolean {
  return mirrors.length + pullSecrets.length + patchingRules.length > 0;
}

/** Whether `/mutate` can have anything to do. */
export function mutatesPods(policy: Policy): boolean {
  return policy.annotateFindings || changesPodSpecs(policy);
}

/** Adds the CAs that `--registry-ca` declares to the policy's facts about registries. */
export function withRegistryTrust<P extends Policy>(policy: P, trust: readonly RegistryTrust[]): P {
  if (trust.length === 0) return policy;
  return { ...policy, declared: { ...policy.declared, registries: [...(policy.declared.registries ?? []), ...trust] } };
}
