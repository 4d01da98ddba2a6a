import { chmodSync, lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKS } from '../../src/checks/list.js';
import { ClusterView } from '../../src/cluster/view.js';
import { evaluate } from '../../src/engine/evaluate.js';
import { kindsToRead } from '../../src/sources/api/followed-kinds.js';
import { addSnapshot } from '../../src/sources/snapshot/read.js';
import { snapshotText } from '../../src/sources/snapshot/write.js';
import { deployed, readingSecret, waiting } from '../audit/support.js';
import { answering, startApiServer } from '../support/api-server.js';
import { folderWith, podflight } from '../support/cli.js';
import { changeOf, objectsOf, viewOf } from '../support/cluster.js';
import { container, deployment, node, object } from '../support/objects.js';
import { CA, LOOPBACK_NAMES, pullSecret, requiring, startRegistry } from '../support/registry.js';

const VALUE = 'sesame-4711';
const lastApplied = { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': VALUE } };
const chatty = {
  command: ['sh', '-c', `until nc db 5432; do echo ${VALUE}; done`],
  args: [VALUE],
  env: [{ name: 'SETTING', value: VALUE }],
  livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'Authorization', value: VALUE }] } },
};
const volumes = [{ name: 'share', csi: { driver: 'smb.example', volumeAttributes: { password: VALUE } } }];
const involvedObject = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'chatty-1-0' };

const CLUSTER = objectsOf([
  node('a'),
  node('b', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
  object('v1', 'Secret', 'db', { data: { password: btoa(VALUE) } }, lastApplied),
  object('v1', 'ConfigMap', 'settings', { data: { mode: VALUE }, binaryData: { blob: btoa(VALUE) } }, lastApplied),
  deployed('chatty', { container: chatty, initContainers: [container(chatty)], volumes }, [waiting('PodInitializing')]),
  deployed('ingress', { container: { ports: [{ containerPort: 80, hostPort: 80 }] } }),
  object('v1', 'Event', 'probe', { involvedObject, reason: 'Unhealthy', message: `probe said ${VALUE}` }),
]);

async function saver(objects = CLUSTER) {
  const server = await startApiServer(objects);
  const env = { KUBECONFIG: server.kubeconfig() };
  return Object.assign((...args) => podflight(['snapshot', ...args], { env }), { server, env });
}

const savedIn = (text) => join(folderWith({ 'cluster.json': text }), 'cluster.json');
const check = (objects, args, env?) =>
  podflight(['check', '-', '-o', 'json', ...args], {
    env,
    input: objects.map((each) => JSON.stringify(each)).join('\n'),
  });

test('declares its version, time and coverage', async () => {
  const snapshot = await saver();
  snapshot.server.fault = answering(403, { plural: 'configmaps' });
  const before = Date.now();
  const { json, stderr } = await snapshot('-n', 'shop', '--no-read-secrets');
  expect(json).toMatchObject({ kind: 'PodflightSnapshot', version: 2 });
  expect(Date.parse(json.takenAt)).toBeGreaterThanOrEqual(before);
  expect(json.coverage.kinds).toMatchObject({ Node: 'all', Pod: ['shop'] });
  expect(Object.keys(json.coverage.hidden)).toEqual(['ConfigMap', 'Secret']);
  expect(stderr).toContain('left out: RBAC does not allow reading the kind ConfigMap');
});

test('has names, keys and awaited hosts, and no value', async () => {
  const { stdout } = await (await saver())();
  for (const kept of ['"password"', '"mode"', '"SETTING"', '"host":"db"']) expect(stdout).toContain(kept);
  for (const value of [VALUE, btoa(VALUE)]) expect(stdout).not.toContain(value);
});

test('differs only in its time, in whatever order the objects are listed', async () => {
  const timeless = async (objects) => (await (await saver(objects))()).stdout.replace(/"takenAt": ".*"/, '');
  expect(await timeless(CLUSTER.toReversed())).toBe(await timeless(CLUSTER));
});

test('gives check the findings of the live cluster', async () => {
  const snapshot = await saver();
  const keyRef = { name: 'P', valueFrom: { secretKeyRef: { name: 'db', key: 'passwd' } } };
  const change = [
    deployment('second', { container: { ports: [{ containerPort: 80, hostPort: 80 }] } }),
    deployment('key', { container: { env: [keyRef] } }),
    deployment('secret', readingSecret('gone')),
  ];
  const live = await check(change, ['--live'], snapshot.env);
  const saved = await check(change, ['--cluster', savedIn((await snapshot()).stdout)]);
  expect(live.json.findings.map(({ check }) => check)).toEqual(['host-port-conflict', 'missing-key', 'missing-secret']);
  expect(saved.json.findings).toEqual(live.json.findings);
  expect(saved.json.notChecked.map(({ reason }) => reason).join()).toContain('was taken, 0 minutes ago');
});

test.each(CHECKS)('keeps all that $id reads', ({ doc }) => {
  const live = viewOf(doc.cluster);
  for (const kind of kindsToRead({})) live.coverage.cover(kind);
  const saved = new ClusterView();
  saved.coverage.assumeComplete = true;
  addSnapshot(JSON.parse([...snapshotText(live, [], new Date())].join('')), 'cluster.json', saved);
  const options = { images: ({ image }) => doc.images?.[image] };
  for (const example of [doc.failing, doc.passing]) {
    expect(evaluate(changeOf(example), saved, options).findings).toEqual(
      evaluate(changeOf(example), live, options).findings,
    );
  }
});

test('leaves an image that needs credentials not checked', async () => {
  const registry = await startRegistry({}, { intercept: requiring('nothing') });
  const secret = pullSecret('login', { [registry.host]: 'a:b' });
  const { stdout } = await (await saver([node('a'), secret]))();
  const folder = folderWith({ 'cluster.json': stdout, 'ca.crt': CA.cert });
  const web = deployment('web', {
    container: { image: `${registry.host}/app:1` },
    imagePullSecrets: [{ name: 'login' }],
  });
  const args = ['--cluster', join(folder, 'cluster.json'), '--registry-ca', join(folder, 'ca.crt')];
  const { json } = await check([web], [...args, '--probe-registries'], LOOPBACK_NAMES);
  expect(json.findings).toEqual([]);
  expect(json.notChecked.map(({ reason }) => reason).join()).toContain('pull Secret login could not be read');
});

test('a failed run leaves the earlier file as it was', async () => {
  const snapshot = await saver();
  const folder = folderWith({});
  const file = join(folder, 'cluster.json');
  expect((await snapshot('--file', file)).status).toBe(0);
  const earlier = readFileSync(file, 'utf8');
  snapshot.server.fault = answering(500, { plural: 'pods' });
  expect((await snapshot('--file', file)).status).toBe(2);
  snapshot.server.fault = answering(403, { verb: 'list' });
  expect(await snapshot('--file', file)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('nothing could be read'),
  });
  expect([readFileSync(file, 'utf8'), readdirSync(folder)]).toEqual([earlier, ['cluster.json']]);
});

test('writes through a link, and keeps the mode of the earlier file', async () => {
  const folder = folderWith({ 'real.json': 'old' });
  const [real, link] = [join(folder, 'real.json'), join(folder, 'link.json')];
  chmodSync(real, 0o600);
  symlinkSync(real, link);
  expect((await (await saver())('--file', link)).status).toBe(0);
  expect([lstatSync(link).isSymbolicLink(), lstatSync(real).mode & 0o777]).toEqual([true, 0o600]);
  expect(readFileSync(real, 'utf8')).toContain('chatty');
});

test.each([
  [{ version: 3 }, 'upgrade podflight'],
  [{ version: 0 }, 'version must be'],
  [{ fingerprintVersion: 'one' }, 'fingerprintVersion must be'],
  [{ coverage: { kinds: {}, hidden: {} } }, 'coverage.fields must'],
  [{ takenAt: 'yesterday' }, 'takenAt must be'],
  [{ coverage: { kinds: { Pod: 'some' }, hidden: {}, fields: [] } }, 'coverage.kinds must'],
  [{ warnings: [{ kind: 'Pod' }] }, 'warnings must be'],
  [{ facts: [{ kind: 'Secret', namespace: 'shop', name: 'db', labels: {}, annotations: {} }] }, 'facts[0] has no keys'],
])('one with %j is refused', (damage, words) => {
  const snapshot = { ...JSON.parse([...snapshotText(viewOf([]), [], new Date())].join('')), ...damage };
  expect(() => addSnapshot(snapshot, 'cluster.json', new ClusterView())).toThrow(words);
});
