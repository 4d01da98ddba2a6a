import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { CHECKS } from '../../src/checks/list.js';
import { snapshotText } from '../../src/sources/snapshot/write.js';
import { folderWith, PODFLIGHT, podflight, ROOT, run } from '../support/cli.js';
import { viewOf } from '../support/cluster.js';
import { object, pod } from '../support/objects.js';
import { POLICY_HEAD } from '../support/policy.js';

const example = (name) => join(ROOT, 'policies/examples', name);
const ON_PORT_80 = pod('web', { container: { ports: [{ containerPort: 80, hostPort: 80 }] } });
const policyTest = (fields) => ({
  apiVersion: 'podflight.io/v1',
  kind: 'PolicyTest',
  policy: example('high-host-ports.yaml'),
  tests: [{ name: 'port 80', manifests: ['web.json'], ...fields }],
});

describe('policy validate', () => {
  test('reports each file, and exits 2 if one is bad', async () => {
    const cwd = folderWith({
      'good.yaml': `${POLICY_HEAD}exceptions: [{match: {}, reason: r, expires: 2020-01-01}]`,
      'bad.yaml': `${POLICY_HEAD}checks:\n  missing-secert: warn`,
    });
    expect(await podflight(['policy', 'validate', 'good.yaml'], { cwd })).toMatchObject({
      status: 0,
      stdout: 'good.yaml: valid\n  note: exceptions[0] expired on 2020-01-01\n',
    });
    const { status, stdout, stderr } = await podflight(['policy', 'validate', 'bad.yaml', 'good.yaml'], { cwd });
    expect([status, stdout.includes('good.yaml: valid')]).toEqual([2, true]);
    expect(stderr).toMatch(/bad\.yaml:4: .*did you mean missing-secret\?/);
  });

  test.each([
    ['check', 'web.json'],
    ['serve', '--cluster', 'web.json', '--no-probe-registries', '--host', '127.0.0.1', '--port', '0'],
  ])('%s exits 2 on a bad policy', async (...args) => {
    const cwd = folderWith({ 'bad.yaml': `${POLICY_HEAD}rule: []`, 'web.json': pod('web') });
    const { status, stderr } = await podflight([...args, '--policy', 'bad.yaml'], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringContaining('bad.yaml:3: rule is not a known field')]);
  });
});

describe('policy test', () => {
  test('every example has tests, and they pass', async () => {
    const names = readdirSync(example('')).filter((name) => !/\.test\.|^cluster\./.test(name));
    const { status, stdout } = await podflight(['policy', 'test', 'policies']);
    expect(stdout).not.toContain('FAIL');
    expect(status).toBe(0);
    for (const name of names) expect(stdout).toContain(name.replace('.yaml', '.test.yaml'));
  });

  test.each([
    [{ verdict: 'allow' }, 'verdict: expected allow, got deny'],
    [{ verdict: 'deny', findings: ['missing-key'] }, 'findings: expected missing-key, got high-host-ports'],
    [{ verdict: 'deny', message: 'is 81' }, 'message: none contains "is 81"'],
    [{ verdict: 'deny', notChecked: ['high-host-ports'] }, 'rules not checked: expected high-host-ports, got none'],
  ])('fails on expecting %j', async (expected, difference) => {
    const cwd = folderWith({ 'a/ports.test.json': policyTest({ expect: expected }), 'a/web.json': ON_PORT_80 });
    const { status, stdout } = await podflight(['policy', 'test'], { cwd });
    expect([status, stdout]).toEqual([1, expect.stringContaining(difference)]);
  });

  test('reads the cluster from a snapshot', async () => {
    const snapshot = [...snapshotText(viewOf(object('v1', 'Secret', 'other')), [], new Date(0))].join('');
    const test = { cluster: ['snapshot.json'], expect: { verdict: 'deny', findings: ['missing-secret'] } };
    const web = pod('web', { container: { envFrom: [{ secretRef: { name: 'db' } }] } });
    const cwd = folderWith({ 'a.test.json': policyTest(test), 'web.json': web, 'snapshot.json': snapshot });
    expect(await podflight(['policy', 'test'], { cwd })).toMatchObject({ status: 0, stderr: '' });
  });

  test('--policy takes the place of the one that the file names', async () => {
    const cwd = folderWith({ 'ports.test.json': policyTest({ expect: { verdict: 'allow' } }), 'web.json': ON_PORT_80 });
    expect((await podflight(['policy', 'test', '--policy', 'default'], { cwd })).status).toBe(0);
  });

  test.each([
    [{}, 'found no PolicyTest'],
    [{ 'a.test.json': policyTest({ expect: { verdict: 'allow' } }) }, /a\.test\.json:\d+: web\.json: no such file/],
    [
      { 'a.test.json': policyTest({ expect: { verdict: 'denied' } }) },
      /a\.test\.json:\d+: .*verdict cannot be "denied"/,
    ],
  ])('cannot run on %j', async (files, message) => {
    const { status, stderr } = await podflight(['policy', 'test'], { cwd: folderWith(files) });
    expect(status).toBe(2);
    expect(stderr).toMatch(message);
  });
});

describe('policy show', () => {
  const show = (...args) => podflight(['policy', 'show', '--policy', example('gradual-rollout.yaml'), ...args]);

  test("resolves the policy by the namespace's labels", async () => {
    const shown = load((await show('-n', 'shop', '--cluster', example('cluster.yaml'))).stdout);
    expect(shown).toMatchObject({
      mode: 'default',
      modeSetBy: 'overrides[0]',
      ignoreAnnotation: 'forbidden',
      situations: { curable: 'warn' },
      checks: {
        'missing-secret': { certain: 'deny', possible: 'warn', setBy: 'the default policy' },
        'memory-limit-too-low': { possible: 'off' },
      },
      overridesForSomeObjects: [{ match: { groups: ['on-call'] }, mode: 'observe' }],
    });
  });

  test('takes labels from the command line', async () => {
    expect((await show('-n', 'a', '-o', 'json')).json).toMatchObject({ mode: 'observe', exceptions: [] });
    expect((await show('-o', 'json', '--namespace-label', 'podflight.io/mode=strict')).json.mode).toBe('strict');
  });

  test('refuses a namespace that the given view lacks', async () => {
    const { status, stderr } = await show('-n', 'shpo', '--cluster', example('cluster.yaml'));
    expect([status, stderr]).toEqual([2, expect.stringContaining('no namespace shpo')]);
  });
});

describe('explain', () => {
  test('knows the id that only audit gives', async () => {
    expect(await podflight(['explain', 'unexplained'])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^unexplained: audit found a stuck pod/),
    });
  });

  test('lists every check', async () => {
    const { stdout } = await podflight(['explain']);
    for (const { id } of CHECKS) expect(stdout).toContain(`  ${id} `);
  });

  test('gives the symptom, the cause, the fix and both examples', async () => {
    const { stdout } = await podflight(['explain', 'missing-secret']);
    const { symptom, cause, fix, failing, passing } = CHECKS.find(({ id }) => id === 'missing-secret').doc;
    const flat = (text) => text.replace(/\s+/g, ' ').trim();
    for (const text of [symptom, cause, fix, failing, passing]) expect(flat(stdout)).toContain(flat(text));
  });

  test('suggests the check that was meant', async () => {
    const { status, stderr } = await podflight(['explain', 'missing-secrets']);
    expect([status, stderr]).toEqual([2, expect.stringContaining('did you mean missing-secret?')]);
  });

  test('docs/checks.md is up to date: run `npm run generate`', async () => {
    const { stdout } = await podflight(['explain', '-o', 'markdown']);
    expect(readFileSync(join(ROOT, 'docs/checks.md'), 'utf8').replaceAll('\r\n', '\n')).toBe(stdout);
  });
});

test("check reports a broken rule's field, value and line", async () => {
  const lines = ['apiVersion: v1', 'kind: Pod', 'metadata: {name: web}', 'spec:', '  containers:', '  - name: web'];
  const yaml = [
    ...lines,
    '    image: registry.test/web:1',
    '    ports:',
    '    - containerPort: 80',
    '      hostPort: 80',
  ];
  const cwd = folderWith({ 'web.yaml': yaml.join('\n') });
  const result = await podflight(['check', 'web.yaml', '--policy', example('high-host-ports.yaml'), '-o', 'json'], {
    cwd,
  });
  expect(result.status).toBe(1);
  expect(result.json.findings).toMatchObject([
    {
      check: 'high-host-ports',
      field: 'spec.containers[0].ports[0].hostPort',
      line: 10,
      message: expect.stringContaining('is 80'),
    },
  ]);
});

test('a shipped policy loads neither the validator nor the pattern engine', async () => {
  const cwd = folderWith({
    'web.json': pod('web'),
    'list.cjs': "process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));",
  });
  async function loadedFor(policy) {
    const args = ['--require', './list.cjs', PODFLIGHT, 'check', 'web.json', '--policy', policy];
    const { status, stderr } = await run(process.execPath, args, { cwd });
    expect(status).toBe(0);
    return ['ajv', 're2js'].filter((name) => stderr.includes(join('node_modules', name)));
  }
  expect(await loadedFor('strict')).toEqual([]);
  expect(await loadedFor(example('high-host-ports.yaml'))).toEqual(['ajv', 're2js']);
});
