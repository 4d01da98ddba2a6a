import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ClusterView } from '../../../src/cluster/view.js';
import { ClusterInformer } from '../../../src/sources/api/informer.js';
import { answering, reply, startApiServer } from '../../support/api-server.js';
import { object, pod } from '../../support/objects.js';

vi.mock('node:timers/promises', async (original) => {
  const real = await original();
  return { ...real, setTimeout: vi.fn(real.setTimeout) };
});

const QUICK = { watchSeconds: 1, graceMs: 1500, firstRetryMs: 10, longestRetryMs: 100, pollMs: 100 };
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const CERTIFICATE = 'Certificate.cert-manager.io';
const CERTIFICATES = {
  kind: 'Certificate',
  apiVersion: 'cert-manager.io/v1',
  plural: 'certificates',
  namespaced: true,
};

const secret = (name, fields = {}) => object('v1', 'Secret', name, fields);
const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

function follow(api, { timing, afterTest = onTestFinished, ...options } = {}) {
  const view = new ClusterView();
  const log = { info: vi.fn(), warn: vi.fn() };
  const informer = new ClusterInformer(api.client, view, { log, timing: { ...QUICK, ...timing }, ...options });
  afterTest(() => informer.stop());
  return {
    view,
    log,
    informer,
    synced: informer.start(),
    stateOf: (kind, name) => view.get(kind, 'shop', name).state,
    statusOf: (kind) => informer.statuses().find((status) => status.kind === kind),
  };
}

async function following(objects, options?) {
  const api = await startApiServer(objects, options?.afterTest);
  const followed = follow(api, options);
  await followed.synced;
  return { api, ...followed };
}

test('lists page by page, and then follows additions, changes and deletions', async () => {
  const api = await startApiServer(['a', 'b', 'c', 'd', 'e'].map((name) => pod(name)));
  api.pageSize = 2;
  const { view, synced, stateOf, statusOf } = follow(api);
  expect(stateOf('Pod', 'a')).toBe('unknown');
  await synced;
  expect(api.calls('list', 'pods')).toHaveLength(3);
  expect([stateOf('Pod', 'e'), stateOf('Pod', 'f')]).toEqual(['present', 'absent']);

  api.put([pod('f'), pod('a', {}, { labels: { app: 'changed' } })]);
  api.delete([pod('b'), pod('c')]);
  await soon(() => expect(stateOf('Pod', 'c')).toBe('absent'));
  expect(stateOf('Pod', 'f')).toBe('present');
  expect(view.getCached('Pod', 'shop', 'a').labels).toEqual({ app: 'changed' });
  expect(statusOf('Pod')).toMatchObject({ objects: 4, relists: 0, isStale: false });
});

test("keeps no Secret's or ConfigMap's value, and does not ask for Helm's records", async () => {
  const marker = btoa('hunter2');
  const { view } = await following([
    object('v1', 'Secret', 'db', { data: { password: marker } }, { annotations: { [LAST_APPLIED]: marker } }),
    object('v1', 'ConfigMap', 'settings', { data: { password: marker } }),
    secret('release', { type: 'helm.sh/release.v1' }),
  ]);
  expect(view.list('Secret')).toMatchObject([{ name: 'db', keys: ['password'] }]);
  expect(JSON.stringify([view.list('Secret'), view.list('ConfigMap')])).not.toContain(marker);
});

test('resumes from a bookmark, so that a quiet kind outlives compaction', async () => {
  const { api, statusOf } = await following([secret('db')]);
  api.put(pod('a'));
  await soon(() => expect(api.calls('watch', 'secrets').at(-1)?.query.resourceVersion).toBe('2'));
  expect(statusOf('Secret').relists).toBe(0);
});

describe('a watch in trouble makes the kind stale, and it recovers with what it missed', () => {
  const watches = { verb: 'watch', plural: 'secrets' };
  const onWatch = (act) => (call, response) => {
    if (call.verb !== 'watch' || call.plural !== 'secrets') return false;
    act(response);
    return true;
  };
  test.concurrent.for([
    ['410', answering(410, watches)],
    ['429', answering(429, watches)],
    ['500', answering(500, watches)],
    ['401', answering(401, { plural: 'secrets' })],
    ['cut', onWatch((response) => response.destroy())],
    ['ended at once', onWatch((response) => response.end())],
    ['garbled', onWatch((response) => response.end('{"type":"ADDED","obj\n'))],
    ['silent after its headers', onWatch((response) => response.writeHead(200).flushHeaders())],
    ['silent from the start', onWatch(() => {})],
  ])('%s', async ([, fault], { onTestFinished: afterTest }) => {
    const { api, stateOf, log } = await following([secret('old')], { afterTest });
    api.fault = fault;
    await soon(() => expect([stateOf('Secret', 'old'), stateOf('Secret', 'new')]).toEqual(['unknown', 'unknown']));
    expect(log.warn).toHaveBeenCalledWith(expect.objectContaining({ kind: 'Secret' }), 'cannot follow the kind');
    api.delete(secret('old'));
    api.put(secret('new'));
    api.fault = () => false;
    await soon(() => expect([stateOf('Secret', 'old'), stateOf('Secret', 'new')]).toEqual(['absent', 'present']));
  });
});

test('resumes a cut watch without listing again', async () => {
  const { api, stateOf, statusOf } = await following([]);
  await soon(() => expect(api.calls('watch', 'pods')).not.toEqual([]));
  api.cutWatches();
  api.put(pod('a'));
  await soon(() => expect(stateOf('Pod', 'a')).toBe('present'));
  expect(statusOf('Pod').relists).toBe(0);
});

test('relists in place on a 410, even if the list fails part-way', async () => {
  const { api, view, stateOf, statusOf } = await following(
    ['same', 'changed', 'gone', 'last'].map((name) => pod(name)),
  );
  const same = view.getCached('Pod', 'shop', 'same');
  let failures = 0;
  api.fault = (call, response) => {
    const fails = call.plural === 'pods' && call.query.continue && failures++ < 2;
    if (fails) reply(response, 500);
    return fails;
  };
  api.pageSize = 2;
  api.isLagging = true;
  api.delete(pod('gone'));
  api.put(pod('changed', {}, { labels: { app: 'changed twice' } }));
  api.compact();
  api.cutWatches();
  await soon(() => expect(stateOf('Pod', 'gone')).toBe('absent'));
  expect(view.getCached('Pod', 'shop', 'same')).toBe(same);
  expect(view.getCached('Pod', 'shop', 'changed').labels.app).toBe('changed twice');
  expect(statusOf('Pod')).toMatchObject({ objects: 3, relists: 1 });
});

test.each([
  ['backs off', 503, {}, [50, 100, 200, 400, 800].map((longest) => [longest / 2, longest])],
  ['waits as long as Retry-After asks', 429, { 'retry-after': '1' }, Array(3).fill([1000, 1000])],
])('%s', async (_name, status, headers, ranges) => {
  const api = await startApiServer();
  api.fault = answering(status, { verb: 'watch', plural: 'pods', headers });
  // Each pause lasts until the test ends it. Kinds that are not installed pause for `pollMs`.
  const pollMs = 3_600_000;
  const pauses = [];
  sleep.mockImplementation((ms) => new Promise((end) => ms !== pollMs && pauses.push({ ms, end })));
  onTestFinished(() => sleep.mockReset());
  follow(api, { timing: { firstRetryMs: 50, longestRetryMs: 10_000, pollMs, watchSeconds: 120 } });
  for (const [index, [shortest, longest]] of ranges.entries()) {
    await soon(() => expect(pauses).toHaveLength(index + 1));
    expect(api.calls('watch', 'pods')).toHaveLength(index + 1);
    expect(pauses[index].ms).toBeGreaterThanOrEqual(shortest);
    expect(pauses[index].ms).toBeLessThanOrEqual(longest);
    pauses[index].end();
  }
});

test('is not synced while a built-in kind fails, but does not wait for a broken custom one', async () => {
  const api = await startApiServer();
  api.install(CERTIFICATES);
  api.fault = (call, response) => ['pods', 'certificates'].some((plural) => answering(500, { plural })(call, response));
  const { synced, stateOf } = follow(api);
  const onSynced = vi.fn();
  synced.then(onSynced);
  await soon(() => expect(api.calls('list', 'pods').length).toBeGreaterThan(5));
  expect(onSynced).not.toHaveBeenCalled();
  api.fault = answering(500, { plural: 'certificates' });
  await synced;
  expect(stateOf(CERTIFICATE, 'any')).toBe('unknown');
});

test('hides a kind while it is forbidden', async () => {
  const { api, view, stateOf, statusOf } = await following([secret('db')]);
  api.fault = answering(403, { plural: 'secrets' });
  await soon(() => expect(statusOf('Secret')).toMatchObject({ isHidden: true, isStale: false, objects: 0 }));
  expect(view.gap('Secret').reason).toBe('RBAC does not allow reading the kind Secret');
  api.fault = () => false;
  await soon(() => expect(stateOf('Secret', 'db')).toBe('present'));
  expect(statusOf('Secret').isHidden).toBe(false);
});

test('asks for no Secret when that is turned off', async () => {
  const { api, view } = await following([secret('db')], { readSecrets: false });
  expect(view.gap('Secret').reason).toBe('reading Secrets is turned off');
  expect(api.requests.filter(({ plural }) => plural === 'secrets')).toEqual([]);
});

test('picks up a custom kind when it is installed, and empties it when it is removed', async () => {
  const { api, stateOf } = await following([]);
  expect(stateOf(CERTIFICATE, 'web')).toBe('absent');
  api.install(CERTIFICATES);
  api.put(object('cert-manager.io/v1', 'Certificate', 'web', { spec: { secretName: 'web-tls' } }));
  await soon(() => expect(stateOf(CERTIFICATE, 'web')).toBe('present'));
  api.uninstall('Certificate');
  await soon(() => expect(stateOf(CERTIFICATE, 'web')).toBe('absent'));
});

test('follows a kind that is asked for later', async () => {
  const { api, informer, stateOf } = await following([]);
  api.install({ kind: 'Vault', apiVersion: 'example.test/v1beta1', plural: 'vaults', namespaced: true });
  api.put(object('example.test/v1beta1', 'Vault', 'main'));
  expect(stateOf('Vault.example.test', 'main')).toBe('unknown');
  informer.follow(['Vault.example.test']);
  await soon(() => expect(stateOf('Vault.example.test', 'main')).toBe('present'));
});

test('after a long list, a kind is stale until its watch has replayed the backlog', async () => {
  const api = await startApiServer([secret('db')]);
  const backlog = [];
  const staleAtEachWatch = [];
  api.fault = ({ verb, plural, query }, response) => {
    if (plural !== 'secrets') return false;
    while (query.limit === '1' && backlog.length < 150) {
      api.put(secret(`late-${backlog.length}`));
      backlog.push({ type: 'ADDED', object: api.stored('Secret').at(-1) });
    }
    if (verb !== 'watch') return false;
    staleAtEachWatch.push(statusOf('Secret').isStale);
    // The watch ends on time, though the client has taken only some of the events.
    const waiting = backlog.filter(({ object }) => +object.metadata.resourceVersion > +query.resourceVersion);
    for (const event of waiting.slice(0, 50)) response.write(`${JSON.stringify(event)}\n`);
    setTimeout(() => response.end(), 1000);
    return true;
  };
  const { statusOf, stateOf } = follow(api, { timing: { longListMs: 0 } });
  await soon(() => expect(staleAtEachWatch.length).toBeGreaterThan(3));
  expect(staleAtEachWatch.slice(0, 4)).toEqual([false, true, true, false]);
  expect(stateOf('Secret', 'late-149')).toBe('present');
});
