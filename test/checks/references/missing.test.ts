import { describe, expect, it } from 'vitest';
import { evaluate } from '../../../src/engine/evaluate.js';
import { changeOf, evaluated, verdicts, viewOf } from '../../support/cluster.js';
import { container, daemonSet, deployment, job, object, pod, replicaSet, statefulSet } from '../../support/objects.js';
import {
  account,
  certificate,
  configMap,
  findingOf,
  mounting,
  needing,
  reading,
  reasonsOf,
  secret,
  secretEnv,
  verdictsOf,
} from './support.js';

const web = (spec) => deployment('web', spec);
const env = (valueFrom) => ({ container: { env: [{ name: 'VALUE', valueFrom }] } });
const projected = (source) => mounting({ projected: { sources: [{ downwardAPI: {} }, source] } });
const items = [{ key: 'wanted', path: 'file' }];

// For each way of referring: the check, the pod spec given further fields, and the field that holds the name.
const USES = [
  [
    'Secret',
    (more) => env({ secretKeyRef: { name: 'db', key: 'wanted', ...more } }),
    'containers[0].env[0].valueFrom.secretKeyRef.name',
  ],
  ['Secret', (more) => mounting({ secret: { secretName: 'db', items, ...more } }), 'volumes[0].secret.secretName'],
  [
    'Secret',
    (more) => projected({ secret: { name: 'db', items, ...more } }),
    'volumes[0].projected.sources[1].secret.name',
  ],
  [
    'Secret',
    (more) => ({ container: { envFrom: [{ secretRef: { name: 'db', ...more } }] } }),
    'containers[0].envFrom[0].secretRef.name',
  ],
  [
    'ConfigMap',
    (more) => env({ configMapKeyRef: { name: 'db', key: 'wanted', ...more } }),
    'containers[0].env[0].valueFrom.configMapKeyRef.name',
  ],
  ['ConfigMap', (more) => mounting({ configMap: { name: 'db', items, ...more } }), 'volumes[0].configMap.name'],
  [
    'ConfigMap',
    (more) => projected({ configMap: { name: 'db', items, ...more } }),
    'volumes[0].projected.sources[1].configMap.name',
  ],
  [
    'ConfigMap',
    (more) => ({ container: { envFrom: [{ configMapRef: { name: 'db', ...more } }] } }),
    'containers[0].envFrom[0].configMapRef.name',
  ],
].map(([kind, spec, field]) => ({ kind, spec, field }));

describe.each(USES)('a $kind in $field', ({ kind, spec, field }) => {
  const [make, other] = kind === 'Secret' ? [secret, configMap] : [configMap, secret];

  it('is missing unless one of that kind is in the cluster or the change', () => {
    expect(findingOf(web(spec()), other('db', ['wanted']))).toMatchObject({
      check: kind === 'Secret' ? 'missing-secret' : 'missing-config-map',
      certainty: 'certain',
      curable: true,
      field: `spec.template.spec.${field}`,
      message: expect.stringContaining(`${kind} shop/db`),
    });
    expect(verdictsOf(web(spec()), make('db', ['wanted']))).toEqual([]);
    expect(verdictsOf([web(spec()), make('db', ['wanted'])])).toEqual([]);
  });

  it('needs the keys that it names', () => {
    expect(verdictsOf(web(spec()), make('db'))).toEqual(field.includes('envFrom') ? [] : ['certain missing-key']);
  });

  it('may be optional', () => {
    expect(verdictsOf(web(spec({ optional: true })))).toEqual([]);
    expect(verdictsOf(web(spec({ optional: true })), make('db'))).toEqual([]);
  });
});

describe('a missing object', () => {
  const cronJob = (name, spec) =>
    object('batch/v1', 'CronJob', name, { spec: { schedule: '@daily', jobTemplate: { spec: job(name, spec).spec } } });

  it.each([pod, statefulSet, daemonSet, replicaSet, job, cronJob])('is found in every kind of workload: %#', (make) => {
    expect(verdictsOf(make('web', reading('db')))).toEqual(['certain missing-secret']);
  });

  it.each([
    ['initContainers', {}],
    ['initContainers', { restartPolicy: 'Always' }],
    ['ephemeralContainers', {}],
  ])('is found in %s %j', (list, fields) => {
    const spec = { [list]: [container({ name: 'other', env: secretEnv('db'), ...fields })] };
    expect(findingOf(pod('web', spec)).field).toBe(`spec.${list}[0].env[0].valueFrom.secretKeyRef.name`);
  });

  it('is one finding however often it is used', () => {
    const spec = { ...needing('db'), initContainers: [container({ name: 'init', env: secretEnv('db') })] };
    expect(verdictsOf(web(spec))).toEqual(['certain missing-secret']);
  });

  it.each([
    ['in a volume that nothing mounts', web({ volumes: needing('db').volumes })],
    ['the root CA', web(mounting({ configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca' }] } }))],
    ['a pull Secret', web({ imagePullSecrets: [{ name: 'db' }] })],
    ['wanted by no pod', deployment('web', reading('db'), { replicas: 0 })],
  ])('is fine when it is %s', (_, workload) => {
    expect(verdictsOf(workload)).toEqual([]);
  });

  it.each([
    ['db-credential', 'db-credentials'],
    ['bd-credentials', 'db-credentials'],
    ['settings', 'settings-7k2m9bt4fc'],
  ])('%s brings up %s, even among many names', (written, meant) => {
    const crowd = Array.from({ length: 200 }, (_, n) => secret(`${'abcdstz'[n % 7]}-crowd-${n}-${'aels'[n % 4]}`));
    expect(findingOf(web(reading(written)), [crowd, secret(meant)]).fix).toContain(`refer to ${meant},`);
  });

  it('names the namespace that has it, only where that may be revealed', () => {
    const cluster = secret('db', ['password'], { namespace: 'payments' });
    expect(findingOf(web(reading('db')), cluster).message).toContain('namespace payments');
    const hidden = findingOf(web(reading('db')), cluster, { reveal: { holders: true, secretsAndConfigMaps: false } });
    expect(JSON.stringify(hidden)).not.toContain('payments');
  });

  it('says that token Secrets are no longer made', () => {
    expect(findingOf(web(needing('default-token-x7k2p'))).fix).toContain('serviceAccountToken');
  });

  it('is certain without a cluster when the change deletes it', () => {
    const finding = findingOf(web(reading('db')), [], { complete: false, deleted: secret('db') });
    expect(finding).toMatchObject({ certainty: 'certain', message: expect.stringContaining('this change deletes') });
  });
});

describe('what cannot be seen is not checked', () => {
  it.each([
    ['a hidden kind', (view) => view.coverage.hide('Secret', 'RBAC hides it'), 'RBAC hides it'],
    ['a stale kind', (view) => view.coverage.markStale('Secret', 'the watch broke'), 'the watch broke'],
    ['a chart that was not rendered', (view) => view.addUnreadInput({ reason: 'a HelmRelease' }), 'a HelmRelease'],
  ])('%s', (_, blind, reason) => {
    const view = viewOf([]);
    blind(view);
    const evaluation = evaluate(changeOf([web(reading('db-credential')), secret('unrelated')]), view);
    expect(verdicts(evaluation)).toEqual([]);
    expect(reasonsOf('missing-secret', evaluation)).toEqual([expect.stringContaining(reason)]);
  });

  it.each([
    ['missing-secret', reading('${DB}')],
    ['missing-key', reading('db', '${KEY}')],
  ])('an unresolved variable, by %s', (check, spec) => {
    const evaluation = evaluated(web(spec), secret('db'));
    expect(verdicts(evaluation)).toEqual([]);
    expect(reasonsOf(check, evaluation)).toEqual([expect.stringContaining('unresolved variable')]);
  });
});

describe('without a cluster', () => {
  const alone = (...change) => evaluated(change, [], { complete: false });

  it('an absent reference is not checked', () => {
    const evaluation = alone(web(reading('db')), secret('unrelated'));
    expect(verdicts(evaluation)).toEqual([]);
    expect(reasonsOf('missing-secret', evaluation)).toEqual([expect.stringContaining('no cluster view')]);
  });

  it.each([
    ['missing-secret', reading('db-credential'), secret('db-credentials'), 'db-credentials is'],
    ['missing-secret', needing('web-tsl'), certificate('web-tls'), 'web-tls is'],
    ['missing-secret', reading('db'), secret('db', ['password'], { namespace: 'default' }), 'namespace default'],
    ['missing-config-map', mounting({ configMap: { name: 'ui' } }), configMap('ui-7k2m9bt4fc'), 'ui-7k2m9bt4fc is'],
    ['missing-service-account', { serviceAccountName: 'web-runer' }, account('web-runner'), 'web-runner is'],
  ])('a near miss in the change is a possible %s: %#', (check, spec, nearMiss, words) => {
    const { findings } = alone(web(spec), nearMiss);
    expect(findings).toMatchObject([{ check, certainty: 'possible', message: expect.stringContaining(words) }]);
  });

  it.each([
    ['db-credential', 'db-credentials', true],
    ['settings', 'settings-7k2m9bt4fc', true],
    ['api', 'app', false],
    ['mongo', 'minio', false],
    ['shard-key-1', 'shard-key-2', false],
  ])('%s is a near miss for %s, which another workload uses: %s', (written, other, isNear) => {
    const change = [web(reading(written)), secret(other)];
    expect(verdicts(alone(change, deployment('other', reading(other))))).toEqual(
      isNear ? ['possible missing-secret'] : [],
    );
    expect(verdicts(alone(change))).toEqual(['possible missing-secret']);
  });

  it('the same name in another namespace is no near miss when it is used there', () => {
    const there = { namespace: 'payments' };
    const others = [secret('db', ['password'], there), deployment('pay', reading('db'), {}, there)];
    expect(verdicts(alone(web(reading('db')), others))).toEqual([]);
  });

  it('a missing key of an object in the change is certain', () => {
    expect(verdicts(alone(web(reading('db', 'pass')), secret('db')))).toEqual(['certain missing-key']);
  });
});

describe('a missing key', () => {
  it('comes with the keys that there are, and the likeliest', () => {
    expect(findingOf(web(reading('db', 'pasword')), secret('db', ['user', 'password']))).toMatchObject({
      field: 'spec.template.spec.containers[0].env[0].valueFrom.secretKeyRef.key',
      message: expect.stringContaining('only password and user'),
      fix: expect.stringContaining('use password'),
    });
  });

  it('is not one in stringData, or one with an empty value', () => {
    expect(verdictsOf([web(reading('db')), object('v1', 'Secret', 'db', { stringData: { password: '' } })])).toEqual(
      [],
    );
  });

  it('is one in binaryData for the environment, but not for a volume', () => {
    const binary = object('v1', 'ConfigMap', 'db', { binaryData: { wanted: 'eA==' } });
    expect(findingOf(web(env({ configMapKeyRef: { name: 'db', key: 'wanted' } })), binary).message).toContain(
      'binaryData',
    );
    expect(verdictsOf(web(mounting({ configMap: { name: 'db', items } })), binary)).toEqual([]);
  });

  it("is evaluated against the change's version of the object", () => {
    expect(verdictsOf([web(reading('db')), secret('db')], secret('db', ['old']))).toEqual([]);
    expect(verdictsOf([web(reading('db')), secret('db', ['new'])], secret('db'))).toEqual(['possible missing-key']);
  });
});

describe('a ServiceAccount', () => {
  it.each(['serviceAccountName', 'serviceAccount'])('in %s must exist', (field) => {
    const workload = web({ [field]: 'runner' });
    expect(findingOf(workload)).toMatchObject({
      check: 'missing-service-account',
      certainty: 'certain',
      curable: true,
    });
    expect(verdictsOf(workload, account('runner'))).toEqual([]);
    expect(verdictsOf([workload, account('runner')])).toEqual([]);
  });

  it('named default is in every namespace', () => {
    expect(verdictsOf(web({ serviceAccountName: 'default' }))).toEqual([]);
  });

  it('of an admitted Pod was found by the API server', () => {
    expect(verdictsOf(pod('web', { serviceAccountName: 'runner' }, { uid: '1' }))).toEqual([]);
  });
});
