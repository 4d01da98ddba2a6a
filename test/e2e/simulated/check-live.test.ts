import { expect, onTestFinished, test } from 'vitest';
import { checkIn, needing, secret, yaml } from '../../cli/support.js';
import { deployment, statefulSet } from '../../support/objects.js';
import { port, updated } from '../../support/scheduling.js';
import { getJson, kubectl, scheduledPods, simulatedNodes, testNamespace, within } from '../support/kubectl.js';

const UNPLACED = { namespace: undefined };
const APPS = { 'apps.yaml': yaml(needing('db', 'fine', UNPLACED), needing('cache', 'stuck', UNPLACED)) };

const lackingSecrets = ({ findings }) =>
  findings.filter(({ check }) => check === 'missing-secret').map(({ object }) => `${object.namespace}/${object.name}`);

async function namespaceWithSecret() {
  const namespace = await testNamespace();
  await kubectl(['create', '-f', '-'], within(namespace, { ...secret('db'), stringData: { password: 'hunter2' } }));
  return namespace;
}

/** A kubeconfig whose context `reader` may only list these resources, and only in the namespace. */
async function readerConfig(namespace, resources) {
  const inNamespace = (...args) => kubectl(['create', ...args, '-n', namespace]);
  await inNamespace('role', 'reader', '--verb=list', `--resource=${resources}`);
  await inNamespace('rolebinding', 'reader', '--role=reader', `--serviceaccount=${namespace}:default`);
  const token = (await inNamespace('token', 'default')).stdout.trim();
  const [cluster] = (await kubectl(['config', 'view', '--flatten', '--minify', '-o', 'json'])).json.clusters;
  return {
    clusters: [cluster],
    users: [{ name: 'reader', user: { token } }],
    contexts: [{ name: 'reader', context: { cluster: cluster.name, user: 'reader', namespace } }],
  };
}

const AS_READER = ['apps.yaml', '--live', '--kubeconfig', 'config', '--context', 'reader', '-o', 'json'];

test("--live finds what kubectl's own output gives, and creates nothing", async () => {
  const namespace = await namespaceWithSecret();
  const live = await checkIn(APPS, ['--live', '-n', namespace, '-o', 'json']);
  expect([live.status, lackingSecrets(live.json)]).toEqual([1, [`${namespace}/stuck`]]);
  expect((await getJson('deployments,pods,events', '-n', namespace)).items).toEqual([]);
  for (const format of ['yaml', 'json']) {
    const { stdout: input } = await kubectl(['get', 'secrets', '-A', '-o', format]);
    const saved = await checkIn(APPS, ['--cluster', '-', '-n', namespace, '-o', 'json'], { input });
    expect(lackingSecrets(saved.json)).toEqual([`${namespace}/stuck`]);
    expect(live.stdout + saved.stdout).not.toMatch(new RegExp(`hunter2|${btoa('hunter2')}`));
  }
});

test("a reader of one namespace gets its context's namespace checked", async () => {
  const namespace = await namespaceWithSecret();
  const resources = 'secrets,configmaps,serviceaccounts,pods,deployments,jobs,roles,rolebindings';
  const { json } = await checkIn({ ...APPS, config: await readerConfig(namespace, resources) }, AS_READER);
  expect(lackingSecrets(json)).toEqual([`${namespace}/stuck`]);
});

test('a kind that RBAC hides is not checked', async () => {
  const config = await readerConfig(await namespaceWithSecret(), 'pods');
  const { status, json } = await checkIn({ ...APPS, config }, AS_READER);
  expect([status, json.findings]).toEqual([0, []]);
  expect(json.notChecked).toContainEqual(expect.objectContaining({ check: 'missing-secret' }));
});

test('a refused login is an error, and no green run', async () => {
  const config = await readerConfig(await testNamespace(), 'pods');
  config.users[0].user.token = 'expired';
  expect(await checkIn({ ...APPS, config }, AS_READER)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/^error: .*(401|Unauthorized).*\n$/),
  });
});

/** Creates the workload on a namespace and a node of its own, and gives what `check` says of a manifest for it. */
async function deployedAlone(workload) {
  const namespace = await testNamespace();
  onTestFinished(await simulatedNodes({ [namespace]: { labels: { pool: 'alone' } } }));
  const apply = (manifest) => kubectl(['apply', '-f', '-'], within(namespace, manifest));
  await kubectl(['create', '-f', '-'], within(namespace, workload));
  await scheduledPods(namespace, 1);
  const verdictsOn = async (manifest) => {
    const { json } = await checkIn({ 'app.yaml': yaml(...within(namespace, manifest)) }, ['--live', '-o', 'json']);
    return json.findings.map(({ certainty, check }) => `${certainty} ${check}`);
  };
  return { namespace, apply, verdictsOn };
}

test('what others added to a live template stays, and makes no certain deadlock', async () => {
  const web = deployment('web', { ...port(), nodeSelector: { pool: 'alone' } });
  const reloaded = structuredClone(web);
  reloaded.spec.template.metadata.annotations = { reloaded: 'once' };
  const { namespace, apply, verdictsOn } = await deployedAlone(reloaded);
  expect(await verdictsOn(web)).toEqual(['possible rollout-deadlock']);
  await apply(web);
  expect((await getJson('deployment', 'web', '-n', namespace)).spec.template).toMatchObject(reloaded.spec.template);
  expect(await verdictsOn(updated(web))).toEqual(['certain rollout-deadlock']);
});

test('a new ordinal below the partition is made from the old template', async () => {
  const db = (pool, fields) =>
    statefulSet('db', { nodeSelector: { pool } }, { podManagementPolicy: 'Parallel', ...fields });
  const { namespace, apply, verdictsOn } = await deployedAlone(db('alone'));
  const staged = db('absent', { replicas: 2, updateStrategy: { rollingUpdate: { partition: 2 } } });
  expect(await verdictsOn(staged)).toEqual(['possible no-matching-node']);
  await apply(staged);
  const pods = await scheduledPods(namespace, 2);
  expect(pods.map(({ spec }) => spec.nodeSelector.pool)).toEqual(['alone', 'alone']);
});
