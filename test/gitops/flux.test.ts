import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { podflight } from '../support/cli.js';
import { deployment, object } from '../support/objects.js';
import {
  app,
  fluxKustomization,
  fluxSource,
  helmRelease,
  needsSecret,
  OWN_URL,
  read,
  repository,
  secret,
  write,
} from '../support/repository.js';

const settings = (kind, name, fields) => object('v1', kind, name, fields, { namespace: 'flux-system' });
const from = (name) => ({ sourceRef: { kind: 'GitRepository', name } });

describe('Flux Kustomizations of plain folders', () => {
  it('do not pass over a manifest in UTF-16 without a byte order mark', async () => {
    const root = repository({ 'clusters/live/apps.yaml': fluxKustomization('apps', './apps'), 'apps/web.yaml': '' });
    writeFileSync(join(root, 'apps/web.yaml'), JSON.stringify(deployment('web')), 'utf16le');
    const { status, stdout, stderr } = await podflight(['check', 'clusters/live'], { cwd: root });
    expect([status, stdout + stderr]).toEqual([2, expect.stringContaining('save it as UTF-8')]);
  });

  it('make each cluster its own change', async () => {
    const root = repository({
      'clusters/live/apps.yaml': fluxKustomization('apps', './apps', { targetNamespace: 'live' }),
      'clusters/test/apps.yaml': fluxKustomization('apps', './apps', { targetNamespace: 'test' }),
      'apps/deep/web.yaml': deployment('web'),
    });
    const { names, where } = await read(root);
    expect(names).toEqual({
      'clusters/live': ['Deployment live/web', 'Kustomization flux-system/apps'],
      'clusters/test': ['Deployment test/web', 'Kustomization flux-system/apps'],
    });
    expect(where('Deployment live/web', 'metadata.name')).toBe('apps/deep/web.yaml:4');
    expect(Object.keys((await read(root, ['clusters/live'])).names)).toEqual(['clusters/live']);
  });

  it('are followed through each other, and back to themselves', async () => {
    const root = repository({
      'z/sync.yaml': [fluxKustomization('self', './z'), fluxKustomization('all', './all')],
      'all/web.yaml': fluxKustomization('web', './web'),
      'web/web.yaml': deployment('web'),
    });
    const { names, gaps } = await read(root);
    expect(Object.keys(names)).toEqual(['z']);
    expect(names.z).toContain('Deployment shop/web');
    expect(gaps).toEqual([]);
  });

  it('substitute variables from the spec, from what another one applies, and from defaults', async () => {
    const substituteFrom = [{ kind: 'ConfigMap', name: 'settings' }];
    const container = { image: 'registry.test/app:${TAG}', env: [{ name: 'N', value: '${COUNT}' }] };
    const kept = deployment(
      'kept',
      { container },
      {},
      { annotations: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' } },
    );
    const root = repository({
      'cluster/all.yaml': [
        fluxKustomization('apps', './apps', { postBuild: { substitute: { TAG: 'inline' }, substituteFrom } }),
        fluxKustomization('settings', './settings'),
      ],
      'settings/settings.yaml': settings('ConfigMap', 'settings', { data: { TAG: 'overridden', COUNT: '3' } }),
      'apps/web.yaml': [deployment('${NAME:=web}', { container }, { replicas: '${COUNT}' }), kept],
    });
    const { find, podOf, problems } = await read(root);
    expect(problems).toEqual([]);
    expect(find('Deployment shop/web').raw.spec.replicas).toBe(3);
    expect(podOf('Deployment shop/web').containers[0]).toMatchObject({
      image: 'registry.test/app:inline',
      env: [{ value: '3' }],
    });
    expect(podOf('Deployment shop/kept').containers[0].image).toBe('registry.test/app:${TAG}');
  });

  it('leave unresolved what is encrypted', async () => {
    const root = repository({
      'cluster/all.yaml': [
        fluxKustomization('apps', './apps', { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'sealed' }] } }),
        settings('Secret', 'sealed', { stringData: { NAME: 'ENC[AES256_GCM,data:abc,type:str]' }, sops: {} }),
      ],
      'apps/web.yaml': deployment('web', needsSecret('${NAME:=hunter2}')),
    });
    const { gaps } = await read(root);
    expect(gaps).toEqual([expect.stringMatching(/unresolved \$\{NAME\} in .*secretRef\.name \[--var\]/)]);
    const given = await read(root, ['.'], { variables: { NAME: 'db' } });
    expect(given.podOf('Deployment shop/web').containers[0].envFrom[0].secretRef.name).toBe('db');
  });

  it('honour .sourceignore', async () => {
    const root = repository({
      '.sourceignore': '# Only these\n/*\n!/apps/\n*.draft.yaml',
      'cluster/apps.yaml': fluxKustomization('apps', './apps'),
      'apps/.sourceignore': 'old/',
      'apps/web.yaml': app('web'),
      'apps/new.draft.yaml': app('draft'),
      'apps/old/web.yaml': app('old'),
    });
    expect((await read(root, ['cluster'])).names.cluster).toEqual(['Deployment web', 'Kustomization flux-system/apps']);
  });

  it('follow a generated artifact back to its folder', async () => {
    const copy = [{ from: '@all/teams/shop/**', to: '@artifact/' }];
    const spec = {
      sources: [{ alias: 'all', kind: 'GitRepository', name: 'flux-system' }],
      artifacts: [{ name: 'shop', copy }],
    };
    const root = repository({
      'cluster/all.yaml': [
        fluxKustomization('apps', './live', { sourceRef: { kind: 'ExternalArtifact', name: 'shop' } }),
        fluxSource('ArtifactGenerator', 'split', spec),
      ],
      'teams/shop/live/web.yaml': app('web'),
    });
    expect((await read(root, ['cluster'])).names.cluster).toContain('Deployment web');
  });
});

describe('a source', () => {
  it.each([
    ['this repository under another name', { url: 'ssh://git@mirror.test/fork/fleet' }, './apps', true],
    ['another repository with the same folder', { url: 'https://git.test/shop/other' }, './apps', false],
    ['the top of another branch', { url: OWN_URL, ref: { branch: 'tenant' } }, './', false],
    ['a folder that is not here', { url: OWN_URL }, './gone', false],
  ])('that is %s', async (_, spec, path, isFollowed) => {
    const root = repository({
      'cluster/all.yaml': [fluxSource('GitRepository', 'team', spec), fluxKustomization('apps', path, from('team'))],
      'apps/web.yaml': app('web'),
    });
    const { changes, find, gaps } = await read(root, ['cluster']);
    expect(find('Deployment web') !== undefined).toBe(isFollowed);
    expect([gaps.length, changes[0].unreadInputs.length]).toEqual(isFollowed ? [0, 0] : [1, 1]);
  });

  it.each(['../private', './apps/../../private', './link'])('cannot reach outside through %s', async (path) => {
    const root = repository({ 'cluster/apps.yaml': fluxKustomization('apps', path) });
    write(dirname(root), { 'private/key.yaml': secret('private') });
    symlinkSync('../private', join(root, 'link'));
    const { find, problems } = await read(root, ['cluster']);
    expect(find('Secret private')).toBeUndefined();
    expect(problems).toEqual([expect.stringMatching(/^cluster\/apps\.yaml:\d+: .* leads outside the repository/)]);
  });
});

describe('a HelmRelease of a remote chart', () => {
  const release = [
    fluxSource('HelmRepository', 'charts', { url: 'http://127.0.0.1:9' }),
    helmRelease('db', { chart: 'db', sourceRef: { kind: 'HelmRepository', name: 'charts', namespace: 'flux-system' } }),
  ];

  it('is not checked, and gives a doubt in its namespace', async () => {
    const elsewhere = deployment('elsewhere', needsSecret('db'), {}, { namespace: 'other' });
    const cwd = repository({ 'db.yaml': release, 'web.yaml': [deployment('web', needsSecret('db')), elsewhere] });
    const { json } = await podflight(['check', '.', '--assume-complete', '-o', 'json'], { cwd });
    expect(json.findings).toMatchObject([
      { certainty: 'possible', object: { name: 'web' }, doubts: [{ code: 'may-be-created' }] },
      { certainty: 'certain', object: { name: 'elsewhere' } },
    ]);
    expect(JSON.stringify(json.notChecked)).toMatch(/the chart db is remote.*--allow-remote/);
  });

  it('never makes a green run on its own', async () => {
    expect((await podflight(['check', '.'], { cwd: repository({ 'db.yaml': release }) })).status).toBe(2);
  });
});

it.each([
  null,
  'text',
  [1],
  {
    path: 7,
    sourceRef: [],
    postBuild: { substituteFrom: 'x', substitute: [null] },
    chart: 1,
    sources: [null],
    generators: [{ git: 3 }],
  },
])('survives a GitOps resource whose spec is %j', async (spec) => {
  const kinds = [fluxKustomization('a', '.'), helmRelease('b', {}), object('argoproj.io/v1alpha1', 'Application', 'c')];
  const root = repository({ 'all.yaml': kinds.map((resource) => ({ ...resource, spec })) });
  const { gaps, problems } = await read(root);
  expect(gaps.length + problems.length).toBe(3);
});
