import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { folderWith, podflight, ROOT } from '../support/cli.js';
import { app, needsSecret, read, repository, secret, write, yaml } from '../support/repository.js';

describe('a folder of plain manifests', () => {
  it('is one change, whatever the depth and the case of the extensions', async () => {
    const root = repository({
      'web.yaml': app('web'),
      'deep/er/db.YML': app('db'),
      '.hidden/secret.json': JSON.stringify(secret('key')),
      'node_modules/tool/example.yaml': app('example'),
      'notes.txt': yaml(app('notes')),
    });
    const { names, filesRead } = await read(root);
    expect(names).toEqual({ '': ['Deployment db', 'Deployment web', 'Secret key'] });
    expect(filesRead).toBe(3);
  });

  it('accounts for other YAML and for templates', async () => {
    const root = repository({
      'web.yaml': app('web'),
      'compose.yaml': 'services: {web: {image: web}}',
      'role/job.yaml': 'apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: {{ name }}\n{% if x %}\n',
    });
    const { skips, gaps, problems } = await read(root);
    expect(Object.keys(skips)).toEqual(['compose.yaml', 'role/job.yaml']);
    expect(gaps).toEqual([expect.stringContaining('template')]);
    expect(problems).toEqual([]);
  });

  it('treats as unknown only the kinds that a broken file names', async () => {
    const root = repository({ 'web.yaml': app('web'), 'broken.yaml': 'apiVersion: v1\nkind: ConfigMap\ndata: [' });
    const { names, problems, changes } = await read(root);
    expect(names).toEqual({ '': ['Deployment web'] });
    expect(problems).toEqual([expect.stringMatching(/^broken\.yaml:3: /)]);
    expect(changes[0].unreadInputs.map(({ kinds }) => kinds)).toEqual([['ConfigMap']]);
  });

  it('ends on symbolic links that loop, and reads each file once', async () => {
    const root = repository({
      'apps/web.yaml': app('web'),
      'common/key.yaml': secret('key'),
      'other.yaml': app('other'),
    });
    symlinkSync('.', join(root, 'apps/self'));
    symlinkSync('..', join(root, 'apps/up'));
    symlinkSync('../common', join(root, 'apps/common'));
    symlinkSync('../apps', join(root, 'common/back'));
    symlinkSync('web.yaml', join(root, 'apps/again.yaml'));
    symlinkSync('knot.yaml', join(root, 'apps/knot.yaml'));
    const { names, filesRead, skips } = await read(root, ['apps']);
    expect(names).toEqual({ '': ['Deployment web', 'Secret key'] });
    expect(filesRead).toBe(2);
    expect(skips).toEqual({ 'apps/knot.yaml': 'it is a symbolic link to nothing' });
  });

  it('follows no link out of the repository', async () => {
    const root = repository({ 'web.yaml': app('web') });
    write(dirname(root), { 'private/key.yaml': secret('private') });
    symlinkSync('../private', join(root, 'folder'));
    symlinkSync('../private/key.yaml', join(root, 'file.yaml'));
    const { names, skips } = await read(root);
    expect(names).toEqual({ '': ['Deployment web'] });
    expect(Object.keys(skips)).toEqual(['file.yaml', 'folder']);
  });

  it('says that a workload is hidden by a later one of the same name', async () => {
    const root = repository({
      'a/web.yaml': app('web', needsSecret('a')),
      'b/web.yaml': app('web'),
      'c/web.yaml': app('web'),
    });
    expect((await read(root)).gaps).toEqual([
      'the one in b/web.yaml has the same name, and replaces it [--separately]',
    ]);
    const apart = await read(root, ['a', 'b'], { separately: true });
    expect(apart.names).toEqual({ a: ['Deployment web'], b: ['Deployment web'] });
    expect(apart.gaps).toEqual([]);
  });
});

describe('paths', () => {
  it('are one change together, and a missing one hides nothing', async () => {
    const root = repository({ 'a/web.yaml': app('web'), 'key.txt': yaml(secret('key')) });
    const { names, problems } = await read(root, ['a', 'a/web.yaml', 'key.txt', 'gone']);
    expect(names).toEqual({ '': ['Deployment web', 'Secret key'] });
    expect(problems).toEqual(['gone: no such file or folder']);
  });

  it('include standard input', async () => {
    const cwd = repository({ 'key.yaml': secret('key') });
    const input = yaml(app('web', needsSecret('key')), app('db', needsSecret('absent')));
    const { json } = await podflight(['check', '-', '.', '--assume-complete', '-o', 'json'], { cwd, input });
    expect(json.findings).toMatchObject([{ check: 'missing-secret', object: { name: 'db' }, file: '<stdin>' }]);
  });

  it('refuse Helm options that no chart would take', async () => {
    const { problems } = await read(repository({ 'web.yaml': app('web') }), ['.'], { releaseName: 'shop' });
    expect(problems).toEqual([expect.stringContaining('--release-name')]);
  });
});

describe('a missing program', () => {
  it.each([
    ['kustomize or kubectl', { 'x/kustomization.yaml': { resources: ['web.yaml'] }, 'x/web.yaml': app('web') }],
    ['helm', { 'x/Chart.yaml': { apiVersion: 'v2', name: 'x', version: '1.0.0' }, 'x/templates/web.yaml': app('web') }],
  ])('is named: %s', async (program, files) => {
    const cwd = repository({ ...files, 'db.yaml': app('db') });
    const { status, stdout, stderr } = await podflight(['check', '.'], { cwd, env: { PATH: folderWith({}) } });
    expect(stdout + stderr).toMatch(new RegExp(`needs ${program}, .*PATH`));
    expect(status).toBe(2);
  });
});

it('loads no renderer for plain files', () => {
  const loaded = new Set([join(ROOT, 'src/gitops/changes.ts')]);
  for (const file of loaded) {
    const text = readFileSync(file, 'utf8');
    expect(text, file).not.toMatch(/node:child_process|re2js/);
    for (const [, path] of text.matchAll(/^import (?!type)[^;]* from '(\.[^']+)\.js'/gm)) {
      loaded.add(join(dirname(file), `${path}.ts`));
    }
  }
  expect(loaded.size).toBeGreaterThan(10);
});
