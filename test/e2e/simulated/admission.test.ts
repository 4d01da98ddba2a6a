import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { metricOf } from '../../support/metrics.js';
import { daemonSet, deployment, job, object, pod, replicaSet, statefulSet } from '../../support/objects.js';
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

const ALLOWED = { verdict: 'allowed', words: '' };
const HOST_PORT = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
const TOO_BIG = { container: { resources: { requests: { cpu: '32' } } } };

const told = (verdict, check) => ({ verdict, words: expect.stringContaining(`[${check}]`) });
const eventsIn = async (namespace) =>
  (await getJson('events', '-n', namespace, '--field-selector', 'source=podflight')).items;

let webhook: Awaited<ReturnType<typeof installWebhook>>;

beforeAll(() => simulatedNodes({ a: {}, b: {} }));
beforeAll(async () => {
  webhook = await installWebhook();
  return webhook.remove;
});

test('every kind that makes pods is reviewed', async () => {
  const namespace = await testNamespace();
  const spec = { nodeSelector: { disk: 'ssd' } };
  const { template } = deployment('web', spec).spec;
  const cron = { schedule: '0 0 * * *', jobTemplate: { spec: job('web', spec).spec } };
  const subjects = [
    ...[pod, deployment, statefulSet, replicaSet, job].map((build) => build('web', spec)),
    object('v1', 'ReplicationController', 'web', { spec: { template } }),
    object('batch/v1', 'CronJob', 'web', { spec: cron }),
  ];
  for (const subject of subjects) {
    expect(await applyIn(namespace, subject), subject.kind).toEqual(told('denied', 'no-matching-node'));
  }
});

describe('in one breath', () => {
  test('a Secret created an instant before its Pod is never called missing, in 200 tries', async () => {
    const namespace = await testNamespace();
    expect(await applyIn(namespace, pod('alone', needing('absent')))).toEqual(told('denied', 'missing-secret'));
    const pairs = Array.from({ length: 200 }, (_, n) => [secret(`db-${n}`), pod(`web-${n}`, needing(`db-${n}`))]);
    expect(await admission(['create', '-f', '-'], within(namespace, pairs))).toEqual(ALLOWED);
    expect((await kubectl(['get', 'pods', '-n', namespace, '-o', 'name'])).stdout.match(/^pod\//gm)).toHaveLength(200);
  });

  test('a host-port DaemonSet is deleted and another created', async () => {
    const namespace = await testNamespace();
    // Had kubectl applied both, the rest of the file could remove the old one.
    await kubectl(['create', '-f', '-'], within(namespace, daemonSet('old', HOST_PORT)));
    await scheduledPods(namespace, 2);
    expect(await applyIn(namespace, daemonSet('new', HOST_PORT))).toEqual(told('denied', 'host-port-conflict'));
    await kubectl(['delete', 'daemonset', 'old', '-n', namespace, '--wait=false']);
    expect((await applyIn(namespace, daemonSet('new', HOST_PORT))).verdict).not.toBe('denied');
  });

  test('a host-port DaemonSet is replaced under its own name', async () => {
    const namespace = await testNamespace();
    await applyIn(namespace, daemonSet('ingress', HOST_PORT));
    await scheduledPods(namespace, 2);
    const replacement = within(namespace, daemonSet('ingress', HOST_PORT));
    expect((await admission(['replace', '--force', '-f', '-'], replacement)).verdict).not.toBe('denied');
  });

  test('workloads are deleted and then their Secrets', async () => {
    const namespace = await testNamespace();
    const pairs = Array.from({ length: 10 }, (_, n) => [deployment(`web-${n}`, needing(`db-${n}`)), secret(`db-${n}`)]);
    await applyIn(namespace, pairs);
    expect(await admission(['delete', '--wait=false', '-f', '-'], within(namespace, pairs))).toEqual(ALLOWED);
  });
});

describe('the scale subresource', () => {
  const scale = (namespace, replicas) =>
    admission(['scale', 'deployment/web', '-n', namespace, `--replicas=${replicas}`]);

  test('refuses a scale-up of which no pod can start', async () => {
    const namespace = await testNamespace();
    expect(await applyIn(namespace, deployment('web', TOO_BIG, { replicas: 0 }))).toEqual(ALLOWED);
    expect(await scale(namespace, 1)).toEqual(told('denied', 'insufficient-resources'));
  });

  test('warns if some would start, refuses if no more would, and is silent on the way down', async () => {
    const namespace = await testNamespace();
    await applyIn(namespace, deployment('web', HOST_PORT, { replicas: 1, strategy: { type: 'Recreate' } }));
    await scheduledPods(namespace, 1);
    expect(await scale(namespace, 3)).toEqual(told('warned', 'host-port-conflict'));
    await scheduledPods(namespace, 2);
    expect(await scale(namespace, 2)).toEqual(ALLOWED);
    await eventually(async () => expect((await getJson('pods', '-n', namespace)).items).toHaveLength(2));
    expect(await scale(namespace, 3)).toEqual(told('denied', 'host-port-conflict'));
  });

  test('lets the real autoscaler make the scale-up that a person is refused', async () => {
    const namespace = await testNamespace();
    await applyIn(namespace, deployment('web', HOST_PORT, { replicas: 2, strategy: { type: 'Recreate' } }));
    await scheduledPods(namespace, 2);
    expect((await scale(namespace, 3)).verdict).toBe('denied');
    await kubectl(['autoscale', 'deployment/web', '-n', namespace, '--min=3', '--max=4']);
    await eventually(async () => expect((await getJson('deployment/web', '-n', namespace)).spec.replicas).toBe(3));
    await eventually(async () => expect((await eventsIn(namespace))[0].message).toContain('[host-port-conflict]'));
  });
});

test('deleting what a workload needs is warned about, and goes ahead', async () => {
  const namespace = await testNamespace();
  const env = [{ name: 'MODE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'mode' } } }];
  const settings = (data) => object('v1', 'ConfigMap', 'settings', { data });
  const web = deployment('web', { serviceAccountName: 'web', container: { ...needing('db').container, env } });
  const needed = [secret('db'), object('v1', 'ServiceAccount', 'web'), settings({ mode: 'a', spare: 'b' })];
  expect(await applyIn(namespace, [needed, secret('unused')])).toEqual(ALLOWED);
  expect(await admission(['create', '-f', '-'], within(namespace, web))).toEqual(ALLOWED);
  await scheduledPods(namespace, 1);
  const remove = (what) => admission(['delete', what, '-n', namespace]);

  expect(await remove('secret/unused')).toEqual(ALLOWED);
  expect(await applyIn(namespace, settings({ mode: 'b' }))).toEqual(ALLOWED);
  expect(await applyIn(namespace, settings({ other: 'b' }))).toEqual(told('warned', 'deleting-in-use'));
  for (const what of ['secret/db', 'configmap/settings', 'serviceaccount/web']) {
    const words = expect.stringMatching(`deleting-in-use.*Deployment ${namespace}/web`);
    expect(await remove(what)).toEqual({ verdict: 'warned', words });
  }
});

test("a warning becomes one Event that `describe` shows, and a dry run's none", async () => {
  const namespace = await testNamespace();
  const web = (name) => deployment(name, needing('db'), { replicas: 3 });
  expect(await applyIn(namespace, web('tried'), '--dry-run=server')).toEqual(told('warned', 'missing-secret'));
  expect(await applyIn(namespace, web('web'))).toEqual(told('warned', 'missing-secret'));
  await scheduledPods(namespace, 3);
  await eventually(async () => {
    const { stdout } = await kubectl(['describe', 'deployment/web', '-n', namespace]);
    expect(stdout).toMatch(/Warning +WillStall .* podflight +will stall: .*\[missing-secret\]/);
  });
  expect(await eventsIn(namespace)).toHaveLength(1);
});

test('a broken workload can still be labelled, scaled down and deleted', async () => {
  const namespace = await testNamespace();
  await applyIn(namespace, deployment('web', needing('db'), { replicas: 2 }));
  for (const args of [
    ['label', 'deployment/web', 'team=shop'],
    ['scale', 'deployment/web', '--replicas=1'],
    ['delete', 'deployment/web', '--cascade=foreground', '--wait=false'],
  ]) {
    expect(await admission([...args, '-n', namespace])).toEqual(ALLOWED);
  }
});

test('many long warnings pass the API server whole', async () => {
  const namespace = await testNamespace();
  const envFrom = Array.from({ length: 40 }, (_, n) => ({ secretRef: { name: `${'long-'.repeat(30)}${n}` } }));
  const { words } = await applyIn(namespace, deployment('web', { container: { envFrom } }), '--dry-run=server');
  const left = Number(/^Warning: podflight: and (\d+) more findings$/m.exec(words)[1]);
  expect(words.match(/\[missing-secret\]/g)).toHaveLength(40 - left);
});

test('a custom resource that is installed later counts without a restart', async () => {
  const namespace = await testNamespace();
  const web = deployment('web', needing('web-tls'));
  expect(await applyIn(namespace, web, '--dry-run=server')).toEqual(told('warned', 'missing-secret'));
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const definition = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'certificates.cert-manager.io', {
    spec: {
      ...{ group: 'cert-manager.io', scope: 'Namespaced', names: { kind: 'Certificate', plural: 'certificates' } },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await kubectl(['create', '-f', '-'], definition);
  onTestFinished(() => kubectl(['delete', '-f', '-'], definition));
  const certificate = object('cert-manager.io/v1', 'Certificate', 'web', { spec: { secretName: 'web-tls' } });
  await eventually(() => applyIn(namespace, certificate));
  await eventually(async () => expect(await applyIn(namespace, web, '--dry-run=server')).toEqual(ALLOWED));
});

test('none of that made it fail', async () => {
  expect(webhook.logs.filter(({ level }) => level === 'error')).toEqual([]);
  expect(await metricOf(webhook, 'podflight_bad_requests_total')).toBe(0);
});

test('with the webhook stopped, pods are still created', async () => {
  const namespace = await testNamespace();
  const stuck = pod('web', needing('db'));
  // Removing the Certificate kind, above, leaves it stale for a moment, in which one might be making the Secret.
  await eventually(async () => expect((await applyIn(namespace, stuck, '--dry-run=server')).verdict).toBe('denied'));
  expect(await webhook.stop()).toBe(0);
  expect(await applyIn(namespace, [stuck, deployment('api', {}, { replicas: 2 })])).toEqual(ALLOWED);
  await scheduledPods(namespace, 3);
});
