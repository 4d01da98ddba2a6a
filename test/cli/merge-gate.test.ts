import { join } from 'node:path';
import { expect, test } from 'vitest';
import { podflight } from '../support/cli.js';
import { object } from '../support/objects.js';
import {
  app,
  application,
  commit,
  fluxSource,
  helmRelease,
  needsSecret,
  OWN_URL,
  repository,
  write,
} from '../support/repository.js';

const release = (name, replicas) =>
  helmRelease(
    name,
    { chart: name, sourceRef: { kind: 'HelmRepository', name: 'charts', namespace: 'flux-system' } },
    { values: { replicas } },
  );
const sources = [
  { repoURL: 'https://charts.invalid', chart: 'shop', helm: { valueFiles: ['$own/values/shop.yaml'] } },
  { repoURL: OWN_URL, ref: 'own' },
];
const FILES = {
  'web.yaml': app('web'),
  'source.yaml': fluxSource('HelmRepository', 'charts', { url: 'https://charts.invalid' }),
  'releases.yaml': [release('db', 1), release('cache', 1)],
  'shop.yaml': application('shop', undefined, { sources }),
  'values/shop.yaml': { replicas: 1 },
  'tools/helmfile.yaml': 'releases: []\n',
};

function branchWith(files) {
  const cwd = repository(FILES);
  commit(cwd);
  write(cwd, files);
  return (...flags) => podflight(['check', '--base', 'HEAD', ...flags], { cwd });
}

test.each([
  ['a workload that is checked', { 'web.yaml': app('web', {}, { replicas: 2 }) }, []],
  ['one of two releases in a file', { 'releases.yaml': [release('db', 2), release('cache', 1)] }, ['db']],
  ['a new release', { 'queue.yaml': release('queue', 1) }, ['queue']],
  ['the values file of an Application', { 'values/shop.yaml': { replicas: 2 } }, ['shop']],
  ['a file beside a helmfile', { 'tools/values.yaml': { replicas: 2 } }, ['tools/helmfile.yaml']],
])('says what a branch changed and podflight could not check: %s', async (_, files, changed) => {
  const { status, json } = await branchWith(files)('-o', 'json', '--fail-on-unchecked');
  expect(json.notChecked.filter(({ isChanged }) => isChanged).map(({ object, file }) => object?.name ?? file)).toEqual(
    changed,
  );
  expect(status).toBe(changed.length);
});

test('that stands at the top, and fails only with the flag', async () => {
  const check = branchWith({ 'queue.yaml': release('queue', 1) });
  expect(await check()).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^changed, and not checked:\n {2}HelmRelease shop\/queue: /),
  });
  expect((await check('-o', 'github')).stdout).toMatch(/^::warning file=queue.yaml,line=4,title=changed/);
  expect((await check('-o', 'markdown')).stdout).toMatch(/^### podflight\n\n\*\*Changed, and not checked/);
});

test('annotations and SARIF name files from the top of the repository', async () => {
  const root = repository({ 'apps/web/a.yaml': app('web', needsSecret('db')) });
  for (const path of ['web', join(root, 'apps/web')]) {
    const check = (format) =>
      podflight(['check', path, '--assume-complete', '-o', format], { cwd: join(root, 'apps') });
    expect((await check('github')).stdout).toMatch(/^::error file=apps\/web\/a.yaml,/);
    expect((await check('sarif')).json.runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri).toBe(
      'apps/web/a.yaml',
    );
  }
});

test("an ApplicationSet's clusters can come from a flag", async () => {
  const { spec } = application(
    'a',
    { path: 'apps/{{metadata.labels.env}}' },
    { destination: { name: '{{name}}', namespace: 'shop' } },
  );
  const generators = [{ clusters: { selector: { matchLabels: { team: 'web' } } } }];
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', {
    spec: { generators, template: { metadata: { name: '{{name}}' }, spec } },
  });
  const cwd = repository({
    'set.yaml': set,
    'apps/live/a.yaml': app('live', needsSecret('db')),
    'apps/test/a.yaml': app('test', needsSecret('db')),
  });
  const clusters = ['--argo-cluster', 'eu,team=web,env=live', '--argo-cluster', 'us,team=data,env=test'];
  const { json } = await podflight(['check', 'set.yaml', '--assume-complete', '-o', 'json', ...clusters], { cwd });
  expect(json.findings.map(({ object: { name } }) => name)).toEqual(['live']);
});
