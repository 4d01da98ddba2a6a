import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { reviewOf } from '../../demo/webhook.mjs';
import { CHECKS } from '../../src/checks/list.js';
import { LoadShedder } from '../../src/webhook/load-shedder.js';
import { Metrics } from '../../src/webhook/metrics.js';
import { ROOT } from '../support/cli.js';
import { deployment, object, ownedBy, pod, replicaSet } from '../support/objects.js';
import { appOn, needing, secret, stuckPod } from './support.js';

const auditOf = ({ auditAnnotations }) => JSON.parse(auditAnnotations.findings);

test('admits a sound pod with nothing but its uid', async () => {
  const { http, metric } = await appOn([secret('db')]);
  const review = reviewOf(stuckPod);
  await http
    .post('/validate?timeout=30s')
    .send(review)
    .expect('Content-Type', 'application/json')
    .expect({
      ...{ apiVersion: review.apiVersion, kind: review.kind },
      response: { uid: review.request.uid, allowed: true },
    });
  expect(await metric('reviews_total', { webhook: 'validate', verdict: 'allowed' })).toBe(1);
});

test('a denial has the cause and a fix, and is counted, logged and annotated', async () => {
  const { review, metric, logs } = await appOn([secret('dbs')]);
  const response = await review(stuckPod);
  expect(response).toMatchObject({ allowed: false, status: { code: 403, reason: 'Forbidden' } });
  expect(response.status.message).toMatch(
    /^will stall: Pod shop\/web \[missing-secret\]\n {2}--> spec\.containers\[0\]\.envFrom.*\n.*Secret shop\/db.*\n {2}you would see: .*\n {2}fix: .*dbs/,
  );
  const finding = { check: 'missing-secret', certainty: 'certain', action: 'deny' };
  expect(auditOf(response)).toMatchObject([finding]);
  expect(await metric('findings_total', finding)).toBe(1);
  expect(await metric('reviews_total', { verdict: 'denied' })).toBe(1);
  expect(await metric('review_duration_seconds_count')).toBe(1);
  expect(logs).toMatchObject([
    { msg: 'reviewed', uid: response.uid, kind: 'Pod', name: 'web', user: 'developer', findings: [finding] },
  ]);
});

test("a controller's pod is admitted in silence, and its finding annotated", async () => {
  const { review } = await appOn();
  const response = await review(pod('web-1', needing('db'), ownedBy(replicaSet('web'))));
  expect([response.allowed, response.warnings]).toEqual([true, undefined]);
  expect(auditOf(response)).toMatchObject([{ check: 'missing-secret', action: 'audit' }]);
});

test.each([
  ['a subresource', stuckPod, { operation: 'UPDATE', oldObject: stuckPod, subResource: 'status' }],
  ['a deleted pod', null, { operation: 'DELETE', oldObject: stuckPod }],
  ['another kind', object('serving.knative.dev/v1', 'Deployment', 'web'), {}],
  ['a new Secret', secret('db'), {}],
])('skips %s', async (_name, subject, fields) => {
  const { review, metric } = await appOn();
  expect(await review(subject, fields)).toEqual({ uid: expect.any(String), allowed: true });
  expect(await metric('reviews_total', { verdict: 'skipped' })).toBe(1);
});

test("warnings are single lines within the API server's limits, however many and long the findings", async () => {
  const { review } = await appOn();
  const envFrom = Array.from({ length: 60 }, (_, n) => ({ secretRef: { name: `${n}\n\u001b${'😀'.repeat(120)}` } }));
  const { warnings } = await review(deployment('web', { container: { envFrom } }));
  for (const line of warnings) {
    expect(line).toMatch(/^podflight: \P{Cc}+$/u);
    expect(line.isWellFormed() && line.length <= 256).toBe(true);
  }
  expect(warnings.join('').length).toBeLessThan(4096);
  const shown = warnings.filter((line) => line.includes('[missing-secret]')).length;
  expect(warnings.at(-1)).toBe(`podflight: and ${60 - shown} more findings`);
});

test('no request adds a series of its own to the metrics', async () => {
  const { review, parts } = await appOn();
  const series = async () => (await parts.metrics.registry.metrics()).split('\n').length;
  await review(stuckPod);
  const before = await series();
  await review(pod('other', needing('other'), { namespace: 'other' }), { userInfo: { username: 'other' } });
  expect(await series()).toBe(before);
});

describe('allows what it could not check, and says so', () => {
  async function expectNotChecked({ review, metric }, reason, words, path?) {
    const response = await review(stuckPod, {}, path);
    expect(response.allowed).toBe(true);
    expect(response.warnings).toEqual([expect.stringMatching(new RegExp(`^podflight: not checked: .*${words}`))]);
    expect(response.auditAnnotations['not-checked']).toMatch(words);
    expect(await metric('not_checked_total', { reason })).toBe(1);
  }

  test('before the view has synced, when it is not ready either', async () => {
    const app = await appOn([], { isSynced: () => false });
    await app.http.get('/healthz').expect(200);
    await app.http.get('/readyz').expect(503, 'starting\n');
    await expectNotChecked(app, 'not_synced', 'has not finished reading');
  });

  test('when a check throws', async () => {
    const check = CHECKS.find(({ id }) => id === 'missing-secret');
    const broken = vi.spyOn(check, 'run').mockImplementation(() => {
      throw new Error('out of order');
    });
    onTestFinished(() => broken.mockRestore());
    const app = await appOn();
    await expectNotChecked(app, 'error', 'missing-secret');
    expect(app.logs).toMatchObject([{ level: 50, notChecked: [expect.stringContaining('out of order')] }]);
  });

  test('when the whole review throws', async () => {
    const app = await appOn([], { reviewer: { validate: () => Promise.reject(new Error('out of order')) } });
    await expectNotChecked(app, 'error', 'failed to review');
    expect(app.logs).toMatchObject([{ level: 50, stack: expect.stringContaining('out of order') }]);
  });

  test("before the caller's timeout", async () => {
    const validate = vi.fn(() => {
      vi.advanceTimersToNextTimer();
      return new Promise(() => {});
    });
    const app = await appOn([], { reviewer: { validate } });
    // The fake clock starts at 0, and moves only as far as the timer that ends the review.
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    onTestFinished(() => vi.useRealTimers());
    await expectNotChecked(app, 'timeout', 'outlasted the timeout', '/validate?timeout=1s');
    expect(performance.now()).toBeLessThan(1000);
    // Its deadline for reads had passed by the time it answered.
    expect(validate.mock.calls[0][1]).toBeLessThan(performance.now());
    expect(app.parts.load.reviewsUnderWay).toBe(0);
  });

  test('with too many reviews under way', async () => {
    const load = new LoadShedder();
    onTestFinished(() => load.stop());
    load.reviewsUnderWay = 512;
    await expectNotChecked(await appOn([], { load }), 'overload', 'overloaded');
  });
});

test('a turn of the event loop that runs long sheds its own reviews, and not the next ones', () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => {
    clock.mockRestore();
    vi.useRealTimers();
  });
  const load = new LoadShedder();
  const admittedOf = (count) => Array.from({ length: count }, () => load.admit()).filter(Boolean).length;
  clock.mockReturnValue(400);
  expect(admittedOf(100)).toBe(100);
  clock.mockReturnValue(800);
  expect(admittedOf(100)).toBe(0);
  vi.advanceTimersToNextTimer();
  expect([admittedOf(100), load.queuedMs()]).toEqual([100, 750]);

  // After a pause with no review in it, the first few are still checked.
  vi.advanceTimersToNextTimer();
  clock.mockReturnValue(2000);
  expect(admittedOf(100)).toBe(32);
});

test('the page on monitoring and the shipped alerts and dashboard name the metrics that exist', () => {
  const namesIn = (file) => new Set(readFileSync(join(ROOT, file), 'utf8').match(/podflight_\w+?(?=(_bucket)?\b)/g));
  const served = new Set(new Metrics().registry.getMetricsAsArray().map(({ name }) => name));
  expect(namesIn('docs/monitoring.md')).toEqual(served);
  for (const file of ['alerts.yaml', 'dashboard.json']) {
    expect([...served]).toEqual(expect.arrayContaining([...namesIn(`manifests/chart/files/${file}`)]));
  }
});

test('a long warning is broken only between its sentences', async () => {
  const name = `db-${'a'.repeat(110)}`;
  const { review } = await appOn([secret(`${name}x`)]);
  const { warnings } = await review(deployment('web', needing(name)));
  expect(warnings.slice(0, 3)).toEqual([
    'podflight: will stall: Deployment shop/web [missing-secret] spec.template.spec.containers[0].envFrom[0].secretRef.name',
    `podflight:   cause: container app reads Secret shop/${name}, which does not exist`,
    `podflight:   cause: ${name}x has a similar name`,
  ]);
});
