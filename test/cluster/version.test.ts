import { expect, onTestFinished, test, vi } from 'vitest';
import { kubeletVersion, serverVersion } from '../../src/cluster/version.js';
import { ClusterView } from '../../src/cluster/view.js';
import { describeVersion, isAtLeast, minorOf } from '../../src/kube/version.js';
import { openCluster } from '../../src/run/cluster.js';
import { ClusterInformer } from '../../src/sources/api/informer.js';
import { readCluster } from '../../src/sources/api/read-cluster.js';
import { addSnapshot } from '../../src/sources/snapshot/read.js';
import { snapshotText } from '../../src/sources/snapshot/write.js';
import { reply, startApiServer } from '../support/api-server.js';
import { viewOf } from '../support/cluster.js';
import { node } from '../support/objects.js';

const kubelets = (...versions) =>
  versions.map((kubeletVersion, at) => ({ ...node(`n${at}`), status: { nodeInfo: { kubeletVersion } } }));

test.each([
  ['1.34', 34],
  ['v1.34.3', 34],
  ['v1.33.5-eks-113cf36', 33],
  ['v1.31.4+k3s1', 31],
  ['34', undefined],
  ['v2.1.0', undefined],
  ['1.34 ', undefined],
])('the minor version of "%s" is %s', (text, minor) => expect(minorOf(text)).toBe(minor));

test('a range is at least a version, below it, or on both sides', () => {
  expect([31, 32, 34, 35].map((minor) => isAtLeast({ oldest: 31, newest: 34 }, minor))).toEqual([
    true,
    undefined,
    undefined,
    false,
  ]);
});

test.each([
  ['nothing', undefined, [], '1.28 to 1.37', '1.25 to 1.37'],
  ['the server alone', 'v1.33.1', [], '1.33', '1.30 to 1.33'],
  ['kubelets alone', undefined, ['v1.32.6'], '1.32 to 1.35', '1.32'],
  ['kubelets during an upgrade', undefined, ['v1.30.1', 'v1.32.6'], '1.32 to 1.33', '1.30 to 1.32'],
  ['a kubelet newer than podflight', undefined, ['v1.40.0'], '1.40', '1.40'],
  ['a virtual kubelet', 'v1.34.0', ['v1.34.0', 'v1.19.10-vk-azure-aci'], '1.34', '1.31 to 1.34'],
])('the versions that follow from %s', (_, server, versions, ofServer, ofKubelets) => {
  const view = viewOf(kubelets(...versions));
  view.reportedVersion = server;
  expect([serverVersion(view), kubeletVersion(view)].map(describeVersion)).toEqual([ofServer, ofKubelets]);
});

async function serverAnswering(answer) {
  const api = await startApiServer();
  api.fault = (call, response) => {
    if (response.req.url === '/version') reply(response, ...answer());
    return call.verb === 'discover' && response.headersSent;
  };
  return api;
}

test.each([
  [{ gitVersion: 'v1.34.3', emulationMinor: '34' }, 'v1.34.3'],
  [{ gitVersion: 'v1.34.3', emulationMinor: '32' }, 'v1.32.0'],
  [{ gitVersion: 'v0.0.0-master' }, undefined],
])('a read of the cluster learns the version from %j, and a snapshot keeps it', async (info, version) => {
  const [read, restored] = [new ClusterView(), new ClusterView()];
  await readCluster((await serverAnswering(() => [200, info])).client, read);
  addSnapshot(JSON.parse([...snapshotText(read, [], new Date())].join('')), 'snapshot.json', restored);
  expect([read.serverVersion, restored.serverVersion]).toEqual([version, version]);
});

test('the webhook follows an upgrade of the control plane, and survives a failed read', async () => {
  const answers = [[500], [200, { gitVersion: 'v1.33.0' }]];
  const api = await serverAnswering(() => answers.shift() ?? [200, { gitVersion: 'v1.34.0' }]);
  const view = new ClusterView();
  const informer = new ClusterInformer(api.client, view, { log: console, timing: { pollMs: 100 } });
  onTestFinished(() => informer.stop());
  await informer.start();
  await vi.waitFor(() => expect(view.serverVersion).toBe('v1.34.0'), { timeout: 20_000 });
});

test('a stated version wins over the reported one, and must be a version', async () => {
  const { view } = await openCluster({ kubeVersion: '1.35' });
  view.reportedVersion = 'v1.34.3';
  expect(view.serverVersion).toBe('1.35');
  await expect(openCluster({ kubeVersion: 'latest' })).rejects.toThrow(/"latest" is not a version of Kubernetes/);
});
