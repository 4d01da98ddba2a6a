import { describe, expect, test } from 'vitest';
import { CHECKS } from '../../../src/checks/list.js';
import { evaluated, verdicts } from '../../support/cluster.js';
import { container, daemonSet, deployment, node, object, ownedBy, pod, runningPod } from '../../support/objects.js';
import { pullSecret } from '../../support/registry.js';

const IMAGE = 'registry.test/app:1';
const DECLARED = { registries: [{ host: '*' }] };
const ALWAYS = { container: { imagePullPolicy: 'Always' } };
const FOUND = { outcome: 'found' };
const MISSING = { outcome: 'not-found' };
const DENIED = { outcome: 'denied' };
const untrusted = (problem) => ({ outcome: 'untrusted', problem });

/** Evaluates with a registry that gives `facts`, and finds the image once verification is skipped. */
function evaluate(facts, { apply = pod('web'), cluster = [], nodes = [node('a')], declared, complete } = {}) {
  const queries = [];
  const images = (query) => {
    queries.push(query);
    return query.route.insecure ? FOUND : facts;
  };
  return { ...evaluated(apply, [nodes, cluster], { images, declared, complete }), queries };
}
const found = (...args) => verdicts(evaluate(...args));

const withStatus = (base, status) => ({ ...base, status: { ...base.status, ...status } });
const pulled = (image, spec = {}, metadata = {}) =>
  withStatus(runningPod('old', 'a', { container: { image }, ...spec }, metadata), {
    containerStatuses: [{ name: 'app', image, imageID: 'id', state: { running: {} } }],
  });
const failing = (image, message) =>
  withStatus(runningPod('stuck', 'a', { container: { image } }), {
    phase: 'Pending',
    conditions: [],
    containerStatuses: [{ name: 'app', image, imageID: '', state: { waiting: { reason: 'ErrImagePull', message } } }],
  });
const holding = (name, ...names) => withStatus(node(name), { images: names.map((each) => ({ names: [each] })) });

test.each(CHECKS.filter(({ family }) => family === 'images'))(
  'the examples of $id behave as documented',
  ({ id, doc }) => {
    const run = (apply) => evaluated(apply, doc.cluster, { images: ({ image }) => doc.images?.[image] }).findings;
    expect(run(doc.failing).map(({ check }) => check)).toEqual([id]);
    expect(run(doc.passing)).toEqual([]);
  },
);

describe('untrusted-registry', () => {
  const earlier = pulled('registry.test/other:1');
  const x509 = failing('registry.test/other:2', 'x509: certificate signed by unknown authority');

  test.each([
    ['unknown-authority', {}, 'possible'],
    ['unknown-authority', { declared: DECLARED }, 'certain'],
    ['unknown-authority', { cluster: earlier }, undefined],
    ['unknown-authority', { nodes: holding('a', `registry.test/other@sha256:${'a'.repeat(64)}`) }, undefined],
    ['unknown-authority', { cluster: pulled('registry.test:5000/other:1') }, 'possible'],
    ['plain-http', { cluster: earlier }, undefined],
    ['expired', { cluster: earlier }, 'possible'],
    ['expired', { cluster: earlier, declared: DECLARED }, 'certain'],
    ['unknown-authority', { cluster: x509 }, 'certain'],
    ['unknown-authority', { cluster: [x509, earlier] }, 'certain'],
    ['unknown-authority', { cluster: [x509, earlier], nodes: [node('a'), node('b')] }, 'possible'],
    ['plain-http', { cluster: x509 }, 'possible'],
  ])('%s, case %#', (problem, setting, certainty) => {
    expect(found(untrusted(problem), setting)).toEqual(certainty ? [`${certainty} untrusted-registry`] : []);
  });

  test('is reported once for a registry, at its first image', () => {
    const apply = deployment('web', { initContainers: [container({ name: 'init', image: 'registry.test/init:1' })] });
    const { findings } = evaluate(untrusted('expired'), { apply });
    expect(findings.map(({ field }) => field)).toEqual(['spec.template.spec.initContainers[0].image']);
  });
});

describe('image-not-found', () => {
  const declared = DECLARED;

  test.each([
    ['undeclared nodes', {}, 'possible'],
    ['declared nodes', { declared }, 'certain'],
    ['pods failing on it', { cluster: failing(IMAGE, `${IMAGE}: not found`) }, 'certain'],
    ['pods failing on another tag', { cluster: failing(`${IMAGE}0`, `${IMAGE}0: not found`) }, 'possible'],
    ['every node holding it', { declared, nodes: holding('a', IMAGE) }, undefined],
    ['one node holding it', { declared, nodes: [holding('a', IMAGE), node('b')] }, 'possible'],
    ['a pod running it', { declared, cluster: pulled(IMAGE) }, 'possible'],
    ['a copy that Always ignores', { declared, nodes: holding('a', IMAGE), apply: pod('web', ALWAYS) }, 'certain'],
  ])('with %s', (_, setting, certainty) => {
    expect(found(MISSING, setting)).toEqual(certainty ? [`${certainty} image-not-found`] : []);
  });

  test("counts a DaemonSet's stuck pods", () => {
    const { findings } = evaluate(MISSING, {
      declared,
      apply: daemonSet('web'),
      nodes: [holding('a', IMAGE), node('b')],
    });
    expect(findings).toMatchObject([{ certainty: 'certain', pods: { stuck: 1, wanted: 2 } }]);
  });

  test('covers an image volume only if it is mounted', () => {
    const volumes = [{ name: 'model', image: { reference: 'registry.test/model:1' } }];
    const fields = (volumeMounts) =>
      evaluate(MISSING, { apply: pod('web', { volumes, container: { volumeMounts } }) }).findings.map(
        ({ field }) => field,
      );
    expect(fields([{ name: 'model' }])).toContain('spec.volumes[0].image.reference');
    expect(fields([])).toEqual(['spec.containers[0].image']);
  });

  test.each([undefined, { outcome: 'unavailable', reason: 'it answered 429' }])('%j is not checked', (facts) => {
    const { findings, notChecked } = evaluate(facts, { declared });
    expect([findings, notChecked.map(({ check }) => check)]).toEqual([[], ['image-not-found']]);
  });

  test.each(['auto', 'localhost:5000/app', '127.0.0.1:32000/app', '${IMAGE}'])('%s is not probed', (image) => {
    const { findings, queries } = evaluate(MISSING, { apply: deployment('web', { container: { image } }) });
    expect([findings, queries]).toEqual([[], []]);
  });

  test('a short name is not probed for CRI-O', () => {
    const nodes = withStatus(node('a'), { nodeInfo: { containerRuntimeVersion: 'cri-o://1.34' } });
    expect(evaluate(MISSING, { nodes, apply: pod('web', { container: { image: 'app:1' } }) }).queries).toEqual([]);
  });
});

describe('image-pull-denied', () => {
  const apply = pod('web', { imagePullSecrets: [{ name: 'login' }] });
  const noting = (problem) => ({ ...DENIED, secrets: [{ name: 'login', problem }] });

  test('is never certain', () => {
    expect(found(DENIED, { declared: DECLARED })).toEqual(['possible image-pull-denied']);
  });

  test.each([
    ['wrong-type', 'its type is not'],
    ['other-host', 'no entry for the host registry.test'],
    ['other-port', 'a port that the image does not have'],
    ['unread', 'login does not exist'],
  ])('says that the Secret is %s', (problem, words) => {
    const own = evaluate(noting(problem), { apply }).findings.find(({ check }) => check === 'image-pull-denied');
    expect(own.message).toContain(words);
  });

  test("uses the ServiceAccount's Secrets only if the pod lists none", () => {
    const cluster = object('v1', 'ServiceAccount', 'default', { imagePullSecrets: [{ name: 'shared' }] });
    expect(evaluate(FOUND, { cluster }).queries[0].pullSecrets.names).toEqual(['shared']);
    expect(evaluate(FOUND, { cluster, apply }).queries[0].pullSecrets.names).toEqual(['login']);
  });

  test.each([
    ['the Secret cannot be read', noting('unread'), { apply, cluster: pullSecret('login', {}) }],
    [
      'something will make it',
      noting('unread'),
      { apply, cluster: object('bitnami.com/v1alpha1', 'SealedSecret', 'login') },
    ],
    ['Secrets are not covered', noting('unread'), { apply, complete: false }],
    ['nodes are declared to log in', DENIED, { declared: { registries: [{ host: '*', nodeCredentials: true }] } }],
    ['a pod without Secrets has pulled from it', DENIED, { cluster: pulled('registry.test/app:0') }],
    ['it is a cloud registry', DENIED, { apply: pod('web', { container: { image: 'x.azurecr.io/app:1' } }) }],
  ])('is not checked if %s', (_, facts, setting) => {
    const { findings, notChecked } = evaluate(facts, setting);
    expect(findings).toEqual([]);
    expect(notChecked.map(({ check }) => check)).toContain('image-pull-denied');
  });

  test('a pull with a Secret says nothing of the nodes', () => {
    const cluster = pulled('registry.test/app:0', { imagePullSecrets: [{ name: 'login' }] });
    expect(found(DENIED, { cluster })).toEqual(['possible image-pull-denied']);
  });
});

describe('image-platform-mismatch', () => {
  const forArm = (isIndex) => ({ ...FOUND, isIndex, platforms: [{ os: 'linux', architecture: 'arm64' }] });
  const mixed = [node('a'), node('b', { labels: { 'kubernetes.io/arch': 'arm64' } })];
  const on = (arch) => pod('web', { nodeSelector: { 'kubernetes.io/arch': arch } });

  test.each([
    ['an index', true, {}, 'certain'],
    ['a single manifest', false, {}, 'possible'],
    ['undeclared nodes', true, { declared: undefined }, 'possible'],
    ['mixed nodes', true, { nodes: mixed }, 'possible'],
    ['a DaemonSet on mixed nodes', true, { nodes: mixed, apply: daemonSet('web') }, 'certain'],
    ['the right nodes selected', true, { nodes: mixed, apply: on('arm64') }, undefined],
    ['the wrong nodes selected', true, { nodes: mixed, apply: on('amd64') }, 'certain'],
  ])('%s', (_, isIndex, setting, certainty) => {
    const expected = certainty ? [`${certainty} image-platform-mismatch`] : [];
    expect(found(forArm(isIndex), { declared: DECLARED, ...setting })).toEqual(expected);
  });

  test('asks for the manifest only when it can matter', () => {
    const asks = (setting) => evaluate(FOUND, setting).queries.some(({ detail }) => detail);
    expect([asks({}), asks({ nodes: [] }), asks({ cluster: pulled(IMAGE) })]).toEqual([true, false, false]);
  });
});

describe('invalid-image-name', () => {
  const named = (image, metadata) => found(FOUND, { apply: pod('web', { container: { image } }, metadata) });

  test('a variable is invalid only once it has reached the cluster', () => {
    expect(named('app:${TAG}')).toEqual([]);
    expect(named('app:${TAG}', { uid: 'u' })).toEqual(['certain invalid-image-name']);
    expect(named('app:')).toEqual(['certain invalid-image-name']);
  });
});

describe('image-never-pulled', () => {
  const apply = pod('web', { container: { image: 'web:dev', imagePullPolicy: 'Never' } });
  const NAME = 'docker.io/library/web:dev';
  const full = holding('a', ...Array.from({ length: 50 }, (_, index) => `registry.test/app:${index}`));

  test.each([
    ['no node listing it', {}, 'possible'],
    ['no unlisted images', { declared: DECLARED }, 'certain'],
    ['a list that may be cut short', { declared: DECLARED, nodes: full }, 'possible'],
    ['the node listing it', { nodes: holding('a', NAME) }, undefined],
    ['one node of two listing it', { declared: DECLARED, nodes: [holding('a', NAME), node('b')] }, 'possible'],
    ['a pod running it', { cluster: pulled(NAME) }, undefined],
    ['a pod failing on it', { cluster: failing('web:dev', 'not present with pull policy of Never') }, 'certain'],
    ['no node known', { nodes: [] }, undefined],
  ])('with %s', (_, setting, certainty) => {
    expect(found(MISSING, { apply, ...setting })).toEqual(certainty ? [`${certainty} image-never-pulled`] : []);
  });
});

describe('run-as-non-root', () => {
  const NON_ROOT = { securityContext: { runAsNonRoot: true } };

  test.each([
    [{ runAsNonRoot: true }, { runAsUser: 0 }, ['spec.containers[0].securityContext.runAsUser']],
    [{ runAsUser: 0 }, { runAsNonRoot: true }, ['spec.securityContext.runAsUser']],
    [{ runAsNonRoot: true }, { runAsUser: 0, runAsNonRoot: false }, []],
    [{ runAsNonRoot: true, runAsUser: 0 }, { runAsUser: 1 }, []],
  ])('the pod has %j and its container %j', (securityContext, own, fields) => {
    const { findings } = evaluated(pod('web', { securityContext, container: { securityContext: own } }));
    expect(findings.map(({ field }) => field)).toEqual(fields);
  });

  test.each([
    ['', 'runs as root'],
    ['0:1000', 'runs as root'],
    ['nonroot:nonroot', 'gives its user as a name (nonroot)'],
    ['1000:root', undefined],
  ])("the image's user is %j", (user, words) => {
    const { findings } = evaluate({ ...FOUND, user }, { apply: pod('web', NON_ROOT), declared: DECLARED });
    expect(findings).toMatchObject(words ? [{ certainty: 'certain', message: expect.stringContaining(words) }] : []);
  });

  test('a user that admission adds removes the finding', () => {
    const root = { ...FOUND, user: '' };
    const apply = daemonSet('web', NON_ROOT, {}, { uid: 'web' });
    const annotations = { 'openshift.io/sa.scc.uid-range': '1000/100' };
    const namespace = object('v1', 'Namespace', 'shop', {}, { annotations });
    const own = pulled(IMAGE, { securityContext: { runAsUser: 1000 } }, ownedBy(apply));
    expect(found(root, { apply })).toEqual(['possible run-as-non-root']);
    expect(found(root, { apply, cluster: namespace })).toEqual([]);
    expect(found(root, { apply, cluster: [apply, own] })).toEqual([]);
  });
});

test.each([
  ['the base variant', { architecture: 'amd64', variant: 'v1' }, {}, []],
  ['only a higher variant', { architecture: 'amd64', variant: 'v3' }, {}, ['possible image-platform-mismatch']],
  ['another architecture', { architecture: 'arm64' }, {}, ['certain image-platform-mismatch']],
  [
    'another architecture, under a runtime class',
    { architecture: 'arm64' },
    { runtimeClassName: 'qemu' },
    ['possible image-platform-mismatch'],
  ],
])('an index with %s', (_, platform, spec, expected) => {
  const facts = { ...FOUND, isIndex: true, platforms: [{ os: 'linux', ...platform }] };
  const cluster = object('node.k8s.io/v1', 'RuntimeClass', 'qemu', { handler: 'qemu' });
  expect(found(facts, { apply: pod('web', spec), cluster, declared: DECLARED })).toEqual(expected);
});

test('the platforms of an image are asked for at once, unless it already runs on the only platform', () => {
  const details = (options) => evaluate(undefined, options).queries.map(({ detail }) => detail);
  expect(details()).toEqual([undefined, 'platforms']);
  expect(details({ cluster: pulled(IMAGE) })).toEqual([undefined]);
});
