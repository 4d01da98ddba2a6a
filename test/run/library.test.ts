import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { check, createChecker, InputError } from '../../src/index.js';
import { found, needing, secret, yaml } from '../cli/support.js';
import { startApiServer } from '../support/api-server.js';
import { folderWith, podflight, ROOT, run } from '../support/cli.js';
import { deepFreeze } from '../support/cluster.js';
import { deployment, node, object } from '../support/objects.js';
import { policyDocument } from '../support/policy.js';

test('check gives what the command prints', async () => {
  const folder = folderWith({ 'app.yaml': yaml(needing('db')), 'broken.yaml': 'apiVersion: v1\nkind: Pod' });
  const report = await check([folder], { assumeComplete: true });
  expect([found(report), report.errors.length]).toEqual([['certain missing-secret web'], 1]);
  expect(report).toEqual((await podflight(['check', folder, '--assume-complete', '-o', 'json'])).json);
});

test('check rejects a cluster file that it cannot use', async () => {
  const folder = folderWith({ 'app.yaml': yaml(needing('db')) });
  await expect(check([folder], { cluster: [join(folder, 'nowhere')] })).rejects.toThrow(InputError);
});

test('a checker changes neither its input nor its view', async () => {
  const checker = await createChecker({ cluster: deepFreeze([secret('other')]) });
  expect(found(await checker.check(deepFreeze([needing('db'), secret('db')])))).toEqual([]);
  const report = await checker.check(deepFreeze([needing('other', 'fine'), needing('db')]));
  expect(report.findings).toMatchObject([{ check: 'missing-secret', fails: true, file: 'objects[1]' }]);
});

test('a checker gives the notes that the command gives', async () => {
  const rollout = object('argoproj.io/v1alpha1', 'Rollout', 'web', {
    spec: { ...deployment('web').spec, replicas: 'many' },
  });
  const objects = [rollout, deployment('api'), deployment('api', {}, { replicas: 2 })];
  const { json } = await podflight(['check', '-', '-o', 'json'], { input: yaml(...objects) });
  const { notChecked } = await (await createChecker()).check(objects);
  const causes = (notes) => notes.map(({ cause, check, object }) => `${cause} ${check} ${object?.name}`);
  expect(causes(notChecked)).toEqual(causes(json.notChecked));
  expect(causes(notChecked)).toEqual(
    expect.arrayContaining(['not-modelled undefined web', 'unread-input undefined api']),
  );
  expect(json.notChecked.find(({ cause }) => cause === 'not-modelled')).toMatchObject({ file: '<stdin>', line: 2 });
});

test('with readSecrets off, a live check asks for no Secret and says what it did not check', async () => {
  const api = await startApiServer([node('n1')]);
  const folder = folderWith({ 'app.yaml': yaml(needing('db')) });
  const args = ['check', folder, '--live', '--kubeconfig', api.kubeconfig(), '--no-read-secrets', '-o', 'json'];
  const { status, json } = await podflight(args);
  expect({ status, findings: json.findings, lists: api.calls('list', 'secrets') }).toEqual({
    status: 0,
    findings: [],
    lists: [],
  });
  expect(json.notChecked).toContainEqual(expect.objectContaining({ check: 'missing-secret', cause: 'hidden' }));
});

test('a checker takes a List, a policy and a threshold', async () => {
  const cluster = [{ apiVersion: 'v1', kind: 'List', items: [secret('other')] }];
  const failures = async (options) =>
    (await (await createChecker({ cluster, ...options })).check([needing('db')])).summary.failures;
  expect(await failures({ policy: 'observe' })).toBe(0);
  expect(await failures({ policy: 'observe', failOn: 'certain' })).toBe(1);
});

test.each([
  [deployment('web', {}, { replicas: '2' }), 'objects[0]: Deployment web: spec.replicas must be a whole number'],
  [deployment('web', {}, { replicas: '${COUNT}' }), 'objects[0]: spec.replicas holds an unresolved variable'],
  [{ replicaCount: 2 }, 'objects[0]: it holds no Kubernetes object'],
  [undefined, 'objects[0]: it is not an object'],
  ['kind: Pod', 'objects[0]: it is not an object'],
])('a checker rejects what is no sound object (%#)', async (object, message) => {
  await expect((await createChecker()).check([object])).rejects.toThrow(message);
});

test('the first example in the docs prints what it says', async () => {
  const [, code, printed] = /```js\n(.*?)\/\/ (.*?\n)```/s.exec(readFileSync(join(ROOT, 'docs/library.md'), 'utf8'));
  // Inside the package, its own name leads to the built library.
  expect((await run(process.execPath, ['--input-type=module', '-e', code])).stdout).toBe(printed);
});

test('a mistyped threshold is refused', async () => {
  await expect(createChecker({ failOn: 'error' })).rejects.toThrow('failOn must be one of deny, warn');
  await expect(check(['.'], { failOn: 'error' })).rejects.toThrow('failOn must be one of deny, warn');
});

test('a checker that lasts sees an exception expire', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2030-01-01') });
  onTestFinished(() => vi.useRealTimers());
  const exceptions = [
    { checks: ['missing-secret'], match: { namespaces: ['shop'] }, reason: 'soon', expires: '2030-01-05' },
  ];
  const policy = join(folderWith({ 'policy.json': policyDocument({ exceptions }) }), 'policy.json');
  const checker = await createChecker({ policy, assumeComplete: true });
  expect(found(await checker.check([needing('db')]))).toEqual([]);
  vi.setSystemTime(Date.parse('2030-02-01'));
  expect(found(await checker.check([needing('db')]))).toEqual(['certain missing-secret web']);
});
