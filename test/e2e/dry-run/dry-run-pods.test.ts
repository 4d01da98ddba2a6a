// This group's API server enforces the Pod Security Standard baseline wherever a namespace has no label.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../differential/api.js';
import { startWebhooks } from '../../differential/webhooks.js';
import { folderWith, podflight } from '../../support/cli.js';
import { container, deployment, object, statefulSet } from '../../support/objects.js';
import { claimSpec } from '../../support/scheduling.js';
import {
  eventually,
  getJson,
  kubectl,
  scheduledPods,
  simulatedNodes,
  testNamespace,
  within,
} from '../support/kubectl.js';

beforeAll(() => simulatedNodes({ a: {}, b: {} }));

async function check(namespace, objects, ...flags) {
  const cwd = folderWith({ 'app.json': { apiVersion: 'v1', kind: 'List', items: within(namespace, objects) } });
  return (await podflight(['check', 'app.json', '--live', '-o', 'json', ...flags], { cwd })).json;
}
const dryRun = (namespace, objects) => check(namespace, objects, '--dry-run-pods');
const refused = (words) => ({
  check: 'admission-refused',
  certainty: 'certain',
  message: expect.stringContaining(words),
});
const notChecked = (words) =>
  expect.arrayContaining([
    expect.objectContaining({ check: 'admission-refused', reason: expect.stringContaining(words) }),
  ]);
const objectsIn = async (namespace) => (await getJson('all,pvc,events', '-n', namespace)).items;

async function requireTeamLabel(namespace) {
  const kind = (name, spec) =>
    object('admissionregistration.k8s.io/v1', name, namespace, { spec }, { namespace: undefined });
  const objects = [
    kind('ValidatingAdmissionPolicy', {
      matchConstraints: {
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
      },
      validations: [{ expression: "'team' in object.metadata.labels", message: 'every pod needs a team' }],
    }),
    kind('ValidatingAdmissionPolicyBinding', {
      policyName: namespace,
      validationActions: ['Deny'],
      matchResources: { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } },
    }),
  ];
  await kubectl(['create', '-f', '-'], objects);
  onTestFinished(() => kubectl(['delete', '-f', '-'], objects));
}

test("finds a ValidatingAdmissionPolicy's refusal, and creates nothing", async () => {
  const namespace = await testNamespace();
  await requireTeamLabel(namespace);
  await eventually(async () =>
    expect((await dryRun(namespace, deployment('web'))).findings).toMatchObject([refused('every pod needs a team')]),
  );
  const labelled = deployment('web');
  labelled.spec.template.metadata.labels.team = 'shop';
  expect((await dryRun(namespace, labelled)).findings).toEqual([]);
  expect(await check(namespace, deployment('web'))).toMatchObject({
    findings: [],
    notChecked: notChecked('could refuse its pods'),
  });
  expect(await objectsIn(namespace)).toEqual([]);
});

test('finds the default Pod Security level of the cluster', async () => {
  const namespace = await testNamespace();
  const agent = deployment('agent', { hostPID: true });
  expect((await check(namespace, agent)).findings).toEqual([]);
  expect((await dryRun(namespace, agent)).findings).toMatchObject([refused('violates PodSecurity "baseline')]);
});

test("judges the pod that a webhook has stripped of its sidecar's restartPolicy", async () => {
  const namespace = await testNamespace();
  const api = connect();
  const webhooks = await startWebhooks(api);
  const stripper = await api.create(webhooks.mutator('strip', namespace));
  onTestFinished(async () => {
    await api.remove(stripper);
    await webhooks.stop();
    api.close();
  });
  const web = deployment('web', {
    initContainers: [container({ name: 'proxy', restartPolicy: 'Always', command: ['sleep', 'infinity'] })],
  });
  await eventually(async () =>
    expect((await dryRun(namespace, web)).findings).toMatchObject([
      { check: 'endless-init-wait', certainty: 'certain' },
    ]),
  );
  expect((await check(namespace, web)).findings).toEqual([]);
  expect(await objectsIn(namespace)).toEqual([]);
});

test('takes no refusal for real that the rest of the change cures', async () => {
  const namespace = await testNamespace();
  const app = [object('v1', 'ServiceAccount', 'web'), deployment('web', { serviceAccountName: 'web' })];
  expect(await dryRun(namespace, app)).toMatchObject({
    findings: [],
    notChecked: notChecked('ServiceAccount does not exist yet'),
  });
  const elsewhere = `${namespace}-new`;
  const report = await dryRun(elsewhere, [object('v1', 'Namespace', elsewhere), deployment('web')]);
  expect(report).toMatchObject({ findings: [], notChecked: notChecked('namespace does not exist yet') });
});

test("gives a StatefulSet's pod the volumes of its claim templates", async () => {
  const namespace = await testNamespace();
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claimSpec() }];
  const db = statefulSet(
    'db',
    { container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] } },
    { volumeClaimTemplates },
  );
  expect((await dryRun(namespace, db)).findings.map(({ check }) => check)).toEqual(['unbound-claim']);
});

test('audit and what-if find a policy that came after the pods, and a full quota is no refusal', async () => {
  const namespace = await testNamespace();
  const web = deployment('web', {}, { strategy: { type: 'Recreate' } });
  await kubectl(
    ['create', '-f', '-'],
    within(namespace, [object('v1', 'ResourceQuota', 'full', { spec: { hard: { pods: 1 } } }), web]),
  );
  const [{ spec }] = await scheduledPods(namespace, 1);
  const run = async (...args) => (await podflight([...args, '-n', namespace, '--dry-run-pods', '-o', 'json'])).json;
  expect(await run('what-if', 'drain', spec.nodeName)).toMatchObject({ findings: [], notChecked: notChecked('quota') });
  await requireTeamLabel(namespace);
  await eventually(async () =>
    expect((await run('what-if', 'drain', spec.nodeName)).findings).toMatchObject([refused('needs a team')]),
  );
  expect((await run('audit')).findings).toMatchObject([refused('needs a team')]);
});

test('says so if it lacks the right to create pods', async () => {
  const namespace = await testNamespace();
  const config = (await kubectl(['config', 'view', '--flatten', '--minify', '-o', 'json'])).json;
  await kubectl([
    'create',
    'rolebinding',
    'view',
    '--clusterrole=view',
    `--serviceaccount=${namespace}:default`,
    '-n',
    namespace,
  ]);
  config.users[0].user = { token: (await kubectl(['create', 'token', 'default', '-n', namespace])).stdout.trim() };
  const report = await check(
    namespace,
    deployment('web'),
    '--dry-run-pods',
    '--kubeconfig',
    `${folderWith({ config })}/config`,
  );
  expect(report).toMatchObject({ findings: [], notChecked: notChecked('needs the right to create pods') });
});
