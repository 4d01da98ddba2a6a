import { expect, test } from 'vitest';
import { ClusterView } from '../../../src/cluster/view.js';
import { parseLabelSelector } from '../../../src/kube/label-selector.js';
import { objectReader } from '../../../src/sources/api/object-reader.js';
import { readCluster } from '../../../src/sources/api/read-cluster.js';
import { answering, reply, startApiServer } from '../../support/api-server.js';
import { node, object, pod } from '../../support/objects.js';

const OBJECTS = [node('n1'), pod('a'), pod('b', {}, { namespace: 'other' }), object('v1', 'Secret', 'db')];

async function read(options, fault?) {
  const api = await startApiServer(OBJECTS);
  if (fault) api.fault = fault;
  const view = new ClusterView();
  await readCluster(api.client, view, options);
  return view;
}

const podStates = (view) => [view.get('Pod', 'shop', 'a').state, view.get('Pod', 'other', 'b').state];

test('covers every kind, also one that is not installed', async () => {
  const view = await read();
  expect(podStates(view)).toEqual(['present', 'present']);
  expect([view.gap('Secret'), view.gap('Certificate.cert-manager.io')]).toEqual([undefined, undefined]);
});

test('reads only the namespaces asked for, and all that is cluster-wide', async () => {
  const view = await read({ namespaces: ['shop'] });
  expect(podStates(view)).toEqual(['present', 'unknown']);
  expect(view.get('Node', '', 'n1').state).toBe('present');
});

test('falls back to the namespaces that RBAC allows', async () => {
  const view = await read({ fallbackNamespaces: ['other', 'shop'] }, (call, response) =>
    [undefined, 'other'].some((namespace) => answering(403, { plural: 'pods', namespace })(call, response)),
  );
  expect(podStates(view)).toEqual(['present', 'unknown']);
});

test.each([
  [403, 'RBAC does not allow reading the kind Secret'],
  [404, 'the API server does not serve the kind Secret'],
])('hides a kind that answers %d', async (code, reason) => {
  expect((await read({}, answering(code, { plural: 'secrets' }))).gap('Secret')).toEqual({ cause: 'hidden', reason });
});

test('tries a throttled page again', async () => {
  let calls = 0;
  const view = await read({}, ({ plural }, response) => {
    const isThrottled = plural === 'pods' && calls++ === 0;
    if (isThrottled) reply(response, 429, undefined, { 'retry-after': '0.01' });
    return isThrottled;
  });
  expect(podStates(view)).toEqual(['present', 'present']);
});

test('fails with the cause on any other trouble', async () => {
  await expect(read({}, answering(401, {}))).rejects.toThrow('the API server answered 401 to GET /version');
  await expect(read({}, answering(500, { plural: 'pods' }))).rejects.toThrow('answered 500 to GET /api/v1/pods');
  const api = await startApiServer();
  api.stop();
  await expect(readCluster(api.client, new ClusterView())).rejects.toThrow(`cannot reach the API server at ${api.url}`);
});

test('the object reader gives undefined for what it cannot or may not read', async () => {
  const api = await startApiServer(OBJECTS);
  expect(await objectReader(api.client)('Secret', 'shop', 'db')).toMatchObject({ metadata: { name: 'db' } });
  api.requests = [];
  expect(await objectReader(api.client, { readSecrets: false })('Secret', 'shop', 'db')).toBeUndefined();
  for (const name of ['..', '', '../pods/a']) {
    expect(await objectReader(api.client)('Secret', 'shop', name)).toBeUndefined();
  }
  expect(api.requests).toEqual([]);
});

test('reads every form of label requirement', () => {
  expect(parseLabelSelector('a.io/b=1,c==,d!=2, e in (3, 4),f notin (5),g,!h,i>6').matchExpressions).toEqual([
    { key: 'a.io/b', operator: 'In', values: ['1'] },
    { key: 'c', operator: 'In', values: [''] },
    { key: 'd', operator: 'NotIn', values: ['2'] },
    { key: 'e', operator: 'In', values: ['3', '4'] },
    { key: 'f', operator: 'NotIn', values: ['5'] },
    { key: 'g', operator: 'Exists' },
    { key: 'h', operator: 'DoesNotExist' },
    { key: 'i', operator: 'Gt', values: ['6'] },
  ]);
  expect(() => parseLabelSelector('a b')).toThrow('"a b" is not a label requirement');
});
