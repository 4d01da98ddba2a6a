import { expect, test, vi } from 'vitest';
import { toFact } from '../../src/cluster/facts/fact.js';
import { EventRecorder } from '../../src/webhook/events.js';
import { answering } from '../support/api-server.js';
import { stopClock } from '../support/clock.js';
import { deployment, object, ownedBy, pod, replicaSet } from '../support/objects.js';
import { liveAppOn, needing, soon, stuckPod } from './support.js';

const web = deployment('web', needing('db'), {}, { uid: 'uid-web' });
const revision = replicaSet('web-5d8', needing('db'), {}, { uid: 'uid-web-5d8', ...ownedBy(web) });
const podOf = (owner, name) => pod(name, needing('db'), ownedBy(owner));

async function eventsOf({ api, parts }) {
  await parts.events.flush();
  return api.stored('Event');
}

/** Another replica's recorder, on a clock of the test's. */
function recorderOn({ api, view }, clock) {
  const results = [];
  const count = (result) => results.push(result);
  const parts = { client: api.client, view, log: { warn: vi.fn() }, instance: 'replica-2', count };
  const recorder = new EventRecorder({ ...parts, now: () => clock.now });
  const finding = {
    check: 'missing-secret',
    certainty: 'certain',
    doubts: [],
    action: 'warn',
    message: 'it is missing',
  };
  return async (...causes) => {
    const fact = toFact(web);
    results.length = 0;
    recorder.record(
      fact,
      causes.map((cause) => ({ ...finding, object: fact, cause })),
    );
    await recorder.flush();
    return [...results];
  };
}

test('a workload, its ReplicaSet and all its pods make one Event, on the workload', async () => {
  const app = await liveAppOn([web, revision]);
  for (const subject of [podOf(revision, 'web-1'), podOf(revision, 'web-2'), revision, web]) await app.review(subject);
  expect(await eventsOf(app)).toMatchObject([
    {
      involvedObject: { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web', uid: 'uid-web' },
      ...{ type: 'Warning', reason: 'WillStall', reportingComponent: 'podflight' },
      message: expect.stringMatching(/\[missing-secret\] .*Secret shop\/db.*; fix: /),
    },
  ]);
  expect(await app.metric('events_total', { result: 'written' })).toBe(1);
});

test('a dry run and a refused creation make none', async () => {
  const app = await liveAppOn([web]);
  expect((await app.review(web, { dryRun: true })).warnings).not.toEqual([]);
  expect((await app.review(stuckPod)).allowed).toBe(false);
  expect(await eventsOf(app)).toEqual([]);
  expect(await app.metric('events_total')).toBe(0);
});

test('waits for a new object to be stored', async () => {
  const app = await liveAppOn();
  await app.review(web);
  expect(app.api.stored('Event')).toEqual([]);
  app.api.put(web);
  expect(await eventsOf(app)).toMatchObject([{ involvedObject: { uid: 'uid-web' } }]);
});

test("reaches an operator's own object, which the view does not hold", async () => {
  const database = object('example.test/v1', 'Database', 'orders', {}, { uid: 'uid-orders' });
  const app = await liveAppOn();
  app.api.install({ kind: 'Database', apiVersion: 'example.test/v1', plural: 'databases', namespaced: true });
  await app.review(podOf(database, 'orders-0'));
  expect(await eventsOf(app)).toMatchObject([
    { involvedObject: { apiVersion: 'example.test/v1', kind: 'Database', name: 'orders', uid: 'uid-orders' } },
  ]);
});

test('two replicas write one Event between them, and again after half an hour', async () => {
  const app = await liveAppOn([web]);
  const clock = { now: 0 };
  const [one, other] = [recorderOn(app, clock), recorderOn(app, clock)];
  expect([await one('a'), await one('a'), await other('a')]).toEqual([['written'], ['duplicate'], ['duplicate']]);
  clock.now += 31 * 60_000;
  expect(await other('a')).toEqual(['written']);
  expect(app.api.stored('Event')).toHaveLength(2);
});

test('writes a burst of 50, and then two a second', async () => {
  const app = await liveAppOn([web]);
  const advance = stopClock();
  const record = recorderOn(app, { now: 0 });
  const causes = Array.from({ length: 60 }, (_, n) => `cause-${n}`);
  await record(...causes);
  expect(app.api.stored('Event')).toHaveLength(50);
  advance(2000);
  await record(...causes);
  expect(app.api.stored('Event')).toHaveLength(54);
});

test('a failed write is tried again later, and does not touch the verdict', async () => {
  const app = await liveAppOn([web]);
  app.api.fault = answering(403, { verb: 'create' });
  expect((await app.review(web)).allowed).toBe(true);
  await soon(() => expect(app.logs.at(-1).msg).toBe('could not write an Event'));
  const clock = { now: 0 };
  const record = recorderOn(app, clock);
  expect(await record('a')).toEqual(['failed']);
  app.api.fault = () => false;
  clock.now += 31_000;
  expect(await record('a')).toEqual(['written']);
});
