import { describe, expect, it } from 'vitest';
import { evaluate } from '../../../src/engine/evaluate.js';
import { changeOf, verdicts, viewOf } from '../../support/cluster.js';
import { deployment, job, object, ownedBy, replicaSet, runningPod } from '../../support/objects.js';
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
  verdictsOf,
} from './support.js';

const web = (spec, fields?, metadata?) => deployment('web', spec, fields, metadata);
const deleting = (doomed, cluster) => verdictsOf([], [doomed, cluster], { deleted: doomed });
const WARNED = ['possible deleting-in-use'];
const GOING = { deletionTimestamp: '2026-01-01T00:00:00Z' };

describe('deleting', () => {
  it.each([
    [secret('db'), reading('db')],
    [configMap('ui'), mounting({ configMap: { name: 'ui' } })],
    [account('runner'), { serviceAccountName: 'runner' }],
  ])('a $kind names the workloads that need it, and not their pods', (doomed, spec) => {
    const owner = web(spec, {}, { uid: 'web' });
    const set = replicaSet('web-1', spec, {}, { uid: 'set', ...ownedBy(owner) });
    const cluster = [doomed, owner, set, runningPod('web-1-a', 'a', spec, ownedBy(set)), runningPod('bare', 'a', spec)];
    expect(findingOf([], [cluster, deployment('other')], { deleted: doomed })).toMatchObject({
      check: 'deleting-in-use',
      object: { kind: doomed.kind, name: doomed.metadata.name },
      message: expect.stringMatching(/needed by Deployment shop\/web and Pod shop\/bare$/),
    });
  });

  it("counts the pods of an operator's own kind", () => {
    const owner = object('example.com/v1', 'Queue', 'queue', {}, { uid: 'queue' });
    expect(deleting(secret('db'), runningPod('queue-0', 'a', reading('db'), ownedBy(owner)))).toEqual(WARNED);
  });

  it.each([
    ['it is optional', web(mounting({ secret: { secretName: 'db', optional: true } }))],
    ['the workload is in another namespace', web(needing('db'), {}, { namespace: 'blog' })],
    ['the workload is scaled to zero', web(needing('db'), { replicas: 0 })],
    ['the workload is being deleted', web(needing('db'), {}, GOING)],
    [
      'the Job has finished',
      { ...job('once', needing('db')), status: { conditions: [{ type: 'Complete', status: 'True' }] } },
    ],
    ['the namespace is being deleted', [web(needing('db')), object('v1', 'Namespace', 'shop', {}, GOING)]],
    ['a producer will make it again', [web(needing('db')), certificate('db')]],
  ])('is silent when %s', (_, cluster) => {
    expect(deleting(secret('db'), cluster)).toEqual([]);
  });

  it('is silent for what Kubernetes makes again', () => {
    expect(deleting(account('default'), web({}))).toEqual([]);
    expect(deleting(configMap('kube-root-ca.crt'), web(mounting({ configMap: { name: 'kube-root-ca.crt' } })))).toEqual(
      [],
    );
  });

  it('is silent when the change deletes the workload too, or changes its reference', () => {
    const cluster = [secret('db'), web(needing('db'))];
    expect(verdictsOf([], cluster, { deleted: cluster })).toEqual([]);
    expect(verdictsOf([secret('next'), web(needing('next'))], cluster, { deleted: secret('db') })).toEqual([]);
  });

  it('is not checked on a stale view', () => {
    const view = viewOf([secret('db'), web(needing('db'))]);
    view.coverage.markStale('Deployment', 'the watch broke');
    const evaluation = evaluate(changeOf([], secret('db')), view);
    expect(verdicts(evaluation)).toEqual([]);
    expect(reasonsOf('deleting-in-use', evaluation)).toEqual([expect.stringContaining('the watch broke')]);
  });
});

describe('removing a key', () => {
  const cluster = [
    secret('db', ['user', 'password']),
    web(reading('db', 'password')),
    deployment('all', needing('db')),
  ];

  it('names only the workloads that name the key', () => {
    expect(findingOf(secret('db', ['user']), cluster)).toMatchObject({
      field: 'data.password',
      message: 'key password of Secret shop/db is being removed, but is still needed by Deployment shop/web',
    });
  });

  it('is silent for another key, and for a manifest that leaves the keys to others', () => {
    expect(verdictsOf(secret('db', ['password']), cluster)).toEqual([]);
    expect(verdictsOf(secret('db', []), cluster)).toEqual([]);
  });

  it('includes emptying a stored Secret', () => {
    expect(verdictsOf(secret('db', [], { uid: '1' }), cluster)).toEqual(WARNED);
  });

  it('includes moving it to binaryData, for the environment only', () => {
    const moved = object('v1', 'ConfigMap', 'ui', { binaryData: { theme: 'eA==' } });
    const env = [{ name: 'THEME', valueFrom: { configMapKeyRef: { name: 'ui', key: 'theme' } } }];
    const volume = mounting({ configMap: { name: 'ui', items: [{ key: 'theme', path: 'theme' }] } });
    expect(verdictsOf(moved, [configMap('ui'), web({ container: { env } })])).toEqual(WARNED);
    expect(verdictsOf(moved, [configMap('ui'), web(volume)])).toEqual([]);
  });
});
