import { dirname } from 'node:path';
import schema from '../../../policies/policy.schema.json' with { type: 'json' };
import type { RegistryTrust } from '../../checks/images/registry-trust.js';
import type { PolicyDocument } from '../../policy/document.js';
import { compilePolicy } from '../../policy/policy.js';
import { displayName } from '../files/text.js';
import { createEgressGuard, type ProbeGuard } from '../registry/guard.js';
import { loadTrust, type TrustSetting } from '../registry/trust-settings.js';
import { normalisePolicy, soleDocument } from './document.js';
import type { LoadedPolicy } from './loaded-policy.js';
import { meaningProblems } from './meaning.js';
import { problemsThrownBy, rejectProblems } from './problems.js';
import { schemaProblems } from './schema-problems.js';

/** The policy as written. Unlike `PolicyDocument`, it has the parts that name files and network addresses. */
type WrittenPolicy = Omit<PolicyDocument, 'facts'> & {
  facts?: Omit<NonNullable<PolicyDocument['facts']>, 'registries'> & { registries?: readonly TrustSetting[] };
  probes?: ProbeGuard;
};

/**
 * Validates and compiles a policy file's text. Throws an InputError that names the file, line and cause. `readsFiles` is
 * false for a policy from another machine, whose paths mean nothing here.
 */
export async function parsePolicy(text: string, path: string, { readsFiles = true } = {}): Promise<LoadedPolicy> {
  const document = soleDocument(text, displayName(path), 'Policy');
  normalisePolicy(document.value as Record<string, unknown>);
  rejectProblems(document, schemaProblems(schema, document.value));

  const { probes, facts, ...written } = document.value as WrittenPolicy;
  const registries = facts?.registries ?? [];
  const lacksTrustFiles = !readsFiles && registries.some(({ caFile, certsDir }) => caFile || certsDir);
  const trust: RegistryTrust[] = [];
  const policy: PolicyDocument = { ...written, facts: { ...facts, registries: facts?.registries && trust } };
  rejectProblems(document, [
    ...meaningProblems(policy),
    ...problemsThrownBy(['probes'], () => createEgressGuard(probes)),
    ...(lacksTrustFiles ? [] : registries).flatMap((setting, index) =>
      problemsThrownBy(['facts', 'registries', index], () => trust.push(...loadTrust([setting], dirname(path)))),
    ),
  ]);
  const rules = policy.rules?.length ? (await import('./rules.js')).compileRules(policy.rules, document) : [];
  return { ...compilePolicy(displayName(path), policy, rules), probes, lacksTrustFiles };
}
