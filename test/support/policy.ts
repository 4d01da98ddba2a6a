import { review } from '../../src/policy/review.js';
import { loadPolicy } from '../../src/sources/policy-file/load.js';
import { parsePolicy } from '../../src/sources/policy-file/parse.js';
import { changeOf, factsOf, viewOf } from './cluster.js';

export const POLICY_HEAD = 'apiVersion: podflight.io/v1\nkind: Policy\n';
export const NOW = Date.parse('2030-06-15T12:00:00Z');

export const policyDocument = (fields = {}) => ({ apiVersion: 'podflight.io/v1', kind: 'Policy', ...fields });

/** A shipped policy by name, or one made of these fields. */
export const policyOf = (fields) =>
  typeof fields === 'string' ? loadPolicy(fields) : parsePolicy(JSON.stringify(policyDocument(fields)), 'policy.json');

export const admissionRequest = (fields = {}) => ({
  entryPoint: 'admission',
  now: NOW,
  operation: 'CREATE',
  user: { username: 'alice', groups: [] },
  ...fields,
});

function withoutFailures(decision) {
  const failure = decision.notChecked.find((entry) => entry.cause === 'error');
  if (failure) throw new Error(`${failure.check}: ${failure.reason}`);
  return decision;
}

/** The decision of `check` on `apply`. */
export async function checked(policy, apply, cluster = [], { complete = true, now = NOW } = {}) {
  const view = viewOf(cluster, { complete });
  return withoutFailures(review(await policyOf(policy), changeOf(apply), view, { entryPoint: 'check', now }));
}

/** The decision on one admission request: an UPDATE if there is an `old` version, a DELETE if there is only that. */
export async function admitted(policy, object, cluster = [], { old, username = 'alice', groups = [], ...rest } = {}) {
  const operation = old ? (object ? 'UPDATE' : 'DELETE') : 'CREATE';
  const [previous = null] = factsOf(old);
  const change = object ? { applied: [{ ...changeOf(object).applied[0], previous }] } : changeOf([], old);
  const request = admissionRequest({ operation, user: { username, groups }, oldObject: old, ...rest });
  return withoutFailures(review(await policyOf(policy), change, viewOf([cluster, old]), request));
}

/** Such as `['deny missing-secret']`. */
export const actions = ({ findings }) => findings.map(({ action, check }) => `${action} ${check}`).sort();
