import { describe, expect, it } from 'vitest';
import { FOLLOWED_CUSTOM_KINDS } from '../../../src/cluster/kinds.js';
import { evaluate } from '../../../src/engine/evaluate.js';
import { BUILT_IN_PRODUCERS } from '../../../src/knowledge/producers.js';
import { changeOf, evaluated, verdicts, viewOf } from '../../support/cluster.js';
import { deployment, object } from '../../support/objects.js';
import {
  certificate,
  configMap,
  custom,
  findingOf,
  mounting,
  needing,
  reading,
  reasonsOf,
  secret,
  service,
  verdictsOf,
} from './support.js';

const web = (spec) => deployment('web', spec);
const MISSING = ['certain missing-secret'];
const REFLECTOR = 'reflector.v1.k8s.emberstack.com';

const external = (name, spec) => custom('external-secrets.io/v1', 'ExternalSecret', name, spec);
const data = [{ secretKey: 'password', remoteRef: { key: 'prod-db' } }];
const reflected = (namespaces) => ({
  [`${REFLECTOR}/reflection-allowed`]: 'true',
  [`${REFLECTOR}/reflection-auto-enabled`]: 'true',
  [`${REFLECTOR}/reflection-allowed-namespaces`]: namespaces,
});
const original = (annotations) => secret('db', ['password'], { namespace: 'vault', annotations });
const servingCertificate = { 'service.beta.openshift.io/serving-cert-secret-name': 'db' };
const sops = { stringData: { password: 'ENC[AES256_GCM,data:eA==,type:str]' }, sops: { version: '3.9.0' } };

describe.each([
  ['a Certificate', certificate('db'), 'tls.key'],
  ['an ExternalSecret of that name', external('db', { data }), 'password'],
  ['an ExternalSecret with a target', external('source', { target: { name: 'db' }, data }), 'password'],
  ['an ExternalSecret with a template', external('db', { target: { template: { data: { url: '{{ .a }}' } } } }), 'url'],
  ['a SealedSecret', custom('bitnami.com/v1alpha1', 'SealedSecret', 'db', { encryptedData: { 'a.b': 'AgB' } }), 'a.b'],
  ['a SOPS-encrypted Secret', object('v1', 'Secret', 'db', sops), 'password'],
  ['a serving-cert annotation', service('web', {}, { annotations: servingCertificate }), 'tls.crt'],
  ['a reflector original', original(reflected('blog,sh.*')), 'password'],
  ['a replicator original', original({ 'replicator.v1.mittwald.de/replicate-to': 'shop' }), 'password'],
])('%s', (_, producer, key) => {
  it('supplies the Secret, from the change or the cluster', () => {
    expect(verdictsOf([web(reading('db', key)), producer])).toEqual([]);
    expect(verdictsOf(web(reading('db', key)), producer)).toEqual([]);
  });

  it('supplies no other key, name or namespace', () => {
    expect(verdictsOf([web(reading('db', 'token')), producer])).toEqual(['certain missing-key']);
    expect(verdictsOf([web(needing('cache')), producer])).toEqual(MISSING);
    expect(verdictsOf([deployment('web', needing('db'), {}, { namespace: 'other' }), producer])).toEqual(MISSING);
  });
});

describe('producers whose keys are unknown', () => {
  const tls = [{ secretName: 'db' }];
  const clusterSpec = {
    namespaces: ['shop'],
    externalSecretName: 'db',
    externalSecretSpec: { dataFrom: [{ extract: { key: 'a' } }] },
  };

  it.each([
    external('db', { data, dataFrom: [{ extract: { key: 'prod-db' } }] }),
    custom('external-secrets.io/v1', 'ClusterExternalSecret', 'everywhere', clusterSpec),
    custom('secrets.hashicorp.com/v1beta1', 'VaultStaticSecret', 'source', {
      destination: { name: 'db', create: true },
    }),
    custom('onepassword.com/v1', 'OnePasswordItem', 'db', { itemPath: 'vaults/a/items/b' }),
    custom('networking.k8s.io/v1', 'Ingress', 'web', { tls }, { annotations: { 'cert-manager.io/issuer': 'ca' } }),
    certificate('db', { secretTemplate: { annotations: reflected('shop') } }, { namespace: 'vault' }),
  ])('$kind', (producer) => {
    expect(verdictsOf([web(reading('db', 'anything')), producer])).toEqual([]);
  });

  it.each([
    ['an empty Secret', secret('db', [])],
    ['a mirror', secret('db', ['old'], { annotations: { [`${REFLECTOR}/reflects`]: 'vault/db' } })],
  ])('%s is filled later', (_, filled) => {
    const evaluation = evaluated([web(reading('db')), filled]);
    expect(verdicts(evaluation)).toEqual([]);
    expect(reasonsOf('missing-key', evaluation)).toEqual([expect.stringContaining('filled in later')]);
  });
});

describe('what makes nothing', () => {
  it.each([
    ['an ExternalSecret whose target has another name', external('db', { target: { name: 'other' }, data })],
    ['an ExternalSecret that only merges', external('db', { target: { creationPolicy: 'Merge' }, data })],
    ['a Certificate that is being deleted', certificate('db', {}, { deletionTimestamp: '2026-01-01T00:00:00Z' })],
    ['an Ingress without an issuer', custom('networking.k8s.io/v1', 'Ingress', 'db', { tls: [{ secretName: 'db' }] })],
    ['an original that is not copied by itself', original({ [`${REFLECTOR}/reflection-allowed`]: 'true' })],
  ])('%s', (_, bystander) => {
    expect(verdictsOf(web(needing('db')), bystander)).toEqual(MISSING);
  });

  it('a SecretProviderClass, until a pod mounts it', () => {
    const secretObjects = [{ secretName: 'db', data: [{ key: 'password', objectName: 'a' }] }];
    const providerClass = custom('secrets-store.csi.x-k8s.io/v1', 'SecretProviderClass', 'vault', { secretObjects });
    const csi = { driver: 'secrets-store.csi.k8s.io', volumeAttributes: { secretProviderClass: 'vault' } };
    const secretVerdicts = (...change) => verdictsOf(change, providerClass).filter((text) => /secret|key/.test(text));
    expect(secretVerdicts(web(reading('db')))).toEqual(MISSING);
    expect(secretVerdicts(web({ ...reading('db'), volumes: mounting({ csi }).volumes }))).toEqual(MISSING);
    expect(secretVerdicts(web(reading('db')), deployment('syncer', mounting({ csi })))).toEqual([]);
  });
});

it('a key that its producer is about to add to an existing Secret is not missing', () => {
  expect(verdictsOf([web(reading('db')), external('db', { data })], secret('db', ['user']))).toEqual([]);
});

it.each(['istio-ca-root-cert', 'rook-ceph-mon-endpoints', 'openshift-service-ca.crt', 'spark-drv-3f2a91-conf-map'])(
  'the ConfigMap %s is well known',
  (name) => {
    expect(verdictsOf(web(mounting({ configMap: { name } })))).toEqual([]);
    expect(verdictsOf(web(needing(name)))).toEqual(MISSING);
  },
);

describe('an operator', () => {
  const database = (name, spec = {}, metadata?) => custom('postgresql.cnpg.io/v1', 'Cluster', name, spec, metadata);

  it.each([
    ['starts it with its own', database('db')],
    ['mentions it', database('main', { users: [{ passwordSecret: { name: 'db-app' } }] })],
  ])('may make a Secret if its resource %s name', (_, resource) => {
    expect(findingOf([web(reading('db-app')), resource])).toMatchObject({
      certainty: 'possible',
      doubts: [{ code: 'may-be-created', text: expect.stringContaining(`Cluster shop/${resource.metadata.name}`) }],
    });
  });

  it.each([database('cache'), database('db', {}, { namespace: 'other' })])('does not otherwise: %#', (resource) => {
    expect(verdictsOf([web(reading('db-app')), resource])).toEqual(MISSING);
  });
});

describe('a policy', () => {
  const kind = 'Tenant.example.com';
  const tenant = (namespace) => custom('example.com/v1', 'Tenant', 'acme', { output: 'keys-of-acme' }, { namespace });
  const given = (producer, name, cluster, key?) =>
    verdictsOf(web(reading(name, key)), cluster, { declared: { producers: [{ makes: 'Secret', ...producer }] } });

  it.each([
    [{ name: 'injected-*' }, 'injected-db', []],
    [{ name: 'injected', namespaces: ['sh*'] }, 'injected', []],
    [{ kind, nameField: 'spec.output' }, 'keys-of-acme', tenant('shop')],
    [{ kind, name: 'login-{name}-v1' }, 'login-acme-v1', tenant('shop')],
    [{ kind, name: '*-{name}' }, 'login-acme', tenant('shop')],
    [{ kind, name: 'login-{name}', namespaces: ['*'] }, 'login-acme', tenant('tenants')],
    [{ kind, nameField: 'spec.output', namespaces: ['shop'] }, 'keys-of-acme', tenant('tenants')],
  ])('declares %j', (producer, name, cluster) => {
    expect(given(producer, name, cluster)).toEqual([]);
    expect(given(producer, 'login-other', cluster)).toEqual(MISSING);
    expect(given({ ...producer, namespaces: ['blog'] }, name, [])).toEqual(MISSING);
    expect(given({ ...producer, keys: ['token'] }, name, cluster)).toEqual(['certain missing-key']);
  });

  it('leaves the built-in ones in place', () => {
    expect(given({ name: 'injected' }, 'db', [certificate('db'), configMap('db')], 'tls.crt')).toEqual([]);
  });
});

it('a producer kind that RBAC hides leaves the finding possible', () => {
  const view = viewOf([]);
  view.coverage.hide('Certificate.cert-manager.io', 'RBAC hides it');
  expect(verdicts(evaluate(changeOf(web(needing('db'))), view))).toEqual(['possible missing-secret']);
});

it('a live view follows the kind of every built-in producer', () => {
  expect([...FOLLOWED_CUSTOM_KINDS.keys()]).toEqual(
    expect.arrayContaining(BUILT_IN_PRODUCERS.flatMap(({ kind }) => kind ?? [])),
  );
});
