import { describe, expect, it } from 'vitest';
import { evaluate } from '../../../src/engine/evaluate.js';
import { changeOf, evaluated, verdicts, viewOf } from '../../support/cluster.js';
import { deployment, node, object } from '../../support/objects.js';
import { account, certificate, custom, findingOf, mounting, needing, reading, secret, verdictsOf } from './support.js';

const web = (spec) => deployment('web', spec);
const shop = (labels = {}) => object('v1', 'Namespace', 'shop', {}, { labels });
const external = (spec) => custom('external-secrets.io/v1', 'ExternalSecret', 'db', spec);
const data = [{ secretKey: 'password', remoteRef: { key: 'prod-db' } }];
const [MISSING, DOUBTED, NO_KEY] = [['certain missing-secret'], ['possible missing-secret'], ['certain missing-key']];
const ENCRYPTED = 'ENC[AES256_GCM,data:AAAA,type:str]';

describe('keys', () => {
  const template = (fields) => external({ data, dataFrom: [{ extract: {} }], target: { template: fields } });
  const acme = custom('cert-manager.io/v1', 'ClusterIssuer', 'public', { acme: { server: 'a' } });
  const issuedBy = (kind) => certificate('db', { issuerRef: { kind, name: 'public' } });

  it.each([
    ['a template replaces the keys', template({ data: { url: 'a' } }), 'password', NO_KEY],
    ['a template that merges keeps them', template({ data: { url: 'a' }, mergePolicy: 'Merge' }), 'other', []],
    ['a template without data keeps them', template({ type: 'Opaque', data: {} }), 'password', []],
    ['a key that holds a variable may be any', external({ data: [{ secretKey: '${KEY}' }] }), 'password', []],
    ['a keystore that is not asked for', certificate('db'), 'keystore.p12', NO_KEY],
    ['a keystore that is', certificate('db', { keystores: { pkcs12: { create: true } } }), 'keystore.p12', []],
    ['an ACME issuer gives no CA', [issuedBy('ClusterIssuer'), acme], 'ca.crt', NO_KEY],
    ['an issuer of another kind may', [issuedBy('Issuer'), acme], 'ca.crt', []],
  ])('%s', (_, producer, key, expected) => {
    expect(verdictsOf([web(reading('db', key)), producer])).toEqual(expected);
  });

  it('belong to one item of a list of Secrets', () => {
    const secretTemplates = ['db', 'api'].map((name) => ({ name, stringData: { [`${name}-key`]: ENCRYPTED } }));
    const producer = custom('isindir.github.com/v1alpha3', 'SopsSecret', 'all', { secretTemplates });
    expect(verdictsOf([web(reading('db', 'db-key')), producer])).toEqual([]);
    expect(verdictsOf([web(reading('db', 'api-key')), producer])).toEqual(NO_KEY);
  });

  it('leave a live Secret when the change takes them out of its producer', () => {
    const renamed = (target = {}) => [web(reading('db')), external({ target, data: [{ secretKey: 'pass' }] })];
    expect(verdictsOf(renamed(), [secret('db'), external({ data })])).toEqual(NO_KEY);
    expect(verdictsOf(renamed({ creationPolicy: 'CreateOrMerge' }), [secret('db'), external({ data })])).toEqual([]);
    expect(verdictsOf(renamed(), [secret('db'), renamed()[1]])).toEqual([]);
  });

  it('are generated only if the annotation lists them', () => {
    const generated = secret('db', [], {
      annotations: { 'secret-generator.v1.mittwald.de/autogenerate': 'a, password' },
    });
    expect(verdictsOf([web(reading('db')), generated])).toEqual([]);
    expect(verdictsOf([web(reading('db', 'token')), generated])).toEqual(NO_KEY);
  });
});

describe('namespaces', () => {
  const matchLabels = { team: 'shop' };
  const REFLECTION = 'reflector.v1.k8s.emberstack.com/reflection';
  const allowed = { [`${REFLECTION}-allowed`]: 'true', [`${REFLECTION}-auto-enabled`]: 'true' };
  const selected = {
    ...allowed,
    [`${REFLECTION}-auto-namespaces`]: 'blog',
    [`${REFLECTION}-auto-namespaces-selector`]: 'team=shop',
  };
  const original = (annotations) => secret('db', ['password'], { namespace: 'vault', annotations });
  const clusterSecret = (spec) => custom('external-secrets.io/v1', 'ClusterExternalSecret', 'db', spec);

  it.each([
    clusterSecret({ namespaces: ['blog'], namespaceSelectors: [{ matchLabels: { a: 'b' } }, { matchLabels }] }),
    custom('trust.cert-manager.io/v1alpha1', 'Bundle', 'db', {
      target: { secret: { key: 'a' }, namespaceSelector: { matchLabels } },
    }),
    original(selected),
    original({ 'replicator.v1.mittwald.de/replicate-to-matching': 'team in (shop)' }),
    certificate('db', { secretTemplate: { annotations: selected } }, { namespace: 'vault' }),
  ])('are selected by their labels: $kind %#', (producer) => {
    expect(verdictsOf(web(needing('db')), [producer, shop(matchLabels)])).toEqual([]);
    expect(verdictsOf(web(needing('db')), [producer, shop()])).toEqual(MISSING);
    expect(verdictsOf(web(needing('db')), producer)).toEqual([]);
  });

  it('get nothing from a ClusterExternalSecret that selects none', () => {
    expect(verdictsOf(web(needing('db')), clusterSecret({}))).toEqual(MISSING);
  });

  it('get no reflection that is not allowed, unless the snapshot is too old to show that', () => {
    const view = viewOf(original({ [`${REFLECTION}-auto-enabled`]: 'true' }));
    expect(verdicts(evaluate(changeOf(web(needing('db'))), view))).toEqual(MISSING);
    view.coverage.markFieldUnrecorded('copyAnnotations', 'it is old');
    expect(verdicts(evaluate(changeOf(web(needing('db'))), view))).toEqual([]);
  });

  it('get a ServiceAccount from the replicator, but not from reflector', () => {
    const runner = (annotations) => account('runner', { namespace: 'vault', annotations });
    const workload = web({ serviceAccountName: 'runner' });
    expect(verdictsOf(workload, runner({ 'replicator.v1.mittwald.de/replicate-to': 'shop' }))).toEqual([]);
    expect(verdictsOf(workload, runner(allowed))).toEqual(['certain missing-service-account']);
  });
});

describe('a custom resource beside a missing Secret', () => {
  const elsewhere = (namespace) =>
    custom('rds.example.com/v1', 'Instance', 'a', { to: { name: 'db', namespace } }, { namespace: 'infra' });

  it.each([
    ['refers to it from elsewhere', elsewhere('shop'), DOUBTED],
    ['refers to one in another namespace', elsewhere('blog'), MISSING],
    [
      'is cluster-wide and names it',
      custom('kyverno.io/v1', 'ClusterPolicy', 'a', { generate: { name: 'db' } }),
      DOUBTED,
    ],
    [
      'has an encrypted name',
      custom('isindir.github.com/v1alpha3', 'SopsSecret', 'a', { secretTemplates: [{ name: ENCRYPTED }] }),
      DOUBTED,
    ],
    [
      'does not create its destination',
      custom('secrets.hashicorp.com/v1beta1', 'VaultStaticSecret', 'a', { destination: { name: 'db' } }),
      MISSING,
    ],
    ['makes another kind', external({ target: { manifest: { kind: 'ConfigMap' } } }), MISSING],
  ])('%s', (_, resource, expected) => {
    expect(verdictsOf([web(needing('db')), resource])).toEqual(expected);
  });

  it('excuses nothing if the policy says that its kind makes nothing', () => {
    const given = (entry) =>
      verdictsOf([web(needing('db')), elsewhere('shop')], [], { declared: { nonProducers: [entry] } });
    expect(given({ kinds: ['*.example.com'] })).toEqual(MISSING);
    expect(given({ kinds: ['*.example.com'], exceptNames: ['d*'] })).toEqual(DOUBTED);
  });
});

describe('a near miss', () => {
  const withoutView = (...change) => verdictsOf(change, [], { complete: false });
  const claim = (name) => object('v1', 'PersistentVolumeClaim', name, { spec: {} });
  const claiming = (claimName) => mounting({ persistentVolumeClaim: { claimName } });

  it('may differ from an unused name by its last word', () => {
    expect(withoutView(web(needing('db-secret')), secret('db'))).toEqual(DOUBTED);
    expect(withoutView(web(needing('db')), secret('db-secret'))).toEqual(DOUBTED);
    expect(withoutView(web(needing('db-secret')), secret('db'), deployment('api', needing('db')))).toEqual([]);
    expect(withoutView(web(needing('db-app')), secret('db'), custom('a.example.com/v1', 'Cluster', 'db', {}))).toEqual(
      [],
    );
  });

  it("may be a claim, but never another workload's", () => {
    const other = deployment('api', claiming('uploads'));
    expect(withoutView(web(claiming('upload')), claim('uploads'))).toEqual(['possible missing-claim']);
    expect(withoutView(web(claiming('upload')), claim('uploads'), other)).toEqual([]);
    expect(findingOf(web(claiming('upload')), claim('uploads')).fix).toBe('did you mean uploads?');
    expect(findingOf(web(claiming('upload')), [claim('uploads'), other]).fix).not.toContain('uploads');
  });
});

it('a release that was not rendered gives a doubt, and a broken file gives no finding', () => {
  const given = (...unreadInputs) => evaluate({ ...changeOf(web(needing('db'))), unreadInputs }, viewOf([]));
  const release = { reason: 'HelmRelease shop/a was not rendered', isUnrendered: true };
  expect(given(release).findings).toMatchObject([{ doubts: [{ text: `${release.reason}, and may create it` }] }]);
  expect(given(release, { reason: 'a.yaml could not be read' }).findings).toEqual([]);
});

describe("an unknown operator whose resource's name starts the missing name", () => {
  const restore = object('backup.test/v1', 'Restore', 'web');
  const using = (name) => web({ container: { envFrom: [{ secretRef: { name } }] } });
  const login = object('v1', 'Secret', 'web-login');

  it('gives a doubt, unless the change leaves a near name unused', () => {
    expect(verdicts(evaluated([restore, using('web-logni')], node('a')))).toEqual(['possible missing-secret']);
    expect(verdicts(evaluated([restore, using('web-logni')], [node('a'), login]))).toEqual(['possible missing-secret']);
    expect(verdicts(evaluated([restore, using('web-logni'), login], node('a')))).toEqual(['certain missing-secret']);
  });

  it('gives none for what the change deletes', () => {
    expect(verdicts(evaluated([restore, using('web-login')], node('a'), { deleted: [login] }))).toEqual([
      'certain missing-secret',
    ]);
  });
});
