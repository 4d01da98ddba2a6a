import { describe, expect, test } from 'vitest';
import { answering, reply } from '../support/api-server.js';
import { folderWith } from '../support/cli.js';
import { stopClock } from '../support/clock.js';
import { daemonSet, deployment, node, object, ownedBy, pod, replicaSet, runningPod } from '../support/objects.js';
import { policyDocument } from '../support/policy.js';
import { claim, mounting, storageClass } from '../support/scheduling.js';
import { appOn, liveAppOn, needing, secret, soon, stuckPod } from './support.js';

const ADMITTED = { uid: expect.any(String), allowed: true };

async function lagging(objects?, options?) {
  const app = await liveAppOn(objects, options);
  app.api.isLagging = true;
  return app;
}

describe('while the watch is behind', () => {
  test('a Secret that was just created is not called missing', async () => {
    const { api, review, view } = await lagging();
    expect((await review(stuckPod)).allowed).toBe(false);
    expect((await review(deployment('web', needing('db')))).warnings).not.toEqual([]);
    api.put(secret('db'));
    expect(await review(stuckPod)).toEqual(ADMITTED);
    expect(await review(deployment('web', needing('db')))).toEqual(ADMITTED);
    expect(view.getCached('Secret', 'shop', 'db')).toBeUndefined();
  });

  test('what one read uncovers is read in turn', async () => {
    const { api, review } = await lagging();
    api.put(secret('db', { user: '' }));
    const env = [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }];
    expect((await review(pod('web', { container: { env } }))).status.message).toContain('[missing-key]');
  });

  test('a node that was just labelled counts', async () => {
    const { api, review } = await lagging();
    const picky = deployment('web', { nodeSelector: { disk: 'ssd' } });
    expect((await review(picky)).allowed).toBe(false);
    api.put(node('node-a', { labels: { disk: 'ssd' } }));
    expect(await review(picky)).toEqual(ADMITTED);
  });

  test('a namespace that was just set to observe is not denied in', async () => {
    const { api, review } = await lagging();
    expect((await review(stuckPod)).allowed).toBe(false);
    api.put(
      object('v1', 'Namespace', 'shop', {}, { namespace: undefined, labels: { 'podflight.io/mode': 'observe' } }),
    );
    expect((await review(stuckPod)).allowed).toBe(true);
  });

  test("a policy's own rule sees a zone that was just added", async () => {
    const inZone = (name, zone) => node(name, { labels: { 'topology.kubernetes.io/zone': zone } });
    const schema = { properties: { facts: { properties: { zones: { minItems: 2 } } } } };
    const rules = [{ id: 'two-zones', schema, message: 'span two zones', fix: 'add one', action: 'deny' }];
    const policy = `${folderWith({ 'policy.json': policyDocument({ rules }) })}/policy.json`;
    const { api, review } = await lagging([inZone('east', 'a')], { policy });
    expect((await review(deployment('web'))).allowed).toBe(false);
    api.put(inZone('west', 'b'));
    expect(await review(deployment('web'))).toEqual(ADMITTED);
  });

  test("a policy's own rule sees a claim that was just made again with another class", async () => {
    const claims = { items: { properties: { storageClass: { const: 'fast' } } } };
    const schema = { properties: { facts: { properties: { claims } } } };
    const rules = [{ id: 'fast-disks', schema, message: 'use fast disks', fix: 'name the class', action: 'deny' }];
    const policy = `${folderWith({ 'policy.json': policyDocument({ rules }) })}/policy.json`;
    const classes = ['slow', 'fast'].map((name) => storageClass(name, { provisioner: 'example/local' }));
    const { api, review } = await lagging([classes, claim('data', { storageClassName: 'slow' })], { policy });
    const db = deployment('db', mounting('data'));
    expect((await review(db)).status.message).toContain('[fast-disks]');
    api.put(claim('data', { storageClassName: 'fast' }));
    expect((await review(db)).allowed).toBe(true);
  });

  test('a taint that was just removed does not', async () => {
    const taints = [{ key: 'dedicated', effect: 'NoSchedule' }];
    const { api, review } = await lagging([node('node-a', { taints }), node('node-b', { taints })]);
    expect((await review(deployment('web'))).allowed).toBe(false);
    api.put(node('node-b'));
    expect(await review(deployment('web'))).toEqual(ADMITTED);
  });

  test('a node that has just joined counts', async () => {
    const { api, review } = await lagging();
    const huge = deployment('web', { container: { resources: { requests: { cpu: '32' } } } });
    expect((await review(huge)).allowed).toBe(false);
    api.put(node('large', { allocatable: { cpu: '64' } }));
    expect(await review(huge)).toEqual(ADMITTED);
  });

  test('a DaemonSet that was just deleted gives up its ports', async () => {
    const port = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
    const old = daemonSet('old', port, {}, { uid: 'uid-old' });
    const holders = ['node-a', 'node-b'].map((name) => runningPod(`old-${name}`, name, port, ownedBy(old)));
    const { api, review } = await lagging([old, holders]);
    expect((await review(daemonSet('new', port))).allowed).toBe(false);
    api.delete(old);
    expect((await review(daemonSet('new', port))).allowed).toBe(true);
  });

  test('a workload that was just deleted no longer needs its Secret', async () => {
    const web = deployment('web', needing('db'));
    const { api, review } = await lagging([secret('db'), web]);
    const deletion = { operation: 'DELETE', oldObject: secret('db') };
    expect((await review(null, deletion)).warnings[0]).toContain('needed by Deployment shop/web');
    api.delete(web);
    expect(await review(null, deletion)).toEqual(ADMITTED);
  });

  test('a Certificate that was just created will make the Secret', async () => {
    const { api, review } = await lagging();
    expect((await review(stuckPod)).allowed).toBe(false);
    api.install({ kind: 'Certificate', apiVersion: 'cert-manager.io/v1', plural: 'certificates', namespaced: true });
    expect((await review(stuckPod)).allowed).toBe(false);
    api.put(object('cert-manager.io/v1', 'Certificate', 'db', { spec: { secretName: 'db' } }));
    expect(await review(stuckPod)).toEqual(ADMITTED);
  });

  test("the cluster's first NodePool counts", async () => {
    const { api, review } = await lagging([], { policy: 'strict' });
    const huge = deployment('web', { container: { resources: { requests: { cpu: '32' } } } });
    expect((await review(huge)).allowed).toBe(false);
    api.install({ kind: 'NodePool', apiVersion: 'karpenter.sh/v1', plural: 'nodepools', namespaced: false });
    const spec = { template: { spec: { requirements: [] } } };
    api.put(object('karpenter.sh/v1', 'NodePool', 'default', { spec }, { namespace: undefined }));
    expect((await review(huge)).allowed).toBe(true);
  });

  test('a claim and its volume that were just created are found one after the other', async () => {
    const { api, review } = await lagging();
    const db = pod('db', mounting('data'));
    api.put(claim('data', { storageClassName: '' }));
    expect((await review(db)).status.message).toContain('[unbound-claim]');
    const spec = { capacity: { storage: '1Ti' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/data' } };
    api.put(object('v1', 'PersistentVolume', 'disk', { spec }, { namespace: undefined }));
    expect((await review(db)).allowed).toBe(true);
  });

  test('a quota that was just raised counts', async () => {
    const quota = (pods) => object('v1', 'ResourceQuota', 'team', { spec: { hard: { pods } } });
    const { api, review } = await lagging([quota('0')]);
    expect((await review(deployment('web'))).warnings[0]).toContain('[quota-exceeded]');
    api.put(quota('10'));
    expect(await review(deployment('web'))).toEqual(ADMITTED);
  });

  test('one change among too many nodes to list is replayed by a new watch', async () => {
    const { api, review } = await liveAppOn(Array.from({ length: 250 }, (_, n) => node(`node-${n}`)));
    await soon(() => expect(api.calls('watch', 'nodes')).toHaveLength(1));
    api.silenceWatches();
    api.requests = [];
    const picky = deployment('web', { nodeSelector: { disk: 'ssd' } });
    expect((await review(picky)).allowed).toBe(false);
    api.put(node('node-137', { labels: { disk: 'ssd' } }));
    expect(await review(picky)).toEqual(ADMITTED);
    expect(api.calls('list', 'nodes').map(({ query }) => query.limit)).toEqual(['1', '1']);
  });

  test('a backlog of events is replayed once, and not for each review', async () => {
    const { api, review } = await liveAppOn(Array.from({ length: 250 }, (_, n) => node(`node-${n}`)));
    await soon(() => expect(api.calls('watch', 'nodes')).toHaveLength(1));
    api.silenceWatches();
    for (let n = 0; n < 4000; n++) api.put(node('node-1', { labels: { beat: `${n}` } }));
    api.requests = [];
    for (const name of ['web', 'cart', 'search']) {
      expect(await review(deployment(name, { nodeSelector: { disk: 'ssd' } }))).toMatchObject({
        allowed: true,
        warnings: expect.arrayContaining([expect.stringContaining('Node is behind')]),
      });
    }
    expect(api.calls('watch', 'nodes')).toHaveLength(1);
  });

  test('the events of a stale kind are not replayed, because it cannot confirm a denial', async () => {
    const pods = Array.from({ length: 150 }, (_, n) => runningPod(`pod-${n}`, 'node-a'));
    const { api, review, view } = await liveAppOn([node('node-a', { allocatable: { pods: '200' } }), ...pods]);
    await soon(() => expect(api.calls('watch', 'pods')).toHaveLength(1));
    api.silenceWatches();
    api.put(runningPod('late', 'node-a'));
    api.requests = [];
    expect((await review(stuckPod)).allowed).toBe(false);
    expect(api.calls('watch', 'pods')).toHaveLength(1);
    view.coverage.markStale('Pod', 'the view of the kind Pod is stale');
    expect((await review(stuckPod)).allowed).toBe(true);
    expect(api.calls('watch', 'pods')).toHaveLength(1);
  });

  test('nodes that are too many to list are counted, in case the new watch is behind too', async () => {
    const { api, review } = await lagging(Array.from({ length: 250 }, (_, n) => node(`node-${n}`)));
    const huge = deployment('web', { container: { resources: { requests: { cpu: '32' } } } });
    expect((await review(huge)).allowed).toBe(false);
    api.put(node('large', { allocatable: { cpu: '64' } }));
    expect(await review(huge)).toMatchObject({
      allowed: true,
      warnings: expect.arrayContaining([expect.stringContaining('Node is behind')]),
    });
  });
});

test('a denial that names only some of many nodes or holders is confirmed', async () => {
  const port = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
  const names = ['node-a', 'node-b', ...Array.from({ length: 40 }, (_, n) => `node-${n}`)];
  const { review } = await liveAppOn(names.map((name) => [node(name), runningPod(`holder-${name}`, name, port)]));
  const huge = deployment('web', { container: { resources: { requests: { cpu: '32' } } } });
  for (const subject of [huge, daemonSet('ingress', port)]) expect((await review(subject)).allowed).toBe(false);
});

test('a watch that catches up during the reads does not leave the first verdict standing', async () => {
  const { api, review, view } = await liveAppOn();
  api.fault = ({ verb }, response) => {
    if (verb !== 'get') return false;
    api.put(secret('db'));
    soon(() => expect(view.getCached('Secret', 'shop', 'db')).toBeDefined()).then(() =>
      reply(response, 200, api.stored('Secret')[0]),
    );
    return true;
  };
  expect(await review(stuckPod)).toEqual(ADMITTED);
});

describe('a denial that cannot be confirmed becomes a warning', () => {
  const reads = { verb: 'get', plural: 'secrets' };
  test.each([
    ['403', answering(403, reads)],
    ['429', answering(429, reads)],
    ['500', answering(500, reads)],
    ['no answer', ({ verb }) => verb === 'get'],
  ])('%s', async (name, fault) => {
    const { api, review, metric } = await liveAppOn();
    api.fault = fault;
    const { allowed, warnings } = await review(stuckPod, {}, `/validate?timeout=${name === 'no answer' ? 2 : 30}s`);
    expect([allowed, warnings.at(-1)]).toEqual([true, expect.stringContaining('not checked')]);
    if (name === 'no answer') return;
    expect(warnings[0]).toContain('may stall: Pod shop/web [missing-secret]');
    expect(await metric('not_checked_total', { reason: 'unconfirmed' })).toBe(1);
  });
});

test.each([
  ['secrets', stuckPod],
  ['nodes', deployment('web', { nodeSelector: { disk: 'ssd' } })],
])('with stale %s nothing is denied, until the watch is back', async (plural, subject) => {
  const { api, review } = await liveAppOn([], { policy: 'strict' });
  api.fault = (call, response) => call.verb === 'watch' && answering(500, { plural })(call, response);
  api.cutWatches();
  await soon(async () => {
    const response = await review(subject);
    expect([response.allowed, response.warnings?.join()]).toEqual([true, expect.stringMatching(/not checked.*stale/)]);
  });
  api.fault = () => false;
  await soon(async () => expect((await review(subject)).allowed).toBe(false));
});

test("a sound object costs the API server nothing, and a burst of a controller's pods little", async () => {
  const { api, review } = await liveAppOn([secret('present')]);
  const reads = () => api.calls('get', 'secrets').length;
  await review(pod('web', needing('present')));
  expect(api.requests.filter(({ verb }) => verb === 'get')).toEqual([]);
  const advance = stopClock();
  for (let n = 0; n < 10; n++) await review(pod(`web-${n}`, needing('db'), ownedBy(replicaSet('web'))));
  expect(reads()).toBe(1);
  advance(1001);
  await review(pod('web-late', needing('db'), ownedBy(replicaSet('web'))));
  expect(reads()).toBe(2);
});

test("a storm of controllers' stuck pods has a budget of reads, and a denial has none", async () => {
  const { api, review } = await liveAppOn([secret('present')]);
  const reads = () => api.requests.filter(({ verb }) => verb === 'get').length;
  const lackingTen = (n) => ({
    container: { envFrom: Array.from({ length: 10 }, (_, index) => ({ secretRef: { name: `gone-${n}-${index}` } })) },
  });
  const advance = stopClock();
  const certainties = new Set();
  for (let n = 0; n < 100; n++) {
    const { auditAnnotations } = await review(pod(`web-${n}`, lackingTen(n), ownedBy(replicaSet('web'))));
    certainties.add(JSON.parse(auditAnnotations.findings)[0].certainty);
  }
  const burst = reads();
  expect(burst).toBeGreaterThan(185);
  expect(burst).toBeLessThanOrEqual(200);
  advance(1000);
  for (let n = 100; n < 105; n++) await review(pod(`web-${n}`, lackingTen(n), ownedBy(replicaSet('web'))));
  expect(reads()).toBeGreaterThan(burst);
  expect(reads()).toBeLessThanOrEqual(225);
  expect([...certainties]).toEqual(['certain', 'possible']);
  expect((await review(stuckPod)).allowed).toBe(false);
});

describe('the scale subresource', () => {
  const tooBig = deployment('web', { container: { resources: { requests: { cpu: '32' } } } }, { replicas: 0 });
  const scaleOf = (replicas) => object('autoscaling/v1', 'Scale', 'web', { spec: replicas ? { replicas } : {} });
  const scale = ({ review }, from, to, username = 'developer') =>
    review(scaleOf(to), {
      ...{ operation: 'UPDATE', oldObject: scaleOf(from), userInfo: { username } },
      ...{ resource: { group: 'apps', resource: 'deployments' }, subResource: 'scale' },
    });

  test.each([
    ['live', liveAppOn],
    ['from files', appOn],
  ])('denies a scale-up that cannot start, and allows the way down: %s', async (_name, start) => {
    const app = await start([tooBig]);
    expect((await scale(app, 0, 2)).status.message).toContain('Deployment shop/web [insufficient-resources]');
    expect(await scale(app, 2, 1)).toEqual(ADMITTED);
    expect(await scale(app, 2, 0)).toEqual(ADMITTED);
  });

  test.each([
    'system:serviceaccount:kube-system:horizontal-pod-autoscaler',
    'system:serviceaccount:keda:keda-operator',
    'system:kube-controller-manager',
  ])('never denies %s, even under strict', async (username) => {
    const { allowed, warnings } = await scale(await appOn([tooBig], { policy: 'strict' }), 0, 2, username);
    expect([allowed, warnings[0]]).toEqual([true, expect.stringContaining('[insufficient-resources]')]);
  });

  test('evaluates the template as it is now, not as the watch last saw it', async () => {
    const app = await lagging([tooBig]);
    app.api.put(deployment('web', {}, { replicas: 0 }));
    expect(await scale(app, 0, 2)).toEqual(ADMITTED);
  });

  test('is not checked when the workload cannot be read', async () => {
    const app = await liveAppOn();
    expect((await scale(app, 0, 2)).warnings).toEqual(['podflight: not checked: Deployment shop/web was not found']);
    app.api.fault = answering(500, { verb: 'get' });
    expect((await scale(app, 0, 2)).warnings).toEqual([expect.stringMatching(/not checked: .* 500/)]);
  });
});
