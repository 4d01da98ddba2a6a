import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadAll } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { folderWith, podflight } from '../../support/cli.js';
import { object } from '../../support/objects.js';
import {
  app,
  application,
  commit,
  fluxKustomization,
  git,
  needsSecret,
  read,
  repository,
  secret,
  serveFiles,
  serveGit,
  write,
  yaml,
} from '../../support/repository.js';

const CONTAINER = 'spec.template.spec.containers[0]';
const patchOf = (container) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { template: { spec: { containers: [{ name: 'app', ...container }] } } },
});
const FROM_ABSENT = { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'absent', key: 'a' } } }] };

const OVERLAYS = {
  'base/kustomization.yaml': { resources: ['web.yaml'] },
  'base/web.yaml': app('web', needsSecret('key')),
  'extra/kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['job.yaml'],
  },
  'extra/job.yaml': app('extra'),
  'overlays/live/kustomization.yaml': {
    namespace: 'live',
    namePrefix: 'live-',
    resources: ['../../base'],
    components: ['../../extra'],
    patches: [{ path: 'patches/env.yaml' }],
    secretGenerator: [{ name: 'key', envs: ['key.env'], files: ['other=key.env'] }],
  },
  'overlays/live/key.env': 'A=b\n',
  'overlays/live/patches/env.yaml': patchOf(FROM_ABSENT),
  'overlays/live/forgotten.yaml': secret('absent'),
  'overlays/test/kustomization.yml': { namespace: 'test', bases: ['../../base'] },
};

describe('overlays', () => {
  it('are each a change, equal to what kustomize builds', async () => {
    const root = repository(OVERLAYS);
    const { changes, names, skips, problems } = await read(root);
    expect(Object.keys(names)).toEqual(['overlays/live', 'overlays/test']);
    for (const { name, objects } of changes) {
      const built = execFileSync('kustomize', ['build', name], { encoding: 'utf8', stdio: 'pipe' });
      expect(objects.map(({ raw }) => raw)).toEqual(loadAll(built));
    }
    expect(skips).toEqual({ 'overlays/live/forgotten.yaml': 'overlays/live/kustomization.yaml does not list it' });
    expect(problems).toEqual([]);
  });

  it('have their findings at the base or the patch that holds the field', async () => {
    const cwd = repository(OVERLAYS);
    commit(cwd);
    const { status, json } = await podflight(['check', '.', '--assume-complete', '-o', 'json'], { cwd });
    const found = json.findings.map(({ object, file, line }) => [object.namespace, file, line]).sort();
    expect(found).toEqual([
      ['live', 'overlays/live/patches/env.yaml', 14],
      ['test', 'base/web.yaml', 19],
    ]);
    expect(status).toBe(1);
    expect(git(cwd, 'status', '--porcelain', '--ignored')).toBe('');
  });

  it.each([
    ['overlays/live/patches/env.yaml', ['overlays/live']],
    ['overlays/live/patches', ['overlays/live']],
    ['overlays/test/kustomization.yml', ['overlays/test']],
    ['base/web.yaml', ['overlays/live', 'overlays/test']],
    ['extra', ['overlays/live']],
    ['base', ['base']],
    ['overlays/live/forgotten.yaml', ['']],
  ])('are found from %s', async (path, expected) => {
    expect(Object.keys((await read(repository(OVERLAYS), [path])).names)).toEqual(expected);
  });

  it('are one change with the plain files of other paths, if there is one overlay', async () => {
    const { names } = await read(repository({ ...OVERLAYS, 'key.yaml': secret('key') }), ['overlays/test', 'key.yaml']);
    expect(names).toEqual({ 'overlays/test': ['Deployment test/web', 'Secret key'] });
  });

  it('build outside git, and with kubectl alone', async () => {
    const cwd = folderWith({});
    write(cwd, OVERLAYS);
    const PATH = folderWith({});
    const kubectl = process.env.PATH.split(':')
      .map((folder) => join(folder, 'kubectl'))
      .find(existsSync);
    symlinkSync(kubectl, join(PATH, 'kubectl'));
    const { json } = await podflight(['check', '.', '-o', 'json'], { cwd: join(cwd, 'overlays/live'), env: { PATH } });
    expect(json.summary.workloads).toBe(2);
  });

  it.each([
    [{ resources: ['gone.yaml'] }, /^x\/kustomization\.yaml:2: gone\.yaml does not exist/],
    [{ resources: 'web.yaml' }, /resources must be a list/],
    [{ resources: ['.'] }, /makes a cycle/],
    [{ resources: ['../base'], replicas: [{ name: 'nothing', count: 1 }] }, /kustomize cannot build it: .*nothing/],
  ])('that are broken hide no other: %j', async (kustomization, problem) => {
    const { problems, find } = await read(repository({ ...OVERLAYS, 'x/kustomization.yaml': kustomization }));
    expect(problems).toEqual([expect.stringMatching(problem)]);
    expect(find('Deployment test/web')).toBeDefined();
  });

  it.each([
    ['mistyped, with no base to compare', 'db-credential', [], /though db-credential-\w{10} is/],
    ['renamed', 'database', ['--base', 'main'], /though db-credentials-\w{10} was, and this change deletes it/],
  ])('warn with no cluster of a generator that is %s', async (_, name, flags, message) => {
    const generating = (name) => ({
      'kustomization.yaml': { resources: ['web.yaml'], secretGenerator: [{ name, literals: ['a=b'] }] },
    });
    const cwd = repository({ ...generating('db-credentials'), 'web.yaml': app('web', needsSecret('db-credentials')) });
    commit(cwd);
    write(cwd, generating(name));
    expect((await podflight(['check', '-o', 'json', ...flags], { cwd })).json.findings).toMatchObject([
      { check: 'missing-secret', certainty: 'possible', file: 'web.yaml', message: expect.stringMatching(message) },
    ]);
  });

  it("do not make an old finding new when a generator's hash changes", async () => {
    const generating = (literal) => ({
      'kustomization.yaml': { resources: ['web.yaml'], secretGenerator: [{ name: 'absent', literals: [literal] }] },
    });
    const cwd = repository({ ...generating('other=1'), 'web.yaml': app('web', { container: FROM_ABSENT }) });
    commit(cwd);
    write(cwd, generating('other=2'));
    expect((await podflight(['check'], { cwd })).status).toBe(1);
    expect((await podflight(['check', '--base', 'main'], { cwd })).status).toBe(0);
  });

  it('are compared with the base revision one by one', async () => {
    const cwd = repository(OVERLAYS);
    commit(cwd);
    write(cwd, { 'overlays/live/key.env': 'A=c\n', 'overlays/new/kustomization.yaml': { resources: ['../../base'] } });
    const { json } = await podflight(['check', '.', '--base', 'HEAD', '--assume-complete', '-o', 'json'], { cwd });
    expect(json.findings).toMatchObject([{ check: 'missing-secret', object: { namespace: 'default' } }]);
  });
});

describe('a kustomization from anyone', () => {
  const withBase = (fields, files = {}) =>
    repository({
      'top/kustomization.yaml': { resources: ['../base'] },
      'base/kustomization.yaml': { resources: ['web.yaml'], ...fields },
      'base/web.yaml': app('web'),
      ...files,
    });
  const builtin = (kind, fields) => ({ apiVersion: 'builtin', kind, metadata: { name: 'x' }, ...fields });

  it.each([
    ['a resource', (url) => ({ resources: ['web.yaml', url] })],
    ['a git base', (url) => ({ bases: [`git::${url}.git//base?ref=v1`] })],
    ['a key in another case', (url) => ({ Bases: [url] })],
    ['a component', (url) => ({ components: [url] })],
    ['a patch', (url) => ({ patches: [{ PATH: url }] })],
    ['an old-style patch', (url) => ({ patchesStrategicMerge: [url] })],
    ["a generator's file", (url) => ({ configMapGenerator: [{ name: 'x', files: [`key=${url}`] }] })],
    ['a schema', (url) => ({ openapi: { path: url } })],
    ['a replacement', (url) => ({ replacements: [{ path: url }] })],
    ['a transformer', (url) => ({ transformers: [url] })],
    ["an inline transformer's patch", (url) => ({ transformers: [yaml(builtin('PatchTransformer', { path: url }))] })],
    ['a chart', (url) => ({ helmCharts: [{ name: 'db', repo: url }] })],
    [
      'an inflation generator',
      (url) => ({ generators: [yaml(builtin('HelmChartInflationGenerator', { name: 'db', repo: url }))] }),
    ],
  ])('fetches nothing for %s', async (_, fieldsWith) => {
    const server = await serveFiles(folderWith({}));
    const { gaps, problems, changes } = await read(withBase(fieldsWith(`${server.url}/a/b.yaml`)));
    expect(server.requests).toEqual([]);
    expect([gaps.length, changes[0].unreadInputs.length, problems]).toEqual([1, 1, []]);
  });

  it('is checked without its remote resource, and with it on request', async () => {
    const server = await serveFiles(folderWith({ 'key.yaml': yaml(secret('key')) }));
    const root = withBase({ resources: ['web.yaml', `${server.url}/key.yaml`] });
    const offline = await read(root);
    expect(offline.names).toEqual({ top: ['Deployment web'] });
    expect(offline.gaps).toEqual([`the resource ${server.url}/key.yaml is remote [--allow-remote]`]);
    const online = await read(root, ['.'], { allowRemote: true });
    expect(online.names).toEqual({ top: ['Deployment web', 'Secret key'] });
    expect(online.where('Secret key', 'metadata.name')).toBe('top/kustomization.yaml');
  });

  it('builds on a base in another git repository on request', async () => {
    const other = repository({ 'base/kustomization.yaml': { resources: ['web.yaml'] }, 'base/web.yaml': app('web') });
    commit(other);
    const server = await serveGit(other);
    const root = repository({
      'kustomization.yaml': {
        resources: [`${server.url}/shop/other.git//base?ref=main`],
        patches: [{ patch: yaml(patchOf({ image: 'patched' })) }],
      },
    });
    expect([(await read(root)).names, server.requests]).toEqual([{ '.': [] }, []]);
    const online = await read(root, ['.'], { allowRemote: true });
    expect([online.problems, online.gaps]).toEqual([[], []]);
    expect(online.podOf('Deployment web').containers[0].image).toBe('patched');
  });

  it.each(['generators', 'transformers'])('runs no program among its %s', async (list) => {
    const annotations = { 'config.kubernetes.io/function': 'exec:\n  path: ./run.sh\n' };
    const ran = join(folderWith({}), 'ran');
    const root = withBase(
      { [list]: ['plugin.yaml'] },
      {
        'base/plugin.yaml': object('test/v1', 'Run', 'x', {}, { annotations }),
        'base/run.sh': `#!/bin/sh\ntouch ${ran}\n`,
      },
    );
    chmodSync(join(root, 'base/run.sh'), 0o755);
    const { gaps } = await read(root, ['.'], { allowRemote: true });
    expect(gaps).toEqual(['Run is a kustomize plugin, and plugins are never run']);
    expect(existsSync(ran)).toBe(false);
  });

  it('cannot pass a URL off as an inline patch', async () => {
    const server = await serveFiles(folderWith({}));
    const { problems } = await read(withBase({ patchesStrategicMerge: [`${server.url}/a: b`] }));
    expect([server.requests, problems.length]).toEqual([[], 1]);
    const patched = await read(withBase({ patchesStrategicMerge: [yaml(patchOf({ image: 'patched' }))] }));
    expect(patched.podOf('Deployment web').containers[0].image).toBe('patched');
  });

  it('may use a built-in transformer', async () => {
    const transformer = builtin('PatchTransformer', { path: 'patch.yaml' });
    const root = withBase(
      { transformers: ['t.yaml'] },
      { 'base/t.yaml': transformer, 'base/patch.yaml': patchOf({ image: 'patched' }) },
    );
    const { podOf, names } = await read(root);
    expect(podOf('Deployment web').containers[0].image).toBe('patched');
    expect(Object.keys(names)).toEqual(['top']);
  });

  it.each([
    { resources: ['../../private'] },
    { resources: ['../../private/key.yaml'] },
    { resources: ['link.yaml'] },
    { secretGenerator: [{ name: 'x', files: ['../.git/config'] }] },
    { resources: ['file:///private//base'] },
    { configMapGenerator: [{ name: 'x', files: ['../../private/key.yaml'] }] },
    { transformers: [yaml(builtin('PatchTransformer', { path: 'link.yaml' }))] },
  ])('reads nothing outside the repository: %j', async (fields) => {
    const root = withBase(fields);
    write(dirname(root), {
      'private/kustomization.yaml': { resources: ['key.yaml'] },
      'private/key.yaml': secret('private'),
    });
    symlinkSync('../../private/key.yaml', join(root, 'base/link.yaml'));
    const { problems, names } = await read(root, ['top'], { allowRemote: true });
    expect(problems).toEqual([expect.stringContaining('leads outside the repository')]);
    expect(names).toEqual({ top: [] });
  });
});

describe('what a controller adds to a kustomization', () => {
  const patches = [{ patch: yaml(patchOf({ image: 'registry.test/app:${TAG}' })), target: { name: 'web' } }];

  it('is built for Flux, from a bootstrapped cluster folder', async () => {
    const spec = {
      targetNamespace: 'shop',
      components: ['../extra'],
      patches,
      postBuild: { substitute: { TAG: '2' } },
    };
    const root = repository({
      ...OVERLAYS,
      overlays: null,
      'clusters/live/flux-system/kustomization.yaml': { resources: ['sync.yaml'] },
      'clusters/live/flux-system/sync.yaml': fluxKustomization('flux-system', './clusters/live'),
      'clusters/live/apps.yaml': fluxKustomization('apps', './base', spec),
    });
    const { names, podOf, where } = await read(root);
    expect(Object.values(names)).toEqual([
      [
        'Deployment shop/extra',
        'Deployment shop/web',
        'Kustomization flux-system/apps',
        'Kustomization flux-system/flux-system',
      ],
    ]);
    expect(podOf('Deployment shop/web').containers[0].image).toBe('registry.test/app:2');
    expect(where('Deployment shop/web', `${CONTAINER}.envFrom[0]`)).toBe('base/web.yaml:18');
  });

  it("moves plain manifests to Flux's targetNamespace as kustomize does", async () => {
    const subjects = ['web', 'default', 'other'].map((name) => ({ kind: 'ServiceAccount', name, namespace: 'shop' }));
    const objects = [
      object('v1', 'Namespace', 'shop', {}, { namespace: undefined }),
      object('v1', 'ServiceAccount', 'web'),
      object('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', 'web', { subjects }, { namespace: undefined }),
      app('web'),
    ];
    const readWith = async (files) => {
      const sync = fluxKustomization('apps', './apps', { targetNamespace: 'live' });
      const { changes } = await read(repository({ 'cluster/apps.yaml': sync, 'apps/all.yaml': objects, ...files }));
      return changes[0].objects.map(({ raw }) => raw);
    };
    expect(await readWith({})).toEqual(await readWith({ 'apps/kustomization.yaml': { resources: ['all.yaml'] } }));
  });

  it('is built for Argo CD', async () => {
    const kustomize = {
      nameSuffix: '-a',
      images: ['registry.test/app=mirror.test:5000/app:3'],
      replicas: [{ name: 'web', count: '4' }],
      commonLabels: { team: 'red' },
    };
    const root = repository({ ...OVERLAYS, 'argo/web.yaml': application('web', { path: 'base', kustomize }) });
    const { spec } = (await read(root, ['argo'])).find('Deployment shop/web-a').raw;
    expect(spec).toMatchObject({ replicas: 4, selector: { matchLabels: { team: 'red' } } });
    expect(spec.template.spec.containers[0].image).toBe('mirror.test:5000/app:3');
  });
});
