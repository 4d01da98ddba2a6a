import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { snapshotText } from '../../src/sources/snapshot/write.js';
import { folderWith, PODFLIGHT, podflight, run } from '../support/cli.js';
import { viewOf } from '../support/cluster.js';
import { job } from '../support/objects.js';
import { checkIn, found, needing, secret, yaml } from './support.js';

const APP = { 'app.yaml': yaml(needing('db')) };
const COMPLETE = ['--assume-complete', '-o', 'json'];
const MISSING = ['certain missing-secret web'];

describe('a finding', () => {
  test('has its place, source line, cause and fix, and fails the run', async () => {
    const { status, stdout, stderr } = await checkIn(APP, ['app.yaml', '--assume-complete']);
    expect([status, stderr]).toEqual([1, '']);
    expect(stdout.split('\n').slice(0, 6)).toEqual([
      'will stall  Deployment shop/web  [missing-secret]',
      '  --> app.yaml:20  spec.template.spec.containers[0].envFrom[0].secretRef.name',
      '  20 | name: db',
      expect.stringContaining('Secret shop/db'),
      expect.stringMatching(/^ {2}you would see: .*CreateContainerConfigError/),
      expect.stringMatching(/^ {2}fix: \w/),
    ]);
    expect(stdout).toMatch(/\n1 workload checked in 1 file: 1 failure\n$/);
  });

  test('from standard input has the fields that scripts depend on', async () => {
    const { json } = await checkIn({}, ['-', ...COMPLETE], { input: APP['app.yaml'] });
    expect(json).toMatchObject({ version: 1, summary: { workloads: 1, failures: 1 } });
    expect(json.findings).toMatchObject([
      {
        check: 'missing-secret',
        certainty: 'certain',
        action: 'deny',
        object: { kind: 'Deployment', namespace: 'shop', name: 'web' },
        field: 'spec.template.spec.containers[0].envFrom[0].secretRef.name',
        file: '<stdin>',
        line: 20,
        message: expect.stringContaining('shop/db'),
        fix: expect.any(String),
      },
    ]);
  });

  test('names an object by its generateName', async () => {
    const migration = job('', needing('db').spec.template.spec, {}, { generateName: 'migrate-' });
    const { json } = await checkIn({ 'job.yaml': yaml(migration) }, COMPLETE);
    expect(found(json)).toContain('certain missing-secret migrate-');
  });

  test('that is excused passes, and is listed on request', async () => {
    const annotations = { 'podflight.io/ignore': 'missing-secret', 'podflight.io/ignore-reason': 'made by hand' };
    const files = { 'app.yaml': yaml(needing('db', 'web', { annotations })) };
    expect((await checkIn(files, COMPLETE)).json).toMatchObject({ findings: [], summary: { excused: 1 } });
    const { status, json } = await checkIn(files, [...COMPLETE, '--show-excused']);
    expect([status, json.findings]).toMatchObject([0, [{ action: 'off', excused: 'made by hand' }]]);
  });
});

describe('the change', () => {
  const SPLIT = { ...APP, 'secrets/DB.YML': yaml(secret('db')) };

  test('is all paths together, or with --separately each alone', async () => {
    const together = await checkIn(SPLIT, ['app.yaml', 'secrets', ...COMPLETE]);
    expect([together.status, found(together.json)]).toEqual([0, []]);
    expect(found((await checkIn(SPLIT, ['app.yaml', 'secrets', '--separately', ...COMPLETE])).json)).toEqual(MISSING);
  });

  test('puts objects that name no namespace in --namespace', async () => {
    const files = { 'app.yaml': yaml(needing('db', 'web', { namespace: undefined }), secret('db')) };
    expect((await checkIn(files, ['-n', 'shop', ...COMPLETE])).status).toBe(0);
    const [finding] = (await checkIn(files, COMPLETE)).json.findings;
    expect(finding.object.namespace).toBe('default');
    expect(finding.message + finding.fix).toContain('shop');
  });

  test('is read once through symbolic links that loop', async () => {
    const cwd = folderWith({ 'apps/app.yaml': APP['app.yaml'] });
    symlinkSync('..', join(cwd, 'apps/up'));
    symlinkSync('app.yaml', join(cwd, 'apps/again.yaml'));
    symlinkSync('self.yaml', join(cwd, 'self.yaml'));
    const { json } = await podflight(['check', ...COMPLETE], { cwd });
    expect(found(json)).toEqual(MISSING);
    expect(json).toMatchObject({ errors: [], skipped: [{ file: 'self.yaml' }], summary: { files: 1 } });
  });

  test('leaves out other YAML that lies around, and says so', async () => {
    const others = { 'compose.yml': 'services: {}', 'notes.yaml': 'a: [', 'tsconfig.json': '{ // comment\n}' };
    const { status, json } = await checkIn({ ...SPLIT, ...others, 'README.md': '# hello' }, COMPLETE);
    expect([status, json.skipped.map(({ file }) => file)]).toEqual([0, Object.keys(others)]);
  });

  test('keeps its findings beside a broken file, with status 2', async () => {
    const broken = yaml(needing('db', 'other')).replace('spec:\n', 'spec:\n  replicas: many\n');
    const { status, stdout, stderr } = await checkIn({ ...APP, 'a.yaml': broken }, ['--assume-complete']);
    expect(status).toBe(2);
    expect(stderr).toBe('error: a.yaml:7: Deployment other: spec.replicas must be a whole number, not a string\n');
    expect(stdout).toContain('will stall  Deployment shop/web');
  });

  test('does not call absent what a broken file may hold', async () => {
    const { status, json } = await checkIn({ ...APP, 'db.yaml': `${yaml(secret('db'))}data: [` }, COMPLETE);
    expect([status, found(json)]).toEqual([2, []]);
  });

  test('says when piped input was not asked for', async () => {
    const { stdout } = await run('sh', ['-c', 'echo | "$0" check', PODFLIGHT], { cwd: folderWith(APP) });
    expect(stdout).toContain('standard input: the current folder was checked instead (use - as the path)');
  });
});

describe('the cluster view', () => {
  test('when there is none, nothing is absent, and the ending says what would check it', async () => {
    const { status, stdout } = await checkIn(APP, []);
    expect(status).toBe(0);
    expect(stdout).toMatch(/missing-secret.* there is no cluster view \(use --cluster or --live\)\n/);
    expect(stdout).toContain('registries were not probed (use --probe-registries)\n');
    expect(stdout).toMatch(/\n1 workload checked in 1 file: no findings\n$/);
  });

  test('is all --cluster files together', async () => {
    const files = { ...APP, one: yaml(secret('other')), two: yaml(secret('db')) };
    expect((await checkIn(files, ['--cluster', 'one'])).status).toBe(1);
    expect((await checkIn(files, ['--cluster', 'one', '--cluster', 'two'])).status).toBe(0);
  });

  test('may be a snapshot, whose age is reported', async () => {
    const threeDaysAgo = new Date(Date.now() - 73 * 3_600_000);
    const input = [...snapshotText(viewOf(secret('other'), { complete: false }), [], threeDaysAgo)].join('');
    const { json } = await checkIn(APP, ['--cluster', '-', '-o', 'json'], { input });
    expect(found(json)).toEqual(MISSING);
    expect(json.notChecked).toContainEqual({
      cause: 'snapshot-age',
      reason: expect.stringMatching(/snapshot <stdin> was taken, 3 days ago/),
    });
  });
});

describe('the exit status', () => {
  test.each([
    [['--fail-on', 'never'], 0],
    [['--policy', 'observe'], 0],
    [['--policy', 'observe', '--fail-on', 'warn'], 1],
    [['--policy', 'strict'], 1],
  ])('of a certain finding with %j is %i', async (args, wanted) => {
    const { status, json } = await checkIn(APP, [...args, ...COMPLETE]);
    expect([status, found(json)]).toEqual([wanted, MISSING]);
  });

  test.runIf(process.platform === 'linux')('is 2 when the report cannot be written', async () => {
    const args = ['-c', '"$0" "$1" check app.yaml > /dev/full', process.execPath, PODFLIGHT];
    const { status, stderr } = await run('sh', args, { cwd: folderWith(APP) });
    expect([status, stderr]).toEqual([2, 'error: cannot write to standard output: ENOSPC\n']);
  });

  test('is 2 when there is nothing to check, unless that is allowed', async () => {
    const files = { 'db.yaml': yaml(secret('db')) };
    expect(await checkIn(files, [])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no Pod or workload'),
    });
    expect((await checkIn(files, ['--allow-empty'])).status).toBe(0);
  });

  test.each([
    [['nowhere', '--fail-on=never'], 'nowhere: no such file or folder'],
    [['--cluster', 'nowhere'], 'nowhere: no such file or folder'],
    [['--policy', 'strikt'], 'did you mean strict?'],
    [['--live', '--cluster', 'app.yaml'], 'choose one'],
    [['--live', '--kubeconfig', 'nowhere'], 'nowhere: cannot read the kubeconfig'],
    [['--context', 'prod'], '--context needs --live'],
    [['-', '--cluster', '-'], 'only once'],
    [['-o', 'yaml'], 'Allowed choices are text, json'],
    [['-n', 'Shop'], 'lower-case'],
    [['--report-file', 'json=nowhere/out'], 'nowhere/out: no such file or folder'],
    [['--seperately'], 'Did you mean --separately?'],
  ])('is 2 for %j, with the cause and no stack trace', async (args, cause) => {
    const { status, stderr } = await checkIn(APP, args);
    expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).not.toMatch(/^\s+at /m);
  });
});

describe('the report', () => {
  test.each([
    [{}, false],
    [{ FORCE_COLOR: '1' }, true],
    [{ FORCE_COLOR: '1', NO_COLOR: '1' }, false],
  ])('in a pipe with %j has colour: %s', async (env, isColoured) => {
    expect((await checkIn(APP, [], { env })).stdout.includes('\x1b[')).toBe(isColoured);
  });

  test('also goes to each --report-file', async () => {
    const cwd = folderWith(APP);
    const args = ['check', ...COMPLETE, '--report-file', 'json=a.out', '--report-file', 'junit=b.out'];
    const { stdout } = await podflight(args, { cwd });
    expect(readFileSync(join(cwd, 'a.out'), 'utf8')).toBe(stdout);
    expect(readFileSync(join(cwd, 'b.out'), 'utf8')).toContain('failures="1"');
  });

  test('is whole when it is larger than a pipe, and survives a reader that leaves', async () => {
    const cwd = folderWith({ 'app.yaml': yaml(...Array.from({ length: 500 }, (_, n) => needing('db', `web-${n}`))) });
    expect((await podflight(['check', ...COMPLETE], { cwd })).json.findings).toHaveLength(500);
    const script = '"$0" check . --assume-complete | head -c 4; exit ${PIPESTATUS[0]}';
    expect(await run('bash', ['-c', script, PODFLIGHT], { cwd })).toEqual({ status: 1, stdout: 'will', stderr: '' });
  });
});
