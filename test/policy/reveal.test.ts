import fc from 'fast-check';
import { expect, test } from 'vitest';
import { review } from '../../src/policy/review.js';
import { parsePolicy } from '../../src/sources/policy-file/parse.js';
import { changeOf, objectsOf, viewOf } from '../support/cluster.js';
import { container, deployment, node, object } from '../support/objects.js';
import { apartFrom, asking, claim, HOST, mounting, near, port, priorityClass, running } from '../support/scheduling.js';

// Every name in the other namespace has the word "hush". The requester knows only the names of some Services.
const waitsFor = (host) => ({
  initContainers: [container({ name: 'wait', command: ['sh', '-c', `until nc -z ${host} 5432; do sleep 1; done`] })],
});
const service = (name, app) => object('v1', 'Service', name, { spec: { selector: { app }, ports: [{ port: 5432 }] } });
const everywhere = { namespaceSelector: {} };
const FOREIGN = [
  running(deployment('hush-port', port()), 'n1'),
  running(deployment('hush-large', asking({ cpu: '3' })), 'n1'),
  running(deployment('hush-shy', apartFrom('web', HOST, everywhere)), 'n1'),
  [service('db', 'hush-db')],
  [service('db', 'hush-db'), deployment('hush-db', waitsFor('web.shop.svc'))],
  [service('db', 'hush-db'), deployment('hush-db', {}, { replicas: 0 })],
  [service('cache-hush', 'hush'), service('caches', 'hush')],
  [
    object('example.test/v1', 'Database', 'hush-operator', {
      spec: { name: 'cache', ref: { name: 'login', namespace: 'shop' } },
    }),
  ],
  [
    object('v1', 'Secret', 'login'),
    object('v1', 'ConfigMap', 'login'),
    object('v1', 'ServiceAccount', 'login'),
    claim('login'),
  ],
];
const WISHES = [
  port(),
  asking({ cpu: '2' }),
  { ...asking({ cpu: '2' }), priorityClassName: 'high' },
  apartFrom('none', HOST, everywhere),
  near('none', HOST, everywhere),
  waitsFor('db.other.svc'),
  waitsFor('cache.other.svc'),
  { container: { envFrom: [{ secretRef: { name: 'login' } }, { configMapRef: { name: 'login' } }] } },
  { serviceAccountName: 'login' },
  mounting('login'),
];
const request = { entryPoint: 'admission', now: 0, operation: 'CREATE', user: { username: 'dev', groups: [] } };
const policyWith = (isOn) =>
  parsePolicy(
    JSON.stringify({
      apiVersion: 'podflight.io/v1',
      kind: 'Policy',
      extends: 'strict',
      reveal: { holders: isOn, secretsAndConfigMaps: isOn },
    }),
    'policy',
  );

function told(policy, foreign, wishes) {
  const elsewhere = objectsOf(foreign).map((one) => ({ ...one, metadata: { ...one.metadata, namespace: 'other' } }));
  const view = viewOf([node('n1'), priorityClass('high', 100), service('web', 'web'), elsewhere]);
  const { findings, notChecked } = review(
    policy,
    changeOf(deployment('web', Object.assign({}, ...wishes))),
    view,
    request,
  );
  return JSON.stringify([findings.map(({ cause: _key, ...shown }) => shown), notChecked]);
}

const LEAK = /hush|caches|other\/|namespaces? other/;

test('with every reveal setting off, no finding names anything in another namespace', async () => {
  const [off, on] = [await policyWith(false), await policyWith(true)];
  let revealing = 0;
  fc.assert(
    fc.property(
      fc.subarray(FOREIGN),
      fc.shuffledSubarray(WISHES, { minLength: 1, maxLength: 3 }),
      (foreign, wishes) => {
        expect(told(off, foreign, wishes)).not.toMatch(LEAK);
        if (LEAK.test(told(on, foreign, wishes))) revealing++;
      },
    ),
    { seed: 1, numRuns: 500 },
  );
  expect(revealing).toBeGreaterThan(150);
});
