import { describe, expect, test } from 'vitest';
import { daemonSet, deployment, job, node, object, ownedBy, pod, replicaSet, runningPod } from '../support/objects.js';
import { actions, admitted, checked } from '../support/policy.js';
import { running as deployed } from '../support/scheduling.js';

const NODES = [node('a'), node('b')];
const NOWHERE = { nodeSelector: { pool: 'none' } };
const NEEDS_SECRET = { container: { envFrom: [{ secretRef: { name: 'db' } }] } };
const PORT_80 = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
const SYSTEM = 'system:serviceaccount:kube-system:';
const stored = { uid: 'uid-web' };
const web = (spec, replicas = 1, metadata = {}) => deployment('web', spec, { replicas }, { ...stored, ...metadata });
const newImage = (spec) => ({ ...spec, container: { ...spec.container, image: 'registry.test/app:2' } });
const secret = object('v1', 'Secret', 'db');

const earlierRevision = {
  ...replicaSet('web-1', NOWHERE, { replicas: 0 }, { uid: 'uid-web-1', ...ownedBy(web({})) }),
  spec: { ...web(NOWHERE, 0).spec },
};

const set = (spec) => ({
  ...replicaSet('web-1', {}, {}, { uid: 'uid-web-1', ...ownedBy(web({})) }),
  spec: web(spec).spec,
});
const owned = { labels: { app: 'web' }, ...ownedBy(set({})) };
const running = (spec, nodeName = 'a') => [set(spec), runningPod('web-1-x', nodeName, spec, owned)];
const pending = (spec) => [set(spec), pod('web-1-x', spec, { uid: 'uid-x', ...owned })];
const BY_KUBECTL = { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{}' } };

// Each row: the request, then the outcome under default, observe and strict.
const ROWS = [
  ['a new workload', { apply: web(NOWHERE) }, 'no-matching-node', ['deny', 'warn', 'deny']],
  ['a new bare Pod', { apply: pod('web', NOWHERE) }, 'no-matching-node', ['deny', 'warn', 'deny']],
  ['an update that introduces it', { apply: web(NOWHERE), old: web({}) }, 'no-matching-node', ['deny', 'warn', 'deny']],
  [
    'a scale-up from zero',
    { apply: web(NOWHERE, 1), old: web(NOWHERE, 0), subResource: 'scale' },
    'no-matching-node',
    ['deny', 'warn', 'deny'],
  ],
  [
    'resuming a Job',
    { apply: job('web', NOWHERE, { suspend: false }, stored), old: job('web', NOWHERE, { suspend: true }, stored) },
    'no-matching-node',
    ['deny', 'warn', 'deny'],
  ],
  [
    'a possible finding',
    { apply: web({}), nodes: [node('a', { unschedulable: true })] },
    'untolerated-taint',
    ['warn', 'warn', 'warn'],
  ],
  [
    'one blocked node of two',
    { apply: daemonSet('web', PORT_80), cluster: runningPod('holder', 'a', PORT_80) },
    'host-port-conflict',
    ['warn', 'warn', 'deny'],
  ],
  ['a Secret that the apply may add', { apply: web(NEEDS_SECRET) }, 'missing-secret', ['warn', 'warn', 'deny']],
  ["the same in a person's bare Pod", { apply: pod('web', NEEDS_SECRET) }, 'missing-secret', ['deny', 'warn', 'deny']],
  [
    "the same in a ServiceAccount's bare Pod",
    { apply: pod('web', NEEDS_SECRET), username: 'system:serviceaccount:ci:runner' },
    'missing-secret',
    ['warn', 'warn', 'deny'],
  ],
  ...[
    { labels: { 'app.kubernetes.io/managed-by': 'Helm' } },
    { uid: 'uid-web', annotations: { 'helm.sh/hook': 'test' } },
    { annotations: { 'meta.helm.sh/release-name': 'web' } },
    { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } },
    { annotations: { 'argocd.argoproj.io/tracking-id': 'web:/Pod:shop/web' } },
    { labels: { 'spark-role': 'driver' } },
  ].map((metadata) => [
    `the same in a bare Pod with ${JSON.stringify(metadata)}`,
    { apply: pod('web', NEEDS_SECRET, metadata) },
    'missing-secret',
    ['warn', 'warn', 'deny'],
  ]),
  [
    "a controller's Pod",
    { apply: pod('web-1', NOWHERE, ownedBy(replicaSet('web'))) },
    'no-matching-node',
    ['audit', 'audit', 'deny'],
  ],
  [
    "an operator's Deployment",
    { apply: web(NOWHERE, 1, ownedBy(object('example.com/v1', 'Database', 'db'))) },
    'no-matching-node',
    ['audit', 'audit', 'deny'],
  ],
  [
    'deleting a Secret in use',
    { old: secret, cluster: web(NEEDS_SECRET) },
    'deleting-in-use',
    ['warn', 'warn', 'warn'],
  ],
  [
    'a rollback',
    { apply: web(NOWHERE), old: web({}), cluster: earlierRevision },
    'no-matching-node',
    ['warn', 'warn', 'warn'],
  ],
  [
    'a finding that the old version had too',
    { apply: web(newImage(NOWHERE), 2), old: web(NOWHERE, 2), cluster: running(NOWHERE, 'gone') },
    'no-matching-node',
    ['warn', 'warn', 'deny'],
  ],
  [
    'a step of a repair',
    { apply: web({ nodeSelector: { pool: 'typo' } }), old: web(NOWHERE), cluster: pending(NOWHERE) },
    'no-matching-node',
    ['warn', 'warn', 'warn'],
  ],
  [
    'the ReplicaSet of a Deployment',
    { apply: replicaSet('web-1', NOWHERE, {}, ownedBy(web({}))), username: `${SYSTEM}deployment-controller` },
    'no-matching-node',
    ['audit', 'audit', 'audit'],
  ],
  [
    'a Job that a person makes from a CronJob',
    { apply: job('web', NOWHERE, {}, ownedBy(object('batch/v1', 'CronJob', 'nightly'))) },
    'no-matching-node',
    ['deny', 'warn', 'deny'],
  ],
  [
    'a port that another workload of the same kubectl apply holds',
    {
      apply: web(PORT_80, 1, BY_KUBECTL),
      nodes: [node('a')],
      cluster: deployed(deployment('blue', PORT_80, {}, BY_KUBECTL), 'a'),
    },
    'host-port-conflict',
    ['warn', 'warn', 'deny'],
  ],
  [
    'a scale-up of what already lacks its Secret',
    { apply: web(NEEDS_SECRET, 5), old: web(NEEDS_SECRET, 2), cluster: running(NEEDS_SECRET) },
    'missing-secret',
    ['warn', 'warn', 'deny'],
  ],
  [
    'a scale-up that leaves more pods without room',
    { apply: web(PORT_80, 5), old: web(PORT_80, 3), cluster: running(PORT_80) },
    'host-port-conflict',
    ['warn', 'warn', 'deny'],
  ],
  ...[
    `${SYSTEM}horizontal-pod-autoscaler`,
    'system:kube-controller-manager',
    'system:serviceaccount:keda:keda-operator',
  ].map((username) => [
    `a scale-up by ${username}`,
    { apply: web(NOWHERE, 1), old: web(NOWHERE, 0), subResource: 'scale', username },
    'no-matching-node',
    ['warn', 'warn', 'warn'],
  ]),
];

const send = (policy, { apply, cluster, nodes = NODES, ...request }) =>
  admitted(policy, apply, [nodes, cluster], request);

describe.each([
  ['default', 0],
  ['observe', 1],
  ['strict', 2],
])('the %s policy at admission', (policy, column) => {
  test.each(ROWS)('%s', async (_, request, check, outcomes) => {
    const decision = await send(policy, request);
    expect(actions(decision)).toEqual([`${outcomes[column]} ${check}`]);
    expect(decision.allowed).toBe(outcomes[column] !== 'deny');
  });

  test.each([
    ['a scale-down', { apply: web(NOWHERE, 1), old: web(NOWHERE, 3) }],
    ['a metadata edit', { apply: web(NOWHERE, 1, { labels: { team: 'a' } }), old: web(NOWHERE) }],
    ["a Pod's label edit", { apply: pod('web', NOWHERE, { labels: { a: 'b' } }), old: pod('web', NOWHERE) }],
    [
      'an object being deleted',
      { apply: web(NOWHERE, 1, { deletionTimestamp: '2030-01-01T00:00:00Z' }), old: web({}) },
    ],
  ])('%s runs no check', async (_, request) => {
    expect(await send(policy, request)).toEqual({ allowed: true, findings: [], notChecked: [], workloads: 0 });
  });
});

describe('each row can be changed', () => {
  const requestOf = (name) => ROWS.find(([rowName]) => rowName === name)[1];

  test.each([
    ['introduced', 'a new workload', 'audit'],
    ['partial', 'one blocked node of two', 'deny'],
    ['curable', 'a Secret that the apply may add', 'deny'],
    ['manualPod', "the same in a person's bare Pod", 'warn'],
    ['controlled', "a controller's Pod", 'warn'],
    ['deletion', 'deleting a Secret in use', 'off'],
    ['rollback', 'a rollback', 'deny'],
    ['preexisting', 'a finding that the old version had too', 'off'],
    ['repair', 'a step of a repair', 'audit'],
    ['replicaSet', 'the ReplicaSet of a Deployment', 'warn'],
  ])('%s', async (situation, row, action) => {
    const { findings } = await send({ situations: { [situation]: action } }, requestOf(row));
    expect(findings.map((finding) => finding.action)).toEqual([action]);
  });

  test('unchanged', async () => {
    const decision = await send(
      { situations: { unchanged: 'warn' } },
      { apply: web(NOWHERE, 1), old: web(NOWHERE, 3) },
    );
    expect(actions(decision)).toEqual(['warn no-matching-node']);
  });

  test('for one check alone', async () => {
    const policy = { checks: { 'missing-secret': { situations: { curable: 'deny' } } } };
    const both = { container: { envFrom: [{ secretRef: { name: 'db' } }, { configMapRef: { name: 'db' } }] } };
    expect(actions(await send(policy, { apply: web(both) }))).toEqual([
      'deny missing-secret',
      'warn missing-config-map',
    ]);
  });

  test("a deletion can be denied, but never Kubernetes' own", async () => {
    const policy = { checks: { 'deleting-in-use': 'deny' }, situations: { deletion: 'deny' } };
    const request = requestOf('deleting a Secret in use');
    expect((await send(policy, request)).allowed).toBe(false);
    expect((await send(policy, { ...request, username: `${SYSTEM}namespace-controller` })).allowed).toBe(true);
  });
});

test('an update is denied for its new finding alone', async () => {
  const decision = await send('default', {
    apply: web({ ...NEEDS_SECRET, ...NOWHERE }),
    old: web(NEEDS_SECRET),
    cluster: running(NEEDS_SECRET),
  });
  expect(actions(decision)).toEqual(['deny no-matching-node', 'warn missing-secret']);
});

describe('an update of a workload that has pods', () => {
  const HUGE = { container: { resources: { requests: { cpu: '64' } } } };

  test.each([
    ['whose Secret is gone', NEEDS_SECRET, running, newImage(NEEDS_SECRET), 'warn missing-secret'],
    ['that are already stuck', HUGE, pending, newImage(HUGE), 'warn insufficient-resources'],
    [
      'that are stuck, to another wrong selector',
      NOWHERE,
      pending,
      { nodeSelector: { pool: 'typo' } },
      'warn no-matching-node',
    ],
    ['that run, to a request beyond every node', {}, running, HUGE, 'deny insufficient-resources'],
    ['that hold the port which the new pod needs', PORT_80, running, newImage(PORT_80), 'deny rollout-deadlock'],
  ])('%s', async (_, before, podsOf, after, outcome) => {
    const request = { apply: web(after), old: web(before), nodes: [node('a')], cluster: podsOf(before) };
    expect(actions(await send('default', request))).toEqual([outcome]);
  });
});

test('an autoscaler that the policy names is never denied', async () => {
  const request = { apply: web(NOWHERE, 1), old: web(NOWHERE, 0), username: 'system:serviceaccount:ops:night' };
  expect((await send('default', request)).allowed).toBe(false);
  expect((await send({ facts: { autoscalerUsers: ['*:ops:night'] } }, request)).allowed).toBe(true);
});

test('check denies every certain finding, curable or partial', async () => {
  const cluster = [NODES, runningPod('holder', 'a', PORT_80)];
  const decision = await checked('default', [web(NEEDS_SECRET), daemonSet('agent', PORT_80)], cluster);
  expect(actions(decision)).toEqual(['deny host-port-conflict', 'deny missing-secret']);
});

test("at admission another namespace's Secret is named only if the policy allows it", async () => {
  const cluster = object('v1', 'Secret', 'db', {}, { namespace: 'payments' });
  const text = ({ findings: [{ message, fix }] }) => `${message} ${fix}`;
  const request = { apply: web(NEEDS_SECRET), cluster };
  expect(text(await send('default', request))).not.toContain('payments');
  expect(text(await send({ reveal: { secretsAndConfigMaps: true } }, request))).toContain('payments');
  expect(text(await checked('default', request.apply, cluster))).toContain('payments');
});

test("a port's holder in another namespace is named unless the policy forbids it", async () => {
  const holder = runningPod('ingress', 'a', PORT_80, { namespace: 'edge' });
  const request = { apply: web(PORT_80), nodes: [node('a')], cluster: holder };
  expect((await send('default', request)).findings[0].message).toContain('edge/ingress');
  expect((await send({ reveal: { holders: false } }, request)).findings[0].message).not.toMatch(/edge|ingress/);
});
