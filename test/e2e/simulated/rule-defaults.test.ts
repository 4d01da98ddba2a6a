import { expect, test } from 'vitest';
import { withApiDefaults, withPodDefaults } from '../../../src/kube/api-defaults.js';
import { container, daemonSet, deployment, job, object, pod, replicaSet, statefulSet } from '../../support/objects.js';
import { eventually, kubectl, within } from '../support/kubectl.js';

const SPEC = {
  serviceAccountName: 'default',
  automountServiceAccountToken: false,
  hostNetwork: true,
  initContainers: [container({ name: 'setup', image: 'registry.test/setup' })],
  container: {
    ports: [{ containerPort: 80 }, { containerPort: 53, protocol: 'UDP' }],
    env: [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
    readinessProbe: { httpGet: { port: 80 }, periodSeconds: 2 },
    livenessProbe: { grpc: { port: 80 } },
    lifecycle: { preStop: { httpGet: { port: 80 } } },
  },
  volumes: [
    { name: 'a', secret: { secretName: 'a' } },
    { name: 'b', configMap: { name: 'b', defaultMode: 256 } },
    { name: 'c', hostPath: { path: '/c' } },
    { name: 'd' },
  ],
};

async function storedSpec(raw) {
  const create = () => kubectl(['create', '--dry-run=server', '-o', 'json', '-f', '-'], within('default', raw));
  // A new cluster takes a moment to make the default ServiceAccount.
  return (await eventually(create)).json.spec;
}

/** Without the API server's nulls and empty metadata, and the selector and labels that it generates for a Job. */
const comparable = (spec) =>
  JSON.parse(JSON.stringify(spec, (key, value) => (/^(metadata|selector)$/.test(key) ? undefined : value)));

test.each([
  ['a Deployment', deployment('web', SPEC)],
  ['a Deployment that recreates', deployment('web', {}, { strategy: { type: 'Recreate' } })],
  ['a DaemonSet', daemonSet('web', SPEC, { updateStrategy: { rollingUpdate: { maxUnavailable: 2 } } })],
  ['a StatefulSet', statefulSet('web', SPEC, { serviceName: 'web' })],
  ['a ReplicaSet', replicaSet('web')],
  ['a Job', job('web', SPEC)],
  ['a parallel Job', job('web', {}, { parallelism: 2 })],
  [
    'a CronJob',
    object('batch/v1', 'CronJob', 'web', { spec: { schedule: '@daily', jobTemplate: { spec: job('web').spec } } }),
  ],
])('rules see %s with the defaults that the API server gives it', async (_, raw) => {
  expect(comparable(withApiDefaults(raw).spec)).toEqual(comparable(await storedSpec(raw)));
});

test('and a Pod', async () => {
  const raw = pod('web', SPEC);
  const addedByPlugins = { priority: 0, preemptionPolicy: 'PreemptLowerPriority', tolerations: expect.any(Array) };
  expect(await storedSpec(raw)).toEqual({ ...withPodDefaults(raw.spec), ...addedByPlugins });
});
