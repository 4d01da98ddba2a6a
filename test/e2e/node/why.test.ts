// On a real node: doing what `why` says makes the pod start.
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../differential/api.js';
import { startWebhooks } from '../../differential/webhooks.js';
import { folderWith, podflight } from '../../support/cli.js';
import { metricOf } from '../../support/metrics.js';
import { container, deployment, object, pod } from '../../support/objects.js';
import { apartFrom, claim, mounting, near, port, volume } from '../../support/scheduling.js';
import { needing, secret } from '../../webhook/support.js';
import { eventually, getJson, kubectl, testNamespace, within } from '../support/kubectl.js';
import { installWebhook } from '../support/webhook.js';

const APP = 'registry.lab:5000/app:1';
const PROBING = [
  '--probe-registries',
  '--registry-ca',
  join(dirname(process.env.KUBECONFIG ?? ''), 'pki/registry-ca.crt'),
];
const app = (name, { container: fields, ...spec } = {}) =>
  deployment(
    name,
    { terminationGracePeriodSeconds: 0, container: { image: APP, ...fields }, ...spec },
    { strategy: { type: 'Recreate' } },
  );
const having = (fields) => ({ container: fields });
const settings = (name, data = {}) => object('v1', 'ConfigMap', name, { data });
const disk = (name, fields = {}) =>
  volume(
    name,
    { csi: undefined, hostPath: { path: `/run/${name}`, type: 'DirectoryOrCreate' }, ...fields },
    { labels: { test: 'why' } },
  );
const bound = (name, fields?) => [disk(name, fields), claim(name, { storageClassName: '', volumeName: name })];
const quota = (pods) => object('v1', 'ResourceQuota', 'pods', { spec: { hard: { pods } } });
const onLabel = (key) => ({ required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'Exists' }] }] } });
const waiting = container({
  name: 'wait',
  image: APP,
  command: ['sh', '-c', 'until nc -w 1 db 80 </dev/null; do sleep 1; done'],
});
const LOGIN = btoa(JSON.stringify({ auths: { 'registry.lab:5005': { auth: btoa('puller:lab-password') } } }));

/** Each: the check, the pod, the words of the fix, and the cure. A cure applies objects, edits the pod or runs kubectl. */
const STALLS = [
  ['no-matching-node', { nodeSelector: { why: 'yes' } }, /label/, { run: 'label node real-node why=yes' }],
  ['host-port-conflict', port(18081), /another hostPort/, { edit: port(18082) }, app('holder', port(18081))],
  [
    'insufficient-resources',
    having({ resources: { requests: { cpu: '999' } } }),
    /request/,
    { edit: having({ resources: { requests: { cpu: '1m' } } }) },
  ],
  ['pod-affinity', near('friend'), /pod/, { apply: app('friend') }],
  ['pod-affinity', apartFrom('foe'), /prefer/, { edit: {} }, app('foe')],
  ['unknown-scheduler', { schedulerName: 'nobody' }, /schedulerName/, { edit: {} }],
  [
    'volume-zone-conflict',
    mounting('why-zonal'),
    /node/,
    { run: 'label node real-node why-zone=a' },
    bound('why-zonal', { nodeAffinity: onLabel('why-zone') }),
  ],
  ['missing-claim', mounting('why-data'), /create/, { apply: bound('why-data') }],
  ['missing-secret', needing('db'), /create/, { apply: secret('db') }],
  [
    'missing-config-map',
    having({ envFrom: [{ configMapRef: { name: 'app' } }] }),
    /create/,
    { apply: settings('app') },
  ],
  [
    'missing-key',
    having({ env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'app', key: 'mode' } } }] }),
    /add/,
    { apply: settings('app', { mode: 'a' }) },
    settings('app', { other: 'a' }),
  ],
  [
    'missing-service-account',
    { serviceAccountName: 'web' },
    /create/,
    { apply: object('v1', 'ServiceAccount', 'web') },
  ],
  ['missing-class', { priorityClassName: 'why' }, /create/, { run: 'create priorityclass why --value 0' }],
  ['quota-exceeded', {}, /raise/, { apply: quota('2') }, quota('0')],
  [
    'limit-range-violation',
    having({ resources: { limits: { memory: '1Gi' } } }),
    /limit/,
    { edit: having({ resources: { limits: { memory: '64Mi' } } }) },
    object('v1', 'LimitRange', 'small', { spec: { limits: [{ type: 'Container', max: { memory: '128Mi' } }] } }),
  ],
  ['image-not-found', having({ image: 'registry.lab:5000/app:gone' }), /correct its name/, { edit: {} }],
  [
    'image-pull-denied',
    having({ image: 'registry.lab:5005/app:1' }),
    /imagePullSecrets/,
    {
      apply: { ...secret('login', { '.dockerconfigjson': LOGIN }), type: 'kubernetes.io/dockerconfigjson' },
      edit: { ...having({ image: 'registry.lab:5005/app:1' }), imagePullSecrets: [{ name: 'login' }] },
    },
  ],
  ['invalid-image-name', having({ image: 'registry.lab:5000/App:1' }), /write it as/, { edit: {} }],
  [
    'run-as-non-root',
    { securityContext: { runAsNonRoot: true } },
    /runAsUser/,
    { edit: { securityContext: { runAsNonRoot: true, runAsUser: 1000 } } },
  ],
  ['invalid-command', having({ command: ['sleep 600'] }), /item/, { edit: having({ command: ['sleep', '600'] }) }],
  ['endless-init-wait', { initContainers: [waiting] }, /remove the wait/, { edit: {} }],
];

const apply = (namespace, objects) => kubectl(['apply', '-f', '-'], within(namespace, objects));
const rolledOut = (namespace, name) =>
  kubectl(['rollout', 'status', `deployment/${name}`, '-n', namespace, '--timeout=120s']);

/** The first finding that `why` gives, once the pods are stuck. */
const told = (namespace, flags = PROBING) =>
  eventually(async () => {
    const { status, json } = await podflight(['why', 'web', '-n', namespace, '-o', 'json', ...flags]);
    const [{ check, when, fix }] = json.explanations[0].findings;
    expect([status, when]).toEqual([1, 'now']);
    return { check, fix };
  }, 90_000);

test(`${STALLS.length} stalls`, async () => {
  onTestFinished(async () => {
    await kubectl(['label', 'node', 'real-node', 'why-', 'why-zone-']);
    await kubectl(['delete', 'priorityclass', 'why', '--ignore-not-found']);
    await kubectl(['delete', 'pv', '-l', 'test=why', '--wait=false']);
  });
  const namespaces = await Promise.all(STALLS.map(() => testNamespace()));
  for (const [at, [, spec, , , beside]] of STALLS.entries()) {
    if (beside) await apply(namespaces[at], beside);
    if (beside?.kind === 'Deployment') await rolledOut(namespaces[at], beside.metadata.name);
    await apply(namespaces[at], app('web', spec));
  }
  const answers = [];
  for (const namespace of namespaces) answers.push(await told(namespace));
  expect(answers).toEqual(STALLS.map(([check, , fix]) => ({ check, fix: expect.stringMatching(fix) })));
  for (const [at, [, , , cure]] of STALLS.entries()) {
    if (cure.run) await kubectl(cure.run.split(' '));
    if (cure.apply) await apply(namespaces[at], cure.apply);
    if (cure.edit) await kubectl(['replace', '-f', '-'], within(namespaces[at], app('web', cure.edit)));
  }
  for (const namespace of namespaces) await rolledOut(namespace, 'web');
}, 600_000);

test('a cordoned node is named, and a developer with rights in one namespace gets the cause too', async () => {
  onTestFinished((await installWebhook(['--policy', 'observe'])).remove);
  const namespace = await testNamespace();
  await kubectl([
    'create',
    'role',
    'dev',
    '-n',
    namespace,
    '--verb=get,list',
    '--resource=pods,events,deployments,replicasets',
  ]);
  await kubectl(['create', 'rolebinding', 'dev', '-n', namespace, '--role=dev', '--user=dev']);
  onTestFinished(() => kubectl(['uncordon', 'real-node']));
  await kubectl(['cordon', 'real-node']);
  await apply(namespace, app('web'));
  expect(await told(namespace, [])).toEqual({
    check: 'untolerated-taint',
    fix: expect.stringMatching(/uncordon.*real-node/),
  });
  const config = (await kubectl(['config', 'view', '--raw', '-o', 'json'])).json;
  config.users[0].user.as = 'dev';
  const { stdout } = await podflight([
    'why',
    'web',
    '-n',
    namespace,
    '--kubeconfig',
    `${folderWith({ config })}/config`,
  ]);
  expect(stdout).toMatch(/recorded earlier: .*cordoned/);
  expect(stdout).toMatch(/not checked:[\s\S]*Node/);
  await kubectl(['uncordon', 'real-node']);
  await rolledOut(namespace, 'web');
});

test('the score shows a true stall as right, and a pod that another webhook saves as wrong', async () => {
  const [stalling, saved] = [await testNamespace(), await testNamespace()];
  const api = connect();
  const others = await startWebhooks(api);
  const vault = await api.create(others.mutator('vault', saved));
  await kubectl(['delete', 'validatingwebhookconfiguration', 'podflight']);
  const webhook = await installWebhook(['--policy', 'observe', '--stuck-after', '30s', '--audit-every', '1s']);
  onTestFinished(async () => {
    await api.remove(vault);
    await others.stop();
    await webhook.remove();
    api.close();
  });
  await eventually(async () => {
    const { spec } = await api.create(within(saved, pod('probe', needing('db')))[0], '?dryRun=All');
    expect(spec.containers[0].envFrom).toBeUndefined();
  });
  for (const namespace of [stalling, saved]) await apply(namespace, app('web', needing('db')));
  const score = (outcome) => metricOf(webhook, 'podflight_predictions_total', { check: 'missing-secret', outcome });
  await eventually(
    async () => expect(await Promise.all(['stalled', 'started', 'cured'].map(score))).toEqual([1, 1, 0]),
    90_000,
  );
  const report = webhook.logs.find(({ msg }) => msg === 'pods started although a certain finding still stands');
  const [running] = (await getJson('pods', '-n', saved)).items;
  expect(report).toMatchObject({ namespace: saved, startedPods: [running.metadata.name] });
  expect(await metricOf(webhook, 'podflight_stuck_workloads', { when: 'now', namespace: stalling })).toBe(1);
});
