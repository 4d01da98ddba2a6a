import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { loadPolicy } from '../../src/sources/policy-file/load.js';
import { Scorekeeper } from '../../src/webhook/score.js';
import { factsOf, viewOf } from '../support/cluster.js';
import { deployment, object, ownedBy, pod } from '../support/objects.js';
import { asking, running, updated } from '../support/scheduling.js';
import { appOn, NODES, needing, secret } from './support.js';

const WEB = deployment('web', needing('db'));
const pending = ([stored, set, ...pods]) => [
  stored,
  set,
  pods.map((one) => ({ ...one, status: { phase: 'Pending' } })),
];

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => void vi.useRealTimers());

async function scoring(objects = [], mode = 'observe') {
  const view = viewOf([NODES, objects]);
  const policy = await loadPolicy(mode);
  const [scores, logged] = [[], []];
  const score = new Scorekeeper({
    view,
    policy: () => policy,
    resolve: async (work) => work(),
    stuckAfterMs: 60_000,
    count: (check, outcome, amount) => amount && scores.push(`${check} ${outcome}`),
    log: { warn: (fields) => logged.push(fields) },
  });
  const { review } = await appOn([], { view, score, policy: mode });
  /** Stores the objects, and lets some minutes pass. */
  async function later(...stored) {
    for (const fact of factsOf(stored)) view.put(fact);
    for (const _ of [1, 2]) {
      await score.update();
      vi.setSystemTime(Date.now() + 61_000);
    }
    return scores;
  }
  return { review, later, logged };
}

test('pods that stay stuck count once, however many reviews had the finding', async () => {
  const { review, later } = await scoring();
  const [stored, set, pods] = pending(running(WEB, 'node-a'));
  await review(stored);
  await later(stored, set, pods);
  await review(pod('web-1', needing('db'), ownedBy(set)));
  expect(await later()).toEqual(['missing-secret stalled']);
});

test.each([
  ['the Secret arrives', [secret('db'), running(WEB, 'node-a')]],
  ['the Secret arrives, and the pods have yet to start', [secret('db'), pending(running(WEB, 'node-a'))]],
])('the cause is cured: %s', async (_, objects) => {
  const { review, later, logged } = await scoring();
  await review(WEB);
  expect(await later(objects)).toEqual(['missing-secret cured']);
  expect(logged).toEqual([]);
});

test('pods that start under a finding that still stands are counted and logged', async () => {
  const { review, later, logged } = await scoring();
  await review(WEB);
  expect(await later(running(WEB, 'node-a'))).toEqual(['missing-secret started']);
  expect(logged).toMatchObject([{ check: 'missing-secret', name: 'web', startedPods: ['web-0'] }]);
});

test('pods that ran before the request do not make it wrong', async () => {
  const before = running(deployment('web'), 'node-a');
  const next = { ...updated(WEB), metadata: before[0].metadata };
  const { review, later } = await scoring(before);
  await review(next, { operation: 'UPDATE', oldObject: before[0] });
  const waiting = { ...pod('web-new', needing('db'), ownedBy(before[1])), status: { phase: 'Pending' } };
  expect(await later(next, waiting)).toEqual(['missing-secret stalled']);
});

test("a raised quota is a cure, although the workload's own pods now fill it", async () => {
  const quota = (pods, used) =>
    object('v1', 'ResourceQuota', 'q', { spec: { hard: { pods } }, status: { hard: { pods }, used: { pods: used } } });
  const web = deployment('web', asking({ cpu: '1' }));
  const { review, later } = await scoring([quota('0', '0')]);
  await review(web);
  expect(await later(quota('1', '1'), running(web, 'node-a'))).toEqual(['quota-exceeded cured']);
});

test('a dry run, a denial and a request that was never stored are not scored', async () => {
  const lost = deployment('lost', { nodeSelector: { pool: 'none' } });
  const { review, later } = await scoring([], 'default');
  await review(WEB, { dryRun: true });
  expect((await review(lost)).allowed).toBe(false);
  await review(deployment('unstored', needing('db')));
  expect(await later(pending(running(WEB, 'node-a')), pending(running(lost, 'node-a')))).toEqual([]);
});
