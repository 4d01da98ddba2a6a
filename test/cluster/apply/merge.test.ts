import { describe, expect, test } from 'vitest';
import { mergeWithLive } from '../../../src/cluster/apply/merge.js';
import { applyChange } from '../../../src/cluster/change.js';
import { toFact } from '../../../src/cluster/facts/fact.js';
import { changeOf, evaluated, factsOf, viewOf } from '../../support/cluster.js';
import { deployment, node, object } from '../../support/objects.js';
import { asking, outcome, port, running, taint, updated } from '../../support/scheduling.js';

const withMetadata = (live, metadata) => ({ ...live, metadata: { uid: 'uid-web', ...live.metadata, ...metadata } });
const appliedAs = (applied, live) =>
  withMetadata(live, { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(applied) } });
const managedBy = (live, ...managers) =>
  withMetadata(live, {
    managedFields: managers.map(([manager, operation, fieldsV1]) => ({ manager, operation, fieldsV1 })),
  });
const inPodSpec = (fields) => ({ 'f:spec': { 'f:template': { 'f:spec': fields } } });
const inContainer = (fields) => inPodSpec({ 'f:containers': { 'k:{"name":"app"}': fields } });

function merged(manifest, live, original = undefined) {
  const view = viewOf(live);
  const applied = changeOf(manifest).applied.map((entry) => ({ ...entry, original: factsOf(original)[0] }));
  return view.trial(() => applyChange(view, { applied }).applied[0].fact);
}

const TOLERATING = { tolerations: [{ key: 'team', operator: 'Exists' }] };
const tainted = node('n1', taint('team'));
const plain = deployment('web');

describe('a client-side apply', () => {
  test('keeps what others added, and drops what the applier once set', () => {
    const live = deployment('web', TOLERATING);
    expect(outcome(updated(plain), [tainted, appliedAs(plain, live)])).toEqual([]);
    expect(outcome(updated(plain), [tainted, appliedAs(live, live)])).toEqual(['certain untolerated-taint']);
  });

  test('merges maps and named lists, and replaces other lists', () => {
    const live = deployment('web', { ...TOLERATING, nodeSelector: { a: '1', b: '2' }, ...asking({ cpu: '1' }) });
    const manifest = deployment('web', { tolerations: [{ key: 'other' }], nodeSelector: { a: '3' } });
    expect(merged(manifest, appliedAs(plain, live)).template.spec).toMatchObject({
      tolerations: [{ key: 'other' }],
      nodeSelector: { a: '3', b: '2' },
      containers: [{ name: 'app', resources: { requests: { cpu: '1' } } }],
    });
  });

  test('drops a container with all that others added to it', () => {
    const manifest = deployment('web', { container: { name: 'renamed' } });
    const { containers } = merged(manifest, appliedAs(plain, deployment('web', asking({ cpu: '1' })))).template.spec;
    expect(containers.map(({ name }) => name)).toEqual(['renamed']);
  });

  test('resets replicas only if the applier had set them', () => {
    const live = deployment('web', {}, { replicas: 5 });
    expect(merged(plain, appliedAs(plain, live)).replicas).toBe(5);
    expect(merged(plain, appliedAs(live, live)).replicas).toBeUndefined();
  });

  test('starts a rollout only if it changes a field of the template', () => {
    const web = deployment('web', port());
    const withLive = (live) => [node('n1'), running(appliedAs(web, live), 'n1')];
    expect(outcome(web, withLive(deployment('web', { ...port(), ...TOLERATING })))).toEqual([]);
    expect(outcome(web, withLive(updated(web)))).toEqual(['certain rollout-deadlock']);
  });

  test("keeps another writer's key, and a key that came from stringData", () => {
    const secret = (fields) => object('v1', 'Secret', 'db', fields);
    const live = appliedAs(
      secret({ data: { a: '' }, stringData: { b: '' } }),
      secret({ data: { a: '', b: '', c: '' } }),
    );
    expect(merged(secret({ data: { d: '' } }), live).keys).toEqual(['d', 'b', 'c']);
  });
});

describe('a server-side apply', () => {
  const live = deployment('web', {
    nodeSelector: { a: '1', b: '2' },
    container: { resources: { limits: { cpu: '8' }, requests: { cpu: '1' } } },
  });
  const own = inContainer({ '.': {}, 'f:image': {}, 'f:name': {}, 'f:resources': { 'f:limits': { 'f:cpu': {} } } });
  const patch = ['kubectl-patch', 'Update', inContainer({ 'f:resources': { 'f:requests': { '.': {}, 'f:cpu': {} } } })];
  const resourcesAfter = (...managers) =>
    merged(plain, managedBy(live, ...managers)).template.spec.containers[0].resources;

  test.each(['kubectl', 'argocd-controller', 'my-deployer'])('by %s keeps the fields of other managers', (applier) =>
    expect(resourcesAfter([applier, 'Apply', own], patch)).toEqual({ requests: { cpu: '1' } }),
  );

  test('by Flux undoes what kubectl has set', () =>
    expect(resourcesAfter(['kustomize-controller', 'Apply', own], patch)).toBeUndefined());

  test('replaces a nodeSelector whole', () => {
    const stored = managedBy(
      live,
      ['kubectl', 'Apply', own],
      ['kubectl-patch', 'Update', inPodSpec({ 'f:nodeSelector': {} })],
    );
    expect(merged(deployment('web', { nodeSelector: { a: '1' } }), stored).template.spec.nodeSelector).toEqual({
      a: '1',
    });
    expect(merged(plain, stored).template.spec.nodeSelector).toEqual({ a: '1', b: '2' });
  });
});

describe('an apply onto an object that records no applier', () => {
  const codes = (...args) =>
    evaluated(...args).findings.map(({ check, doubts }) => [check, ...doubts.map(({ code }) => code)].join(' '));

  test('is certain only if both readings stall', () => {
    const cluster = [tainted, withMetadata(deployment('web', TOLERATING), {})];
    expect(codes(updated(plain), cluster)).toEqual(['untolerated-taint apply']);
    expect(codes(deployment('web', { nodeSelector: { pool: 'none' } }), cluster)).toEqual(['no-matching-node']);
  });

  test('warns of a stall that kept fields would cause, unless the cluster has it already', () => {
    const cluster = (pool) => [
      node('n1', { labels: { pool: 'small' } }),
      node('n2', { allocatable: { cpu: '16' } }),
      withMetadata(deployment('web', { nodeSelector: { pool } }), {}),
    ];
    expect(codes(deployment('web', asking({ cpu: '6' })), cluster('small'))).toEqual(['insufficient-resources apply']);
    expect(codes(plain, cluster('none'))).toEqual([]);
  });

  test('takes the base revision as what was applied', () => {
    const secret = (...keys) =>
      object('v1', 'Secret', 'db', { data: Object.fromEntries(keys.map((key) => [key, ''])) });
    expect(merged(secret('new'), secret('old', 'rotated'), secret('old')).keys).toEqual(['new', 'rotated']);
  });
});

test('a Node manifest with one label leaves the rest of the node', () => {
  const manifest = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'n1', labels: { pool: 'gpu' } } };
  expect(merged(manifest, tainted)).toMatchObject({
    labels: { pool: 'gpu', 'kubernetes.io/os': 'linux' },
    taints: [{ key: 'team' }],
    allocatable: { cpu: '4' },
  });
});

test('Flux leaves a live object alone that is marked IfNotPresent', () => {
  const seed = object(
    'v1',
    'Secret',
    'db',
    { data: { seed: '' } },
    { annotations: { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' } },
  );
  expect(merged(seed, object('v1', 'Secret', 'db', { data: { real: '' } })).keys).toEqual(['real']);
});

test('a server-side apply keeps replicas that no manager owns', () => {
  const live = deployment('web', {}, { replicas: 5 });
  const given = (fields) =>
    merged(plain, managedBy(live, ['helm', 'Apply', { 'f:spec': { 'f:template': {}, ...fields } }])).replicas;
  expect([given({}), given({ 'f:replicas': {} })]).toEqual([5, undefined]);
});

test.each([
  [0, 3],
  [3, 0],
])('a stored ReplicaSet that is scaled from %d to %d is taken as it is', (from, to) => {
  const [, set] = running(deployment('web'));
  const [live, scaled] = [from, to].map((replicas) => toFact({ ...set, spec: { ...set.spec, replicas } }));
  expect(mergeWithLive(live, scaled, undefined, false)).toEqual({ fact: scaled });
});
