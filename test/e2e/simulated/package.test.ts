import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { reviewOf, startWebhook } from '../../../demo/webhook.mjs';
import { found, needing, yaml } from '../../cli/support.js';
import { folderWith, ROOT, run } from '../../support/cli.js';
import { pod } from '../../support/objects.js';
import { extra } from '../support/extra.js';
import { testNamespace, within } from '../support/kubectl.js';

const scratch = mkdtempSync(join(tmpdir(), 'podflight-package-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

// The lab has no route out. `npm ci` has left every locked package in npm's cache.
async function succeed(program, args, cwd) {
  const { status, stdout, stderr } = await run(program, args, { cwd, env: { npm_config_offline: 'true' } });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

async function tarball() {
  // Like pre-commit, this takes all of the output for the file's name.
  return join(scratch, (await succeed('npm', ['pack', '--pack-destination', scratch], ROOT)).trim());
}

/** A repository with the checkout's files as they are now, and nothing built. */
async function gitUrl() {
  const repository = join(scratch, 'repository');
  if (existsSync(repository)) return `git+file://${repository}`;
  const listed = await succeed('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT);
  for (const file of listed.split('\0').filter((path) => path && existsSync(join(ROOT, path)))) {
    cpSync(join(ROOT, file), join(repository, file));
  }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'all']])
    await succeed('git', args, repository);
  return `git+file://${repository}`;
}

/** A project whose lock file steers npm to the cached versions. npm drops those that podflight does not ask for. */
function writeProject(project) {
  const manifest = { name: 'user', type: 'module' };
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
  const lock = { lockfileVersion: 3, packages: { ...packages, '': manifest } };
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), JSON.stringify(manifest));
  writeFileSync(join(project, 'package-lock.json'), JSON.stringify(lock));
  writeFileSync(join(project, 'app.yaml'), yaml(needing('db')));
}

const LIBRARY_USER = `import { check, createChecker, type Report } from 'podflight';
const policy = 'node_modules/podflight/policies/observe.json';
const report: Report = await check(['app.yaml'], { assumeComplete: true, policy });
const actions: string[] = report.findings.map(({ action }) => action);
// @ts-expect-error
export const mistyped = () => createChecker({ failOn: 'error' });
console.log(actions.join());
`;

describe.each([
  ['npm pack', tarball],
  ['a git URL', gitUrl],
])('installed from %s', (_name, source) => {
  const project = join(scratch, source.name);
  const bin = join(project, 'node_modules/.bin');
  const options = { cwd: project, env: { PATH: bin + delimiter + process.env.PATH } };

  beforeAll(async () => {
    writeProject(project);
    await succeed('npm', ['install', '--no-audit', await source()], project);
    expect(existsSync(join(project, 'node_modules/esbuild'))).toBe(false);
  }, 600_000);

  test.each([
    ['default', 1],
    ['observe', 0],
    ['strict', 1],
    ['node_modules/podflight/policies/strict.json', 1],
  ])('check works with the policy %s', async (policy, wanted) => {
    const args = ['check', 'app.yaml', '--assume-complete', '--policy', policy, '-o', 'json'];
    const { status, json } = await run('podflight', args, options);
    expect([status, found(json)]).toEqual([wanted, ['certain missing-secret web']]);
  });

  test('kubectl podflight reads the live cluster', async () => {
    const { status, json } = await run('kubectl', ['podflight', 'check', 'app.yaml', '--live', '-o', 'json'], options);
    expect([status, found(json)]).toEqual([1, expect.arrayContaining(['certain missing-secret web'])]);
    expect((await run('kubectl', ['podflight', '--help'], options)).stdout).toMatch(/^Usage: kubectl podflight /);
  });

  test.each([
    ['default', false],
    ['observe', true],
    ['strict', false],
  ])('serve works with the policy %s', async (policy, allowed) => {
    const [stuck] = within(await testNamespace(), pod('web', needing('db').spec.template.spec));
    const webhook = await startWebhook(['--no-probe-registries', '--policy', policy], {
      program: join(bin, 'podflight'),
    });
    onTestFinished(() => webhook.stop());
    const response = await webhook.review(reviewOf(stuck));
    expect(response.allowed).toBe(allowed);
    expect(JSON.stringify(response)).toContain('missing-secret');
  });

  test('the library has types, and runs', async () => {
    writeFileSync(join(project, 'user.ts'), LIBRARY_USER);
    const compiler = join(ROOT, 'node_modules/.bin/tsc');
    await succeed(compiler, ['--strict', '--module', 'nodenext', '--target', 'es2023', 'user.ts'], project);
    expect(await succeed('node', ['user.js'], project)).toBe('warn\n');
  });
});

/** A registry that has the locked versions. Their files come from npm's cache, which keeps each under its hash. */
async function lockedRegistry() {
  const locked = Object.entries(JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).packages);
  const cache = (await succeed('npm', ['config', 'get', 'cache'], ROOT)).trim();
  const hashOf = ({ integrity }) => Buffer.from(integrity.slice('sha512-'.length), 'base64').toString('hex');
  const server = createServer(({ url, headers }, response) => {
    const [, ...parts] = /^\/(\w\w)(\w\w)(\w+)\.tgz$/.exec(url) ?? [];
    if (parts.length > 0) return response.end(readFileSync(join(cache, '_cacache/content-v2/sha512', ...parts)));
    const name = decodeURIComponent(url.slice(1));
    const versions = locked
      .filter(([path]) => path.endsWith(`node_modules/${name}`))
      .map(([, entry]) => [
        entry.version,
        {
          ...entry,
          name,
          dist: { integrity: entry.integrity, tarball: `http://${headers.host}/${hashOf(entry)}.tgz` },
        },
      ]);
    response
      .writeHead(versions.length > 0 ? 200 : 404)
      .end(JSON.stringify({ name, versions: Object.fromEntries(versions) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test('the real pre-commit installs the hook, which stops a stuck workload and passes its repair', async () => {
  const repo = (await gitUrl()).replace('git+file://', '');
  const rev = (await succeed('git', ['rev-parse', 'HEAD'], repo)).trim();
  const hooks = [{ id: 'podflight', language_version: 'system', args: ['.', '--assume-complete'] }];
  const cwd = folderWith({
    '.pre-commit-config.yaml': { repos: [{ repo, rev, hooks }] },
    'app.yaml': yaml(needing('db')),
  });
  const env = {
    PRE_COMMIT_HOME: join(scratch, 'pre-commit'),
    npm_config_registry: await lockedRegistry(),
    npm_config_audit: 'false',
  };
  async function hook() {
    for (const args of [['init'], ['add', '.']]) await succeed('git', args, cwd);
    const { status, stdout } = await run(extra('bin/pre-commit'), ['run', '--all-files'], { cwd, env });
    return { status, stdout };
  }
  expect(await hook()).toMatchObject({ status: 1, stdout: expect.stringContaining('missing-secret') });
  writeFileSync(join(cwd, 'db.yaml'), 'apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\n');
  expect(await hook()).toMatchObject({ status: 0, stdout: expect.stringContaining('Passed') });
}, 600_000);

test('the workflows pass actionlint', async () => {
  const files = ['ci', 'release'].map((name) => `.github/workflows/${name}.yaml`);
  expect(await run(extra('bin/actionlint'), files)).toMatchObject({ status: 0, stdout: '' });
});
