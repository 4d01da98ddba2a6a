import { expect, it, vi } from 'vitest';
import { CHECKS as ALL_CHECKS } from '../../../src/checks/list.js';
import { evaluate } from '../../../src/engine/evaluate.js';
import { warmIndexes } from '../../../src/engine/warm.js';
import { changeOf, factsOf, viewOf } from '../../support/cluster.js';
import { container, deployment, job, runningPod } from '../../support/objects.js';
import { binding, certificate, needing, permitted, reading, secret, service } from './support.js';

const CHECKS = ALL_CHECKS.filter(({ family }) => family === 'references' || family === 'startup');

const awaiting = (host) => ({
  initContainers: [container({ name: 'wait', command: ['sh', '-c', `until nc -z ${host} 80; do :; done`] })],
});

const CLUSTER = [
  [secret('db'), secret('unused'), certificate('web-tls')],
  [job('gen', { serviceAccountName: 'gen', container: { args: ['made-key'] } }), permitted('gen')],
  [service('up'), runningPod('up', 'a'), service('starting'), deployment('starting', awaiting('up'))],
];

const bystanders = (n) => [
  secret(`other-${n}`),
  certificate(`other-${n}-tls`, {}, { name: `other-${n}` }),
  deployment(`other-${n}`, reading(`other-${n}`)),
  runningPod(`other-${n}`, 'a'),
  service(`other-${n}`),
  binding(`other-${n}`, 'ClusterRole', 'view'),
];

/** Runs these checks alone, and counts the lists that they ask for and the reads of objects that do not concern them. */
function watched(change, prepare = (_view) => {}) {
  const view = viewOf(CLUSTER);
  warmIndexes(view);
  const seen = { findings: 0, lists: 0, strayReads: 0, runs: 0 };
  let isWatching = false;
  // The view would keep copies of the watched facts.
  view.interner.share = (fact) => fact;
  for (const fact of factsOf(Array.from({ length: 20 }, (_, n) => bystanders(n)))) {
    const get = (target, key) => {
      seen.strayReads += Number(isWatching);
      return target[key];
    };
    view.put(new Proxy(fact, { get }));
  }
  prepare(view);
  const watching = (run) => {
    const list = vi.spyOn(view, 'list');
    isWatching = true;
    seen.findings += CHECKS.flatMap((check) => run(check) ?? []).length;
    isWatching = false;
    seen.lists += list.mock.calls.length;
    seen.runs++;
    list.mockRestore();
    return [];
  };
  // Uses a separate change, because the results of the engine's run are cached on the change.
  const afresh = (context) => ({ ...context, change: { ...context.change } });
  const watcher = {
    id: 'watcher',
    run: (subject, context) => watching((check) => check.run?.(subject, afresh(context))),
    runOnChange: (context) => watching((check) => check.runOnChange?.(afresh(context))),
  };
  evaluate(change, view, { rules: [watcher] });
  return seen;
}

const web = (spec) => changeOf(deployment('web', spec));

it.each([
  ['a Secret that exists', web(reading('db'))],
  ['a Secret that a producer makes', web(needing('web-tls'))],
  ['a Secret that a workload makes', web(needing('made-key'))],
  ['a Secret that RBAC hides', web(needing('db-2')), (view) => view.coverage.hide('Secret', 'RBAC')],
  ['a wait for a ready pod', web(awaiting('up'))],
  ['a wait for a workload that waits', web(awaiting('starting'))],
  ['deleting an unused Secret', changeOf([], secret('unused'))],
  ['removing an unused key', changeOf(secret('db', ['user']))],
])('%s is evaluated without a scan', (_, change, prepare?) => {
  const { runs, ...counts } = watched(change, prepare);
  expect(runs).toBeGreaterThan(0);
  expect(counts).toEqual({ findings: 0, lists: 0, strayReads: 0 });
});

it('the watch notices the objects that a finding does read', () => {
  expect(watched(changeOf([], secret('other-1'))).strayReads).toBeGreaterThan(0);
});
