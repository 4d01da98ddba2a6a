import { describe, expect, test } from 'vitest';
import { evaluated } from '../../support/cluster.js';
import { container, deployment, node, object, pod, runningPod } from '../../support/objects.js';
import { asking, outcome, port, running, taint, updated } from '../../support/scheduling.js';

const PODS = [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }];
const webhook = (fields = {}, metadata = {}) =>
  object(
    'admissionregistration.k8s.io/v1',
    'MutatingWebhookConfiguration',
    'mesh',
    { webhooks: [{ name: 'mesh.example.com', rules: PODS, ...fields }] },
    metadata,
  );

/** The workload with a running pod that admission has changed. */
function admitted(workload, change, metadata = {}) {
  const [stored, set, made] = running(workload, 'n1');
  return [
    stored,
    set,
    { ...made, metadata: { ...made.metadata, ...metadata }, spec: { ...made.spec, ...change(made.spec) } },
  ];
}
const inject = ({ containers }) => ({
  containers: [...containers, container({ name: 'proxy', resources: { requests: { cpu: '1' } } })],
});
const tolerate = () => ({ tolerations: [{ key: 'tenant', operator: 'Exists' }] });
const NOWHERE = deployment('web', { nodeSelector: { pool: 'none' } });
const doubts = (...args) => evaluated(...args).findings.flatMap((finding) => finding.doubts.map(({ text }) => text));

describe('a mutator that no pod shows', () => {
  test('gives a doubt that names it', () =>
    expect(doubts(NOWHERE, [node('n1'), webhook()])).toEqual([
      expect.stringContaining('the webhook mesh.example.com may change'),
    ]));

  test.each([
    ['is for another namespace', webhook({ namespaceSelector: { matchLabels: { mesh: 'on' } } })],
    ['is for other pods', webhook({ objectSelector: { matchLabels: { app: 'db' } } })],
    ['is for another resource', webhook({ rules: [{ ...PODS[0], resources: ['services'] }] })],
    ["is podflight's own", webhook({ name: 'mutate.podflight.io' })],
  ])('gives none if it %s', (_, mutator) =>
    expect(outcome(NOWHERE, [node('n1'), mutator])).toEqual(['certain no-matching-node']),
  );

  test('does not excuse a taken port or a missing Secret', () => {
    const cluster = [node('n1'), webhook(), runningPod('holder', 'n1', port())];
    expect(outcome(deployment('web', port()), cluster)).toEqual(['certain host-port-conflict']);
    expect(outcome(deployment('web', { container: { envFrom: [{ secretRef: { name: 'db' } }] } }), cluster)).toEqual([
      'certain missing-secret',
    ]);
  });

  test('does not excuse a Pod that has passed it', () =>
    expect(outcome(pod('web', NOWHERE.spec.template.spec, { uid: 'uid' }), [node('n1'), webhook()])).toEqual([
      'certain no-matching-node',
    ]));

  test('is not shown by a pod that is older than it', () => {
    const at = (creationTimestamp) => [
      node('n1'),
      webhook({}, { creationTimestamp: '2030-01-02T00:00:00Z' }),
      admitted(deployment('api'), () => ({}), { creationTimestamp }),
    ];
    expect(outcome(NOWHERE, at('2030-01-01T00:00:00Z'))).toEqual(['possible no-matching-node']);
    expect(outcome(NOWHERE, at('2030-01-03T00:00:00Z'))).toEqual(['certain no-matching-node']);
  });
});

describe('a sidecar injector', () => {
  test.each(['shop', 'elsewhere'])('that a pod in namespace %s shows leaves a wrong selector certain', (namespace) => {
    const others = admitted(deployment('api'), inject).map((one) => ({
      ...one,
      metadata: { ...one.metadata, namespace },
    }));
    expect(outcome(NOWHERE, [node('n1'), webhook(), others])).toEqual(['certain no-matching-node']);
  });

  test("makes the workload's next pod larger", () => {
    const web = deployment('web', asking({ cpu: '1500m' }));
    expect(outcome(updated(web), [node('n1'), webhook(), admitted(web, inject)])).toEqual([
      'possible rollout-deadlock',
    ]);
    expect(outcome(updated(web), [node('n1'), webhook(), admitted(web, () => ({}))])).toEqual([]);
  });

  test('makes the first pod of a new workload larger', () =>
    expect(
      outcome(deployment('web', asking({ cpu: '3500m' })), [
        node('n1'),
        node('n2'),
        webhook(),
        admitted(deployment('api'), inject),
      ]),
    ).toEqual(['possible insufficient-resources']));

  test('does not excuse a request that is too large without the sidecar', () =>
    expect(
      outcome(deployment('web', asking({ cpu: '5' })), [node('n1'), webhook(), admitted(deployment('api'), inject)]),
    ).toEqual(['certain insufficient-resources']));
});

describe('a toleration that admission adds', () => {
  const tainted = node('n1', taint('tenant'));
  test("is carried over from the workload's own pod", () =>
    expect(outcome(updated(deployment('web')), [tainted, webhook(), admitted(deployment('web'), tolerate)])).toEqual(
      [],
    ));

  test('is not ruled out by a pod whose template has it already', () =>
    expect(
      outcome(deployment('web'), [tainted, webhook(), admitted(deployment('api', tolerate()), () => ({}))]),
    ).toEqual(['possible untolerated-taint']));

  test("to another workload's pod gives a doubt", () =>
    expect(doubts(deployment('web'), [tainted, webhook(), admitted(deployment('api'), tolerate)])).toEqual([
      'admission changed the tolerations of pod api-0, and may do the same here',
    ]));
});

describe('requests that admission lowers', () => {
  const web = deployment('web', asking({ cpu: '3' }));
  const lowered = admitted(web, () => ({ containers: [container(asking({ cpu: '100m' }).container)] }));
  test('are carried over while the template keeps them', () =>
    expect(outcome(updated(web, { replicas: 6 }), [node('n1'), webhook(), lowered])).toEqual([]));
  test('are doubted once the template changes them', () =>
    expect(outcome(deployment('web', asking({ cpu: '9' })), [node('n1'), webhook(), lowered])).toEqual([
      'possible insufficient-resources',
    ]));

  test.each([
    ['Auto', 'possible'],
    ['Off', 'certain'],
  ])('by a VPA in mode %s are %s', (updateMode, certainty) => {
    const vpa = object('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'web', {
      spec: { targetRef: { kind: 'Deployment', name: 'web' }, updatePolicy: { updateMode } },
    });
    expect(outcome(deployment('web', asking({ cpu: '9' })), [node('n1'), vpa])).toEqual([
      `${certainty} insufficient-resources`,
    ]);
  });
});

describe('the taint of a requested GPU', () => {
  const GPU = { container: { resources: { limits: { 'nvidia.com/gpu': 1 } } } };
  const gpuNode = (labels = {}) =>
    node('n1', { ...taint('nvidia.com/gpu'), labels, allocatable: { 'nvidia.com/gpu': '4' } });
  const gke = gpuNode({ 'cloud.google.com/gke-nodepool': 'gpu' });
  const plugin = () => ({ tolerations: [{ key: 'nvidia.com/gpu', operator: 'Exists', effect: 'NoSchedule' }] });

  test.each([
    ['the platform tolerates it', [gke], []],
    ['a pod shows the plugin', [gpuNode(), admitted(deployment('api', GPU), plugin)], []],
    ['a pod shows that the plugin is off', [gpuNode(), runningPod('api', 'n1', GPU)], ['certain untolerated-taint']],
    ['nothing shows the plugin', [gpuNode()], ['possible untolerated-taint']],
  ])('where %s', (_, cluster, expected) => expect(outcome(deployment('train', GPU), cluster)).toEqual(expected));

  test('is never assumed for a Pod that has passed admission', () =>
    expect(outcome(pod('train', GPU, { uid: 'uid' }), gke)).toEqual(['certain untolerated-taint']));
});
