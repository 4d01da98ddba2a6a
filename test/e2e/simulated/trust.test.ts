import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../differential/api.js';
import { startWebhooks } from '../../differential/webhooks.js';
import { folderWith } from '../../support/cli.js';
import { deployment, object, pod } from '../../support/objects.js';
import { policyDocument } from '../../support/policy.js';
import { claim, mounting, port, volume } from '../../support/scheduling.js';
import { needing, secret } from '../../webhook/support.js';
import {
  admission,
  applyIn,
  eventually,
  getJson,
  kubectl,
  scheduledPods,
  simulatedNodes,
  testNamespace,
  within,
} from '../support/kubectl.js';
import { installWebhook } from '../support/webhook.js';

const CLIENTS = 4;
const CREATIONS = Number(process.env.CREATIONS ?? 200);

const told = (verdict, check) => ({ verdict, words: expect.stringContaining(`[${check}]`) });

const CERTIFICATES = object(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'certificates.cert-manager.io',
  {
    spec: {
      group: 'cert-manager.io',
      scope: 'Namespaced',
      names: { kind: 'Certificate', plural: 'certificates' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  },
  { namespace: undefined },
);

beforeAll(() => simulatedNodes({ a: { labels: { pool: 'web' } } }));

async function withWebhook(args = []) {
  onTestFinished((await installWebhook(args)).remove);
  return testNamespace();
}

test(`none of ${CREATIONS} Pods is denied straight after the object that cures it`, async () => {
  const namespace = await withWebhook(['--policy', 'strict']);
  await kubectl(['create', '-f', '-'], CERTIFICATES);
  onTestFinished(() => kubectl(['delete', 'crd', CERTIFICATES.metadata.name]));
  onTestFinished(() => kubectl(['delete', 'pv', '-l', 'test=trust', '--wait=false']));
  await kubectl(['wait', 'crd', CERTIFICATES.metadata.name, '--for', 'condition=Established']);
  const api = connect();
  onTestFinished(api.close);
  const fromSecret = (name) => pod(name, { container: { envFrom: [{ secretRef: { name } }] } });
  const cures = [
    (name) => [object('cert-manager.io/v1', 'Certificate', name, { spec: { secretName: name } }), fromSecret(name)],
    (name) => [object('v1', 'Secret', name), fromSecret(name)],
    (name) => [
      volume(name, {}, { labels: { test: 'trust' } }),
      claim(name, { storageClassName: '', volumeName: name }),
      pod(name, mounting(name)),
    ],
  ];
  const denials = [];
  let count = 0;
  async function client() {
    for (let index = count++; index < CREATIONS; index = count++) {
      const objects = within(namespace, cures[index % cures.length](`cured-${index}`));
      for (const cure of objects.slice(0, -1)) await api.create(cure);
      // A dry run passes the same admission, and leaves room on the node.
      await api.create(objects.at(-1), '?dryRun=All').catch(({ message }) => denials.push(message));
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, client));
  expect(denials).toEqual([]);
  await expect(api.create(within(namespace, fromSecret('uncured'))[0])).rejects.toThrow('[missing-secret]');
}, 600_000);

test('with a sidecar injector on every pod, a taken port and a wrong selector are still denied', async () => {
  const namespace = await testNamespace();
  const api = connect();
  const webhooks = await startWebhooks(api);
  const injector = await api.create(webhooks.mutator('sidecar', namespace));
  onTestFinished(async () => {
    await api.remove(injector);
    await webhooks.stop();
    api.close();
  });
  await eventually(async () => {
    const { spec } = await api.create(within(namespace, pod('probe'))[0], '?dryRun=All');
    expect([...spec.containers, ...(spec.initContainers ?? [])]).toHaveLength(2);
  });
  await applyIn(namespace, deployment('first', port()));
  await scheduledPods(namespace, 1);
  const create = (workload) => admission(['create', '--dry-run=server', '-f', '-'], within(namespace, workload));
  await eventually(async () =>
    expect(await create(deployment('second', port()))).toEqual(told('denied', 'host-port-conflict')),
  );
  expect(await create(deployment('lost', { nodeSelector: { pool: 'none' } }))).toEqual(
    told('denied', 'no-matching-node'),
  );
});

test('an edit of a Node names the workload that it strands, unless Kubernetes itself makes it', async () => {
  const namespace = await withWebhook();
  await applyIn(namespace, deployment('web', { nodeSelector: { pool: 'web' } }));
  await scheduledPods(namespace, 1);
  const relabel = (...flags) =>
    admission(['label', 'node', 'a', 'pool=other', '--overwrite', '--dry-run=server', ...flags]);
  await eventually(async () =>
    expect(await relabel()).toEqual({ verdict: 'warned', words: expect.stringContaining(`${namespace}/web`) }),
  );
  expect((await relabel('--as', 'system:kube-controller-manager', '--as-group', 'system:masters')).verdict).toBe(
    'allowed',
  );
});

test('kubectl delete -f does not warn of what it is deleting', async () => {
  const namespace = await withWebhook();
  const app = [secret('db'), deployment('web', needing('db'))];
  await applyIn(namespace, app);
  await scheduledPods(namespace, 1);
  expect(await admission(['delete', '-f', '-'], within(namespace, app))).toEqual({ verdict: 'allowed', words: '' });
  expect((await getJson('deployments', '-n', namespace)).items).toEqual([]);
});

test('a new image and a debug container get warnings, and the mirror applies to the debug container', async () => {
  const policy = policyDocument({
    extends: 'strict',
    mutations: { mirrors: [{ from: 'docker.io', to: 'registry.test/hub' }] },
  });
  const namespace = await withWebhook(['--policy', `${folderWith({ 'policy.json': policy })}/policy.json`]);
  await applyIn(namespace, deployment('web'));
  const [{ metadata }] = await scheduledPods(namespace, 1);
  const onPod = (...args) => admission(['-n', namespace, ...args]);
  expect(await onPod('label', 'pod', metadata.name, 'a=b')).toEqual({ verdict: 'allowed', words: '' });
  expect(await onPod('set', 'image', `pod/${metadata.name}`, 'app=web:', '--dry-run=server')).toEqual(
    told('warned', 'invalid-image-name'),
  );
  const debug = (...args) => onPod('debug', metadata.name, '--profile=general', ...args);
  expect((await debug('--image=busybox:1', '-c', 'first')).verdict).toBe('allowed');
  expect(await debug('--image=busybox:1', '-c', 'second', '--', 'sleep 5')).toEqual(told('warned', 'invalid-command'));
  const { spec } = await getJson('pod', metadata.name, '-n', namespace);
  expect(spec.ephemeralContainers.map(({ image }) => image)).toEqual(
    Array(2).fill('registry.test/hub/library/busybox:1'),
  );
});
