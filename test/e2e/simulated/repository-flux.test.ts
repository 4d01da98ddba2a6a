// podflight's rendering of a Flux Kustomization, held against the real `flux build`.
import { loadAll } from 'js-yaml';
import { expect, it } from 'vitest';
import { run } from '../../support/cli.js';
import { app, fluxKustomization, needsSecret, read, repository, secret } from '../../support/repository.js';
import { extra } from '../support/extra.js';

const PLAIN = { 'apps/web.yaml': app('web', needsSecret('db')), 'apps/inner/db.yaml': secret('db') };
const KUSTOMIZED = {
  'apps/web.yaml': app('web', {
    container: { image: 'registry.test/app:${TAG:=1}', envFrom: [{ configMapRef: { name: 'settings' } }] },
  }),
  'apps/kustomization.yaml': {
    resources: ['web.yaml'],
    configMapGenerator: [{ name: 'settings', literals: ['a=${MODE:-none}'] }],
  },
  'debug/kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['a.yaml'],
  },
  'debug/a.yaml': secret('debug'),
};
const REPLICAS = { target: { kind: 'Deployment' }, patch: '[{"op": "add", "path": "/spec/replicas", "value": 3}]' };

it.each([
  ['a folder without a kustomization', PLAIN, {}],
  ['a prefix and a suffix', PLAIN, { namePrefix: 'a-', nameSuffix: '-z' }],
  ['common metadata', PLAIN, { commonMetadata: { labels: { team: 'web' }, annotations: { note: 'a' } } }],
  ['a .sourceignore', { ...PLAIN, 'apps/.sourceignore': 'inner/\n' }, {}],
  ['no variables', KUSTOMIZED, {}],
  ['variables and their defaults', KUSTOMIZED, { postBuild: { substitute: { MODE: 'live' } } }],
  [
    'patches, images and components',
    KUSTOMIZED,
    {
      patches: [REPLICAS],
      components: ['../debug'],
      images: [{ name: 'registry.test/app', newName: 'mirror.test/app' }],
      postBuild: { substitute: { TAG: 'two' } },
    },
  ],
])('%s', async (_, files, spec) => {
  const cwd = repository({
    ...files,
    'sync.yaml': fluxKustomization('apps', './apps', { targetNamespace: 'shop', ...spec }),
  });
  const ours = (await read(cwd, ['sync.yaml'])).changes.flatMap(({ objects }) => objects.map(({ raw }) => raw));
  const args = 'build kustomization apps --path apps --kustomization-file sync.yaml --dry-run';
  const { status, stdout, stderr } = await run(extra('bin/flux'), args.split(' '), { cwd });
  expect(status, stderr).toBe(0);
  // flux hides the values of Secrets.
  const comparable = (objects) =>
    objects
      .filter((one) => one && one.kind !== 'Kustomization')
      .map(({ stringData, ...rest }) => ({ ...rest, keys: Object.keys(stringData ?? {}) }))
      .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  expect(comparable(ours)).toEqual(comparable(loadAll(stdout)));
  expect(ours.length).toBeGreaterThan(1);
});

it('reads the names and keys of ksops files, and runs nothing', async () => {
  const encrypted = { ...secret('db', { password: 'ENC[AES256_GCM,data:abc]' }), sops: { version: '3.9.0' } };
  const secretFrom = [{ metadata: { name: 'env' }, envs: ['a.env'], files: ['key=id.enc'] }];
  const result = await read(
    repository({
      'kustomization.yaml': { namespace: 'shop', resources: ['web.yaml'], generators: ['ksops.yaml'] },
      'web.yaml': app('web'),
      'ksops.yaml': {
        apiVersion: 'viaduct.ai/v1',
        kind: 'ksops',
        metadata: { name: 'a' },
        files: ['db.yaml'],
        secretFrom,
      },
      'db.yaml': encrypted,
      'a.env': 'TOKEN=ENC[AES256_GCM,data:abc]\nsops_version=3.9.0\n',
    }),
  );
  const keysOf = (name) => Object.keys(result.find(`Secret shop/${name}`).raw.stringData).sort();
  expect([keysOf('db'), keysOf('env'), result.gaps, result.problems]).toEqual([['password'], ['TOKEN', 'key'], [], []]);
});
