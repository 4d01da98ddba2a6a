import { loadAll } from 'js-yaml';
import { toLiveFact } from '../../src/cluster/apply/ownership.js';
import { toFact } from '../../src/cluster/facts/fact.js';
import { ClusterView } from '../../src/cluster/view.js';
import { evaluate } from '../../src/engine/evaluate.js';
import { compileSelector } from '../../src/sources/cel/selectors.js';

export function deepFreeze(value) {
  if (value && typeof value === 'object' && !Object.isFrozen(value)) {
    Object.freeze(value);
    for (const child of Object.values(value)) deepFreeze(child);
  }
  return value;
}

/** Objects from YAML text, an object, or nested lists of either. */
export function objectsOf(input) {
  if (typeof input === 'string') return objectsOf(loadAll(input));
  if (Array.isArray(input)) return input.flatMap(objectsOf);
  if (!input) return [];
  return input.items ? objectsOf(input.items) : [input];
}

/** Frozen, so that a check that changes its input fails. */
export const factsOf = (input) => objectsOf(input).map((raw) => deepFreeze(toFact(raw)));

/** A view in which nothing else exists, or with `complete: false` one that covers only the kinds in it. */
export function viewOf(input, { complete = true, kubeVersion = undefined } = {}) {
  const view = new ClusterView();
  view.statedVersion = kubeVersion;
  view.deviceSelectors.compile = compileSelector;
  view.coverage.assumeComplete = complete;
  for (const fact of objectsOf(input).map((raw) => deepFreeze(toLiveFact(raw)))) {
    view.put(fact);
    view.coverage.cover(fact.kind);
  }
  return view;
}

export const changeOf = (input, deleted = []) => ({
  applied: objectsOf(input).map((raw) => ({ raw: deepFreeze(raw), fact: deepFreeze(toFact(raw)) })),
  deleted: factsOf(deleted),
});

/** Evaluates `apply` on `cluster`. A check that throws fails the test. */
export function evaluated(
  apply,
  cluster = [],
  { complete = true, deleted = [], kubeVersion = undefined, ...options } = {},
) {
  const evaluation = evaluate(changeOf(apply, deleted), viewOf(cluster, { complete, kubeVersion }), options);
  const failure = evaluation.notChecked.find((entry) => entry.cause === 'error');
  if (failure) throw new Error(`${failure.check}: ${failure.reason}`);
  return evaluation;
}

/** Such as `['certain missing-secret']`. */
export const verdicts = ({ findings }) => findings.map(({ certainty, check }) => `${certainty} ${check}`).sort();
