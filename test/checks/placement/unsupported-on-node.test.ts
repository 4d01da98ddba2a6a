import { expect, it } from 'vitest';
import { node, object, pod } from '../../support/objects.js';
import { outcome } from '../../support/scheduling.js';

const withVolume = (source) =>
  pod('web', { volumes: [{ name: 'v', ...source }], container: { volumeMounts: [{ name: 'v', mountPath: '/v' }] } });

it.each([
  [{ rbd: {} }, 'v1.30.1', []],
  [{ rbd: {} }, 'v1.31.0', ['certain unsupported-on-node']],
  [{ gitRepo: {} }, 'v1.32.0', []],
  [{ gitRepo: {} }, 'v1.33.0', ['possible unsupported-on-node']],
  [{ gitRepo: {} }, 'v1.36.0', ['certain unsupported-on-node']],
  [{ hostPath: { path: '/run/app.sock', type: 'File' } }, 'v1.34.0', ['possible unsupported-on-node']],
  [{ hostPath: { path: '/var/run/docker.sock' } }, 'v1.34.0', []],
])('the volume %j on kubelet %s', (source, kubeletVersion, expected) => {
  expect(outcome(withVolume(source), node('n1', { status: { nodeInfo: { kubeletVersion } } }))).toEqual(expected);
});

it.each([
  [undefined, []],
  [[{ name: 'runc' }, { name: 'runsc' }], []],
  [[{ name: 'runc' }], ['possible unsupported-on-node']],
])('a handler where the node lists %j', (runtimeHandlers, expected) => {
  const cluster = [
    node('n1', { status: { runtimeHandlers } }),
    object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'runsc' }),
  ];
  expect(outcome(pod('web', { runtimeClassName: 'sandbox' }), cluster)).toEqual(expected);
});
