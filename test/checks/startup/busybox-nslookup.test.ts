import { expect, it } from 'vitest';
import { container, deployment, node, object } from '../../support/objects.js';
import { outcome, running } from '../../support/scheduling.js';

it.each([
  ['busybox:1.28', 'db', []],
  ['busybox:1.36', 'db', ['possible endless-init-wait']],
  ['busybox', 'db.shop', ['possible endless-init-wait']],
  ['busybox', 'db.shop.svc.cluster.local', []],
  ['registry.test/tools:1', 'db', []],
])('nslookup in %s of %s', (image, host, expected) => {
  const wait = container({ name: 'wait', image, command: ['sh', '-c', `until nslookup ${host}; do sleep 1; done`] });
  const cluster = [
    node('n1'),
    running(deployment('db'), 'n1'),
    object('v1', 'Service', 'db', { spec: { selector: { app: 'db' } } }),
  ];
  expect(outcome(deployment('web', { initContainers: [wait] }), cluster)).toEqual(expected);
});
