import { expect, it } from 'vitest';
import { container, node, object, pod } from '../../support/objects.js';
import { claim, csiNode, DRIVER, disk, outcome, volume } from '../../support/scheduling.js';

const STUCK = ['certain mount-conflict'];
const VOLUMES = [
  { name: 'settings', configMap: { name: 'settings' } },
  { name: 'scratch', emptyDir: {} },
];
const CLUSTER = [node('n1'), csiNode('n1'), object('v1', 'ConfigMap', 'settings', { data: { 'a.conf': '' } })];
const at = (name, mountPath, fields = {}) => ({ name, mountPath, ...fields });
const READ_ONLY = at('scratch', '/data', { readOnly: true });

it.each([
  ['a file inside a ConfigMap', [at('settings', '/app'), at('settings', '/app/b.conf', { subPath: 'a.conf' })], STUCK],
  ['a directory inside a ConfigMap', [at('settings', '/app'), at('scratch', '/app/cache')], []],
  ['a subPath that is no key', [at('settings', '/app'), at('settings', '/app/b', { subPath: 'b' })], []],
  ['a file beside a ConfigMap', [at('settings', '/app'), at('settings', '/app.d/a', { subPath: 'a.conf' })], []],
  ['a ConfigMap over /etc', [at('settings', '/etc/')], STUCK],
  ['an empty volume over /etc', [at('scratch', '/etc')], []],
  ['a ConfigMap over the token', [at('settings', '/var/run/secrets')], []],
  ['a ConfigMap over the linked token', [at('settings', '/run/secrets')], ['possible mount-conflict']],
  ['a mount inside a read-only empty volume', [READ_ONLY, at('scratch', '/data/more')], STUCK],
])('%s', (_, volumeMounts, expected) => {
  expect(outcome(pod('web', { volumes: VOLUMES, container: { volumeMounts } }), CLUSTER)).toEqual(expected);
});

it('an init container may create the mount point', () => {
  const initContainers = [container({ name: 'fill', volumeMounts: [at('scratch', '/data')] })];
  const volumeMounts = [READ_ONLY, at('settings', '/data/conf')];
  expect(outcome(pod('web', { volumes: VOLUMES, initContainers, container: { volumeMounts } }), CLUSTER)).toEqual([]);
});

const claiming = (...claims) =>
  pod('web', {
    volumes: claims.map((claimName, index) => ({ name: `v${index}`, persistentVolumeClaim: { claimName } })),
    container: { volumeMounts: claims.map((_, index) => at(`v${index}`, `/v${index}`)) },
  });

it.each([
  ['v1.34.3', STUCK],
  ['v1.35.0', ['possible mount-conflict']],
  ['v1.37.0', []],
])('one claim through two volumes, on kubelet %s', (kubeletVersion, expected) => {
  const cluster = [node('n1', { status: { nodeInfo: { kubeletVersion } } }), csiNode('n1'), disk('a')];
  expect(outcome(claiming('a', 'a'), cluster)).toEqual(expected);
});

it('two claims with one CSI handle', () => {
  const twin = [claim('b', { volumeName: 'pv-b' }), volume('pv-b', { csi: { driver: DRIVER, volumeHandle: 'pv-a' } })];
  expect(outcome(claiming('a', 'b'), [CLUSTER, disk('a'), twin])).toEqual(STUCK);
  expect(outcome(claiming('a', 'b'), [CLUSTER, disk('a'), disk('b')])).toEqual([]);
});
