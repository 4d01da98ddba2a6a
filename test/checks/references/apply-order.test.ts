import { describe, expect, it } from 'vitest';
import { evaluated, verdicts } from '../../support/cluster.js';
import { container, deployment, job } from '../../support/objects.js';
import {
  account,
  certificate,
  custom,
  findingOf,
  needing,
  reading,
  reasonsOf,
  secret,
  service,
  verdictsOf,
} from './support.js';

const helm = (hook, weight?, deletePolicy?) => ({
  annotations: {
    'helm.sh/hook': hook,
    ...(weight !== undefined && { 'helm.sh/hook-weight': `${weight}` }),
    ...(deletePolicy && { 'helm.sh/hook-delete-policy': deletePolicy }),
  },
});
const argo = (settings) => ({
  annotations: Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [`argocd.argoproj.io/${key}`, `${value}`]),
  ),
});
const MARKS = {
  helm: { 'meta.helm.sh/release-name': 'shop' },
  argo: { 'argocd.argoproj.io/tracking-id': 'shop:' },
  unknown: {},
};
const deployedBy = (tool, ...objects) =>
  objects.map((one) => ({
    ...one,
    metadata: { ...one.metadata, annotations: { ...one.metadata.annotations, ...MARKS[tool] } },
  }));
const both = (...parts) => ({ annotations: Object.assign({}, ...parts.map(({ annotations }) => annotations)) });
const wave = (number) => argo({ 'sync-wave': number });

const migrate = (metadata, spec = reading('db')) => job('migrate', spec, {}, metadata);
const web = (metadata = {}) => deployment('web', reading('db'), {}, metadata);
const db = (metadata = {}) => secret('db', ['password'], metadata);

const CERTAIN = ['certain wrong-apply-order'];
const POSSIBLE = ['possible wrong-apply-order'];

describe('the order of a first install', () => {
  it.each([
    ['a pre-install hook needs an ordinary object', migrate(helm('pre-install')), db(), CERTAIN],
    ['a hook needs a hook with a higher weight', migrate(helm('pre-install', 0)), db(helm('pre-install', 5)), CERTAIN],
    ['a hook needs a hook with a lower weight', migrate(helm('pre-install')), db(helm('pre-install', -5)), []],
    ['a hook needs one of equal weight and an earlier name', migrate(helm('pre-install')), db(helm('pre-install')), []],
    ['a post-install hook needs an ordinary object', migrate(helm('post-install')), db(), []],
    ['a pre-upgrade hook needs an ordinary object', migrate(helm('pre-upgrade')), db(), []],
    ['the app needs a pre-install hook', web(), db(helm('pre-install', 0, 'before-hook-creation')), []],
    [
      'the app needs a hook that is deleted',
      web(),
      db(helm('pre-install', 0, 'before-hook-creation, hook-succeeded')),
      CERTAIN,
    ],
    [
      'a hook needs a hook that is deleted after both',
      migrate(helm('pre-install')),
      db(helm('pre-install', -1, 'hook-succeeded')),
      [],
    ],
    [
      'a post-install hook needs a hook that is deleted',
      migrate(helm('post-install')),
      db(helm('pre-install', 0, 'hook-succeeded')),
      CERTAIN,
    ],
    ['the app needs a post-install hook', web(), db(helm('post-install')), POSSIBLE],
    ['the app needs a test hook', web(), db(helm('test')), CERTAIN],
    ['an earlier wave needs a later', web(wave(-1)), db(), CERTAIN],
    ['a later wave needs an earlier', web(wave(2)), db(wave(1)), []],
    ['one wave has both', web(wave(1)), db(wave(1)), []],
    ['a PreSync hook needs an early wave', migrate(argo({ hook: 'PreSync' })), db(wave(-10)), CERTAIN],
    ['a Sync hook needs an earlier wave', migrate(argo({ hook: 'Sync', 'sync-wave': 1 })), db(), []],
    [
      'the app needs an Argo CD hook that is deleted',
      web(),
      db(argo({ hook: 'PreSync', 'hook-delete-policy': 'HookSucceeded' })),
      POSSIBLE,
    ],
  ])('%s', (_, workload, needed, expected) => {
    const change = deployedBy(
      JSON.stringify([workload, needed]).includes('argocd') ? 'argo' : 'helm',
      workload,
      needed,
    );
    expect(verdictsOf(change)).toEqual(expected);
    expect(verdictsOf(change.toReversed())).toEqual(expected);
  });

  // Each row gives the answer under Helm, under Argo CD, and if the tool is unknown.
  it.each([
    ['sync waves', web(wave(-1)), db(), [], CERTAIN, POSSIBLE],
    ['a PreSync hook', migrate(argo({ hook: 'PreSync' })), db(), [], CERTAIN, POSSIBLE],
    ['a pre-install hook', migrate(helm('pre-install')), db(), CERTAIN, CERTAIN, CERTAIN],
    ['a pre-upgrade hook', migrate(helm('pre-upgrade')), db(), [], CERTAIN, []],
    ['an object for upgrades only', web(), db(helm('pre-upgrade')), CERTAIN, [], POSSIBLE],
    [
      'a wave before the weight',
      migrate(helm('pre-install', -5)),
      db(both(helm('pre-install'), wave(-9))),
      CERTAIN,
      [],
      POSSIBLE,
    ],
    [
      'a wave after the weight',
      migrate(helm('pre-install')),
      db(both(helm('pre-install', -5), wave(1))),
      [],
      CERTAIN,
      POSSIBLE,
    ],
    [
      'a weight without a wave',
      migrate(helm('pre-install', -5)),
      db(both(helm('pre-install', -9), argo({ hook: 'PreSync' }))),
      [],
      [],
      [],
    ],
    [
      'a deleted hook',
      migrate(helm('post-install')),
      db(helm('pre-install', 0, 'hook-succeeded')),
      CERTAIN,
      [],
      POSSIBLE,
    ],
    ['a hook in capitals', web(), db(helm('Pre-Install')), [], CERTAIN, []],
    ['a misspelled hook', web(), db(helm('pre-install,pre-upgade')), CERTAIN, [], POSSIBLE],
  ])('depends on the tool for %s', (_, workload, needed, ...expected) => {
    expect(Object.keys(MARKS).map((tool) => verdictsOf(deployedBy(tool, workload, needed)))).toEqual(expected);
  });

  it.each([
    [{ image: 'registry.example/k8s-wait-for:v2', args: ['job-wr', 'migrate'] }, CERTAIN],
    [{ command: ['kubectl', 'wait', '--for=condition=complete', 'job/migrate', '-n', 'shop'] }, CERTAIN],
    [{ command: ['sh', '-c', 'until kubectl wait --for condition=complete job migrate; do sleep 1; done'] }, CERTAIN],
    [{ command: ['sh', '-c', 'kubectl wait --for=condition=complete job/migrate || true'] }, []],
    [{ command: ['kubectl', 'wait', '--for=delete', 'job/migrate'] }, []],
    [{ command: ['kubectl', 'wait', '--for=condition=complete', 'job/migrate', '-n', 'other'] }, []],
    [{ args: ['job', 'migrate'] }, []],
  ])('holds for a Job that an init container waits for: %j', (fields, expected) => {
    const waiting = deployment('web', { initContainers: [container({ name: 'wait', ...fields })] });
    expect(verdictsOf(deployedBy('argo', waiting, migrate(helm('post-install'), {})))).toEqual(expected);
    expect(verdictsOf(deployedBy('argo', waiting, migrate({}, {})))).toEqual([]);
  });

  it('goes by name among hooks of one weight', () => {
    const change = [migrate(helm('pre-install'), reading('tls')), secret('tls', ['password'], helm('pre-install'))];
    expect(verdictsOf(change)).toEqual(POSSIBLE);
  });

  const wait = {
    initContainers: [container({ name: 'wait', command: ['sh', '-c', 'until nslookup db; do :; done'] })],
  };

  it.each([
    ['ServiceAccount shop/runner', { serviceAccountName: 'runner' }, account('runner')],
    ['Secret shop/tls, created by Certificate shop/web', needing('tls'), certificate('tls')],
    ['Service shop/db', wait, service('db')],
  ])('holds for %s', (words, spec, needed) => {
    expect(findingOf([migrate(helm('pre-install'), spec), needed])).toMatchObject({
      check: 'wrong-apply-order',
      message: expect.stringContaining(words),
    });
  });
});

describe('what exists already', () => {
  it('is there in time', () => {
    expect(verdictsOf([web(wave(-1)), db()], db())).toEqual([]);
    expect(verdictsOf([migrate(helm('pre-install')), deployment('other')], db())).toEqual([]);
  });

  it('is still removed by its delete policy', () => {
    const hook = db(helm('pre-install,pre-upgrade', 0, 'hook-succeeded'));
    expect(verdictsOf(deployedBy('helm', web(), hook), [web(), hook])).toEqual(CERTAIN);
  });

  it('makes it an upgrade, which runs different hooks', () => {
    const app = deployment('app');
    expect(verdictsOf([migrate(helm('pre-upgrade')), db(), app], app)).toEqual(CERTAIN);
    expect(verdictsOf([migrate(helm('pre-install')), db(), app], app)).toEqual([]);
  });

  it('is unknown without a cluster, but for a Helm install', () => {
    expect(verdictsOf([web(wave(-1)), db()], [], { complete: false })).toEqual(POSSIBLE);
    expect(verdictsOf([migrate(helm('pre-install')), db()], [], { complete: false })).toEqual(CERTAIN);
  });
});

it('a Flux Kustomization knows no hooks', () => {
  const labels = { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' };
  expect(verdictsOf([migrate({ ...helm('pre-install'), labels }), db({ labels })])).toEqual([]);
  expect(verdictsOf(migrate({ ...helm('test'), labels }))).toEqual(['certain missing-secret']);
});

it('two releases have no order', () => {
  const of = (release) => ({ labels: { 'app.kubernetes.io/instance': release } });
  expect(verdictsOf([migrate({ ...helm('pre-install'), ...of('app') }), db(of('database'))])).toEqual([]);
});

it.each([helm('test'), helm('pre-delete'), helm('post-rollback'), argo({ hook: 'PostDelete' })])(
  'the hook %j does not run at install',
  (metadata) => {
    expect(verdictsOf([migrate(metadata), db()])).toEqual([]);
    const evaluation = evaluated(migrate(metadata));
    expect(verdicts(evaluation)).toEqual([]);
    expect(reasonsOf('missing-secret', evaluation)).toEqual([expect.stringContaining('does not run at install')]);
  },
);

it('a test hook that the API server is admitting does run', () => {
  expect(verdictsOf(migrate({ ...helm('test'), uid: '1' }))).toEqual(['certain missing-secret']);
});

describe("Flux's dependsOn", () => {
  const from = (name, group = 'kustomize') => ({
    labels: { [`${group}.toolkit.fluxcd.io/name`]: name, [`${group}.toolkit.fluxcd.io/namespace`]: 'shop' },
  });
  const kustomization = (name, spec = {}) => custom('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, spec);
  const dependingOn = (name) => ({ dependsOn: [{ name }] });
  const release = (spec = {}) => custom('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'web', spec, from('app'));
  const config = [
    kustomization('config', dependingOn('middle')),
    kustomization('middle', dependingOn('app')),
    db(from('config')),
  ];

  it.each([
    [{ wait: true }, CERTAIN],
    [{ healthChecks: [{ kind: 'Deployment', name: 'web', namespace: 'shop' }] }, CERTAIN],
    [{ healthChecks: [{ kind: 'Deployment', name: 'api', namespace: 'shop' }] }, []],
    [{}, []],
  ])('holds a Secret back if the dependency has %j', (spec, expected) => {
    const change = [kustomization('app', spec), web(from('app')), config];
    expect(verdictsOf(change)).toEqual(expected);
    expect(verdictsOf(change, db())).toEqual([]);
  });

  it('waits through a HelmRelease, unless that does not wait', () => {
    const change = (spec?) => [kustomization('app', { wait: true }), release(spec), web(from('web', 'helm')), config];
    expect(verdictsOf(change())).toEqual(CERTAIN);
    expect(verdictsOf(change({ install: { disableWait: true }, upgrade: { disableWait: true } }))).toEqual([]);
  });

  it('is reported once if it makes a cycle', () => {
    expect(findingOf([kustomization('app', dependingOn('config')), config])).toMatchObject({
      certainty: 'certain',
      object: { name: 'app' },
      message: expect.stringMatching(/config, which depends on .*middle, which depends on .*app,/),
    });
  });
});
