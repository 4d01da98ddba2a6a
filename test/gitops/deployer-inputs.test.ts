import { describe, expect, it } from 'vitest';
import { podflight } from '../support/cli.js';
import { object } from '../support/objects.js';
import { app, application, fluxKustomization, fluxSource, OWN_URL, read, repository } from '../support/repository.js';

describe('a Flux Kustomization', () => {
  it('sets commonMetadata, and leaves out what is marked Ignore', async () => {
    const ignored = {
      ...app('old'),
      metadata: { name: 'old', annotations: { 'kustomize.toolkit.fluxcd.io/ssa': 'Ignore' } },
    };
    const spec = { targetNamespace: 'shop', commonMetadata: { labels: { team: 'a' } } };
    const result = await read(
      repository({ 'root.yaml': fluxKustomization('app', 'app', spec), 'app/all.yaml': [app('web'), ignored] }),
      ['root.yaml'],
    );
    expect(result.find('Deployment shop/web').raw.metadata.labels.team).toBe('a');
    expect(result.find('Deployment shop/old')).toBeUndefined();
  });

  it("follows its source's ignore list", async () => {
    const root = repository({
      'root.yaml': [
        fluxSource('GitRepository', 'flux-system', { url: OWN_URL, ignore: 'samples/' }),
        fluxKustomization('app', 'app'),
      ],
      'app/web.yaml': app('web'),
      'app/samples/sample.yaml': app('sample'),
    });
    const { find } = await read(root, ['root.yaml']);
    expect([!!find('Deployment web'), !!find('Deployment sample')]).toEqual([true, false]);
  });
});

it('an Application labels the namespace that it creates', async () => {
  const syncPolicy = { syncOptions: ['CreateNamespace=true'], managedNamespaceMetadata: { labels: { team: 'a' } } };
  const root = repository({
    'root.yaml': application('web', { path: 'app' }, { syncPolicy }),
    'app/web.yaml': app('web'),
  });
  const { changes } = await read(root, ['root.yaml']);
  expect(
    changes.flatMap(({ objects }) => objects).find(({ raw }) => raw.kind === 'Namespace').raw.metadata,
  ).toMatchObject({ name: 'shop', labels: { team: 'a' } });
});

describe('an ApplicationSet', () => {
  const cluster = (name, labels) =>
    object(
      'v1',
      'Secret',
      name,
      { stringData: { name, server: `https://${name}.test` } },
      { labels: { 'argocd.argoproj.io/secret-type': 'cluster', ...labels } },
    );
  const given = (generator, namespace) => {
    const template = {
      metadata: { name: 'web-{{name}}' },
      spec: { source: { repoURL: OWN_URL, path: 'app' }, destination: { server: '{{server}}', namespace } },
    };
    const set = object(
      'argoproj.io/v1alpha1',
      'ApplicationSet',
      'web',
      { spec: { generators: [generator], template } },
      { namespace: undefined },
    );
    return read(
      repository({
        'root.yaml': [set, cluster('east', { env: 'live' }), cluster('west', { env: 'test' })],
        'app/web.yaml': app('web'),
      }),
      ['root.yaml'],
    );
  };
  const deployed = ({ names }) =>
    Object.entries(names)
      .flatMap(([change, all]) =>
        all
          .filter((name) => name.startsWith('Deployment'))
          .map((name) => `${/(\w+)\.test/.exec(change)?.[1] ?? 'own'}: ${name}`),
      )
      .sort();

  it('takes its clusters from the repository', async () => {
    expect(
      deployed(await given({ clusters: { selector: { matchLabels: { env: 'live' } } } }, '{{metadata.labels.env}}')),
    ).toEqual(['east: Deployment live/web']);
  });

  it('merges generators by their keys', async () => {
    const generators = [
      { clusters: { values: { space: 'shop' } } },
      { list: { elements: [{ name: 'west', values: { space: 'beta' } }] } },
    ];
    expect(deployed(await given({ merge: { mergeKeys: ['name'], generators } }, '{{values.space}}'))).toEqual([
      'east: Deployment shop/web',
      'own: Deployment shop/web',
      'west: Deployment beta/web',
    ]);
  });

  it('uses the namespace of its template if the generator cannot be evaluated', async () => {
    const result = await given({ pullRequest: {} }, 'shop');
    expect([deployed(result), result.gaps]).toEqual([
      ['own: Deployment shop/web'],
      [expect.stringContaining('checked once')],
    ]);
  });
});

it('--exclude and the ignore file leave scaffolding out', async () => {
  const broken = { resources: ['../absent'] };
  const cwd = repository({
    'web.yaml': app('web'),
    'scaffold/kustomization.yaml': broken,
    'a/testdata/kustomization.yaml': broken,
    '.podflightignore': 'testdata\n',
  });
  expect((await podflight(['check', '.', '--exclude', 'scaffold'], { cwd })).status).toBe(0);
  expect((await podflight(['check', '.'], { cwd })).status).toBe(2);
});

it('gives the recipe for helmfile and Tanka, and counts them in the summary', async () => {
  const cwd = repository({
    'web.yaml': app('web'),
    'helmfile.yaml': 'releases: []',
    'environments/live/main.jsonnet': '{}',
  });
  const { stdout } = await podflight(['check', '.'], { cwd });
  expect(stdout).toContain('helmfile -f helmfile.yaml template | podflight check -');
  expect(stdout).toContain('tk show --dangerous-allow-redirect environments/live | podflight check -');
  expect(stdout).toContain('1 workload checked in 1 file, 2 releases not rendered');
});
