import { describeDoubts } from '../checks/doubt.js';
import type { Applied } from '../cluster/change.js';
import type { Fact } from '../cluster/facts/fact.js';
import { toFact } from '../cluster/facts/fact.js';
import { refKey } from '../cluster/facts/meta.js';
import type { ClusterView } from '../cluster/view.js';
import type { KubeObject } from '../kube/types.js';
import type { DecidedFinding, Decision, Requester } from './decision.js';
import type { Policy } from './policy.js';
import { review } from './review.js';

export interface Expectation {
  verdict: 'deny' | 'warn' | 'allow';
  findings?: readonly string[];
  message?: string;
  notChecked?: readonly string[];
}

/** One test of `podflight policy test`. */
export interface TestCase {
  manifests: readonly KubeObject[];
  /** The cluster before the test. Running the test changes this view. */
  view: ClusterView;
  /** The whole objects, for those in the view that came from manifests. */
  cluster: readonly KubeObject[];
  /** If it is set, each manifest is an admission request from this user. */
  user?: Requester;
  now: number;
  expect: Expectation;
}

export interface TestResult {
  /** How the outcome differs from what was expected. Empty if the test passed. */
  differences: string[];
  findings: DecidedFinding[];
}

function decisionsOf(policy: Policy, { manifests, view, cluster, user, now }: TestCase): Decision[] {
  const factOf = (raw: KubeObject): Fact => toFact(raw, undefined, policy.declared.workloads);
  // The cluster was read before the policy.
  for (const fact of cluster.map(factOf)) if ('podSets' in fact) view.put(fact);
  const stored = new Map(cluster.map((raw) => [refKey(toFact(raw)), raw]));
  const applied: Applied[] = manifests.map((raw) => ({ fact: factOf(raw), raw }));
  if (!user) return [review(policy, { applied }, view, { entryPoint: 'check', now })];
  return applied.map((entry) => {
    const oldObject = stored.get(refKey(entry.fact));
    const { kind, namespace, name } = entry.fact;
    const operation = view.getCached(kind, namespace, name) ? 'UPDATE' : 'CREATE';
    const decision = review(policy, { applied: [entry] }, view, {
      entryPoint: 'admission',
      now,
      operation,
      user,
      oldObject,
    });
    if (decision.allowed) {
      view.put(entry.fact);
      if (entry.raw) stored.set(refKey(entry.fact), entry.raw);
    }
    return decision;
  });
}

function difference(what: string, expected: readonly string[], actual: readonly string[]): string[] {
  const [wanted, got] = [expected, actual].map((names) => [...new Set(names)].sort().join(', ') || 'none');
  return wanted === got ? [] : [`${what}: expected ${wanted}, got ${got}`];
}

export function runTestCase(policy: Policy, test: TestCase): TestResult {
  const { expect } = test;
  const decisions = decisionsOf(policy, test);
  const findings = decisions.flatMap((decision) => decision.findings).filter(({ action }) => action !== 'off');
  const verdict = ['deny', 'warn'].find((severe) => findings.some(({ action }) => action === severe)) ?? 'allow';
  // A rule that never ran would pass every test that expects `allow`.
  const gaps = decisions.flatMap(({ notChecked }) => notChecked).filter(({ check = '' }) => policy.rules.has(check));
  const unchecked = difference(
    'rules not checked',
    expect.notChecked ?? [],
    gaps.flatMap(({ check }) => check ?? []),
  );
  const lacksMessage =
    expect.message &&
    !findings.some(({ message, doubts }) => (message + describeDoubts(doubts)).includes(expect.message ?? ''));
  const differences = [
    ...difference('verdict', [expect.verdict], [verdict]),
    ...(expect.findings
      ? difference(
          'findings',
          expect.findings,
          findings.map(({ check }) => check),
        )
      : []),
    ...(lacksMessage ? [`message: none contains ${JSON.stringify(expect.message)}`] : []),
    ...unchecked.map((line) => (gaps[0] ? `${line} (${gaps[0].reason})` : line)),
  ];
  return { differences, findings };
}
