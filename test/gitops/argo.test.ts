import { describe, expect, it } from 'vitest';
import { deployment, object } from '../support/objects.js';
import { app, application, git, OWN_URL, read, repository, secret } from '../support/repository.js';

const workloads = (names) => names.filter((name) => !name.startsWith('Application'));

describe('Argo CD Applications of plain folders', () => {
  const files = {
    'web/a.yaml': app('a'),
    'web/b.yml': deployment('b', {}, {}, { namespace: 'own' }),
    'web/deep/c.yaml': app('c'),
  };

  it.each([
    [undefined, ['Deployment own/b', 'Deployment shop/a']],
    [{ recurse: true }, ['Deployment own/b', 'Deployment shop/a', 'Deployment shop/c']],
    [{ recurse: true, include: '*.yaml' }, ['Deployment shop/a', 'Deployment shop/c']],
    [{ recurse: true, exclude: '{b.yml,deep/*}' }, ['Deployment shop/a']],
  ])('read the directory %j', async (directory, expected) => {
    const root = repository({ ...files, 'argo/web.yaml': application('web', { path: 'web', directory }) });
    expect(workloads((await read(root, ['argo'])).names.argo)).toEqual(expected);
  });

  it('follow an app of apps, and several sources', async () => {
    const sources = ['web', 'keys'].map((path) => ({ repoURL: OWN_URL, path }));
    const root = repository({
      'start/root.yaml': application('root', { path: 'apps' }),
      'apps/web.yaml': application('web', undefined, { sources: [...sources, { repoURL: OWN_URL, ref: 'values' }] }),
      'web/web.yaml': app('web'),
      'keys/key.yaml': secret('key'),
    });
    const { names, gaps } = await read(root);
    expect(Object.keys(names)).toEqual(['start']);
    expect(workloads(names.start)).toEqual(['Deployment shop/web', 'Secret shop/key']);
    expect(gaps).toEqual([]);
  });

  it('make one change for each destination', async () => {
    const to = (name) => application(name, { path: 'web' }, { destination: { name, namespace: 'shop' } });
    const { names } = await read(repository({ 'argo/all.yaml': [to('east'), to('west')], 'web/web.yaml': app('web') }));
    expect(names).toMatchObject({
      'argo (cluster east)': ['Deployment shop/web'],
      'argo (cluster west)': ['Deployment shop/web'],
    });
  });

  it.each([
    [
      { path: 'web', repoURL: 'https://user:token@git.test/other.git' },
      'its source, https://git.test/other.git, is not this checkout',
    ],
    [{ chart: 'web', repoURL: 'http://127.0.0.1:9' }, 'the chart web is remote [--allow-remote]'],
    [{ path: 'web', plugin: { name: 'run' } }, 'an Argo CD plugin renders it, and plugins are never run'],
    [{ path: 'script' }, 'its Jsonnet files are not evaluated'],
  ])('do not check %j', async (source, reason) => {
    const root = repository({
      'argo/web.yaml': application('web', source),
      'web/web.yaml': app('web'),
      'script/a.jsonnet': '{}',
    });
    const { changes, find, gaps } = await read(root, ['argo']);
    expect(gaps).toEqual([reason]);
    expect(find('Deployment shop/web')).toBeUndefined();
    expect(changes[0].unreadInputs).toMatchObject([{ namespace: 'shop' }]);
  });

  it('go by the path where no remote says which repository this is', async () => {
    const root = repository({ 'argo/web.yaml': application('web', { path: 'web' }), 'web/web.yaml': app('web') });
    git(root, 'remote', 'remove', 'origin');
    expect(workloads((await read(root)).names.argo)).toEqual(['Deployment shop/web']);
  });
});

describe('ApplicationSets', () => {
  const set = (generator, path, namespace) =>
    object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', {
      spec: { generators: [generator], template: application(namespace, { path }, { destination: { namespace } }) },
    });
  const folders = { git: { repoURL: OWN_URL, directories: [{ path: 'apps/*' }, { path: 'apps/db', exclude: true }] } };
  const stages = { list: { elements: [{ stage: 'live' }, { stage: 'test' }] } };
  const files = {
    'apps/web/web.yaml': app('web'),
    'apps/web/app.json': '{"team": {"name": "red"}}',
    'apps/db/db.yaml': app('db'),
  };

  it.each([
    [stages, 'apps/web', '{{stage}}', ['Deployment live/web', 'Deployment test/web']],
    [folders, '{{path}}', '{{ path.basename }}', ['Deployment web/web']],
    [
      { git: { repoURL: OWN_URL, files: [{ path: 'apps/**/app.json' }] } },
      '{{.path.path}}',
      '{{.team.name}}',
      ['Deployment red/web'],
    ],
    [
      { matrix: { generators: [stages, folders] } },
      '{{path}}',
      '{{stage}}-{{path[1]}}',
      ['Deployment live-web/web', 'Deployment test-web/web'],
    ],
  ])('generate from %j', async (generator, path, namespace, expected) => {
    const { names } = await read(repository({ ...files, 'argo/all.yaml': set(generator, path, namespace) }), ['argo']);
    expect(workloads(names.argo)).toEqual(expected);
  });

  it.each([
    [{ scmProvider: {} }, '{{name}}', 'its scmProvider generator is not evaluated'],
    [stages, '{{.stage | upper}}', "its template's {{.stage | upper}} is not evaluated"],
  ])('do not guess at %j %s', async (generator, namespace, reason) => {
    const root = repository({ ...files, 'argo/all.yaml': set(generator, 'apps/web', namespace) });
    expect((await read(root, ['argo'])).gaps).toEqual([reason]);
  });
});
