import { describe, expect, it } from 'vitest';
import { toFact } from '../../../src/cluster/facts/fact.js';
import { container, deployment, job, object } from '../../support/objects.js';
import {
  account,
  binding,
  clusterRole,
  findingOf,
  mounting,
  needing,
  permitted,
  reading,
  secret,
  secretEnv,
  verdictsOf,
} from './support.js';

const MISSING = ['certain missing-secret'];
const web = deployment('web', needing('web-tls'));
const naming = { container: { args: ['create', '--secret-name=web-tls'] } };
const generator = (spec = {}, fields?, metadata?) =>
  job('gen', { serviceAccountName: 'gen', ...spec }, fields, metadata);
const settings = object('v1', 'ConfigMap', 'gen', { data: { 'config.yaml': 'tls:\n  secretName: web-tls\n' } });

describe('a workload that may create a Secret, can start, and names it', () => {
  it.each([
    ['in its arguments', [generator(naming), permitted('gen')]],
    ['in a script', [generator({ container: { command: ['sh', '-c', 'mk "shop/web-tls"'] } }), permitted('gen')]],
    ['in its environment', [generator({ container: { env: [{ name: 'OUT', value: 'web-tls' }] } }), permitted('gen')]],
    ['in mounted configuration', [generator(mounting({ configMap: { name: 'gen' } })), settings, permitted('gen')]],
    ['in resourceNames', [generator(), permitted('gen', { verbs: ['*'], resourceNames: ['web-tls'] })]],
  ])('%s counts as its creator', (_, creator) => {
    expect(verdictsOf([web, creator])).toEqual([]);
    expect(verdictsOf(web, creator)).toEqual([]);
  });

  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { part: 'of' } }] };
  const group = { kind: 'Group', name: 'system:serviceaccounts:shop' };

  it.each([
    ['a ClusterRole', permitted('gen', {}, { role: 'ClusterRole' })],
    ['cluster-admin', [binding('gen', 'ClusterRole', 'cluster-admin')]],
    ['a group', [binding('all', 'ClusterRole', 'edit', 'shop', group)]],
    [
      'a RoleBinding to a ClusterRole',
      [{ ...binding('gen', 'ClusterRole', 'all'), kind: 'RoleBinding' }, clusterRole('all', { rules })],
    ],
    [
      'an aggregated role',
      [
        binding('gen', 'ClusterRole', 'whole'),
        clusterRole('whole', { aggregationRule }),
        clusterRole('part', { rules }, { labels: { part: 'of' } }),
      ],
    ],
  ])('may be permitted by %s', (_, rbac) => {
    expect(verdictsOf(web, [generator(naming), account('gen'), rbac])).toEqual([]);
  });

  it('may be in another namespace', () => {
    const there = { namespace: 'operators' };
    expect(verdictsOf(web, [generator(naming, {}, there), permitted('gen', {}, there)])).toEqual([]);
  });

  it('may be an init container, for the environment of the next but not for a volume', () => {
    const pod = { serviceAccountName: 'gen', initContainers: [container({ name: 'init', ...naming.container })] };
    expect(verdictsOf([deployment('web', { ...pod, ...reading('web-tls') }), permitted('gen')])).toEqual([]);
    expect(verdictsOf([deployment('web', { ...pod, ...needing('web-tls') }), permitted('gen')])).toEqual(MISSING);
  });

  it('may need what another creator makes', () => {
    const second = generator({ container: { ...naming.container, env: secretEnv('root-ca') } });
    const first = job('ca', { serviceAccountName: 'gen', container: { args: ['root-ca'] } });
    expect(verdictsOf([web, second, first, permitted('gen')])).toEqual([]);
  });
});

describe('a workload does not count as a creator if it', () => {
  const complete = { status: { conditions: [{ type: 'Complete', status: 'True' }] } };

  it.each([
    ['may only read Secrets', [generator(naming), permitted('gen', { verbs: ['get'] })]],
    ['may create only ConfigMaps', [generator(naming), permitted('gen', { resources: ['configmaps'] })]],
    ['runs as another account', [generator({ ...naming, serviceAccountName: 'default' }), permitted('gen')]],
    [
      'lacks a Secret itself',
      [generator({ container: { ...naming.container, env: secretEnv('gone') } }), permitted('gen')],
    ],
    ['has finished', [{ ...generator(naming), ...complete }, permitted('gen')]],
    ['is suspended', [generator(naming, { suspend: true }), permitted('gen')]],
    ['is a test hook', [generator(naming, {}, { annotations: { 'helm.sh/hook': 'test' } }), permitted('gen')]],
    [
      'only has permission, from another namespace',
      [generator({}, {}, { namespace: 'ops' }), permitted('gen', {}, { namespace: 'ops', role: 'ClusterRole' })],
    ],
  ])('%s', (_, cluster) => {
    expect(verdictsOf(web, cluster)).toEqual(MISSING);
  });

  it('needs a Secret from a creator that needs its Secret in turn', () => {
    const maker = (name, needed) =>
      job(name, { serviceAccountName: 'gen', container: { args: [`${name}-key`], env: secretEnv(`${needed}-key`) } });
    expect(verdictsOf([maker('left', 'right'), maker('right', 'left'), permitted('gen')])).toEqual([
      ...MISSING,
      ...MISSING,
    ]);
  });
});

describe('a creator in the same namespace that does not name it', () => {
  const unnamed = [generator(), permitted('gen', { resources: ['secrets', 'configmaps'] })];

  it('makes a missing Secret possible', () => {
    expect(findingOf(web, unnamed)).toMatchObject({
      certainty: 'possible',
      doubts: [{ code: 'may-be-created', text: expect.stringContaining('Job shop/gen') }],
    });
  });

  it('does not when a similar name exists', () => {
    expect(verdictsOf(web, [unnamed, secret('web-tsl')])).toEqual(MISSING);
  });

  it('does nothing for a ConfigMap', () => {
    const user = deployment('web', mounting({ configMap: { name: 'ui' } }));
    expect(verdictsOf(user, unnamed)).toEqual(['certain missing-config-map']);
  });
});

it('a workload that may update a Secret and names it may add a key', () => {
  const cluster = [secret('web-tls', ['ca.crt']), generator(naming), permitted('gen', { verbs: ['patch'] })];
  expect(verdictsOf(deployment('web', reading('web-tls', 'tls.crt')), cluster)).toEqual(['possible missing-key']);
});

it('the stored facts about creators contain no values', () => {
  const value = 'correct-horse-battery';
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': value };
  const container = { command: ['sh', '-c', `login ${value}`], env: [{ name: 'PHRASE', value }] };
  const objects = [
    object('v1', 'Secret', 'a', { stringData: { key: value } }, { annotations }),
    object('v1', 'ConfigMap', 'a', { data: { key: value } }),
    object('example.com/v1', 'Login', 'a', { spec: { phrase: value } }),
    generator({ container, initContainers: [{ name: 'init', ...container }] }),
  ];
  expect(JSON.stringify(objects.map((raw) => toFact(raw)))).not.toContain(value);
});
