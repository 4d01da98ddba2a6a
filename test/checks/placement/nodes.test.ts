import { describe, expect, it } from 'vitest';
import { evaluated } from '../../support/cluster.js';
import { container, daemonSet, deployment, job, node, object, pod, runningPod } from '../../support/objects.js';
import {
  asking,
  nodes,
  onlyFinding,
  outcome,
  priorityClass,
  running,
  taint,
  updated,
} from '../../support/scheduling.js';

const inPool = (pool) => ({ nodeSelector: { pool } });
const pooled = (name, pool, fields) => node(name, { labels: { pool }, ...fields });
const runtime = (fields) => object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'runsc', ...fields });

describe('selectors and taints', () => {
  it('suggests the label value that nodes have', () => {
    const finding = onlyFinding(pod('web', inPool('genral')), pooled('n1', 'general'));
    expect(finding).toMatchObject({ check: 'no-matching-node', field: 'spec.nodeSelector.pool' });
    expect(finding.fix).toBe('did you mean pool=general?');
  });

  it('reports the filter that removed the last nodes, and names them', () => {
    const finding = onlyFinding(pod('web', inPool('gpu')), [nodes(2), pooled('n3', 'gpu', taint('gpu'))]);
    expect(finding).toMatchObject({ check: 'untolerated-taint', certainty: 'certain' });
    expect(finding.message).toContain('the only node that otherwise suits it (n3)');
  });

  it.each([
    ['a cordon', { unschedulable: true }],
    ['a node condition', taint('node.kubernetes.io/not-ready')],
  ])('treats %s as transient', (_, fields) =>
    expect(outcome(pod('web'), node('n1', fields))).toEqual(['possible untolerated-taint']),
  );

  it('is certain when the cordoned node would not fit either', () => {
    const cluster = node('n1', { unschedulable: true });
    expect(outcome(pod('web', asking({ cpu: '5' })), cluster)).toEqual(['certain insufficient-resources']);
  });

  it('carries over a toleration of its current pods', () => {
    const web = deployment('web');
    const [stored, set, pod] = running(web, 'n1');
    const tolerating = { ...pod, spec: { ...pod.spec, tolerations: [{ key: 'team', operator: 'Exists' }] } };
    const given = (present) => outcome(updated(web), [node('n1', taint('team')), stored, set, present]);
    expect(given(tolerating)).toEqual([]);
    // Here the taint came after the pod.
    expect(given(pod)).toEqual(['certain untolerated-taint']);
  });

  it('stays certain of a selector that the update breaks', () => {
    const cluster = [pooled('n1', 'general'), running(deployment('web', inPool('general')), 'n1')];
    expect(outcome(deployment('web', inPool('genral')), cluster)).toEqual(['certain no-matching-node']);
  });

  it('lets a nodeName past NoSchedule, and not past NoExecute', () => {
    const named = pod('web', { nodeName: 'n1' });
    expect(outcome(named, node('n1', taint('team')))).toEqual([]);
    expect(outcome(named, node('n1', taint('team', 'NoExecute')))).toEqual(['certain untolerated-taint']);
    expect(outcome(named, node('n2'))).toEqual(['certain no-matching-node']);
  });

  it('knows that the scheduler ignores os.name', () => {
    const windows = node('w1', { labels: { 'kubernetes.io/os': 'windows' } });
    const apply = pod('web', { os: { name: 'windows' } });
    expect(outcome(apply, windows)).toEqual([]);
    expect(outcome(apply, [windows, node('n1')])).toEqual(['possible no-matching-node']);
    expect(outcome(apply, node('n1'))).toEqual(['certain no-matching-node']);
  });

  it("adds a namespace's declared default selector", () => {
    const declared = { defaultNodeSelectors: { shop: { pool: 'gone' } } };
    expect(outcome(pod('web'), node('n1'), { declared })).toEqual(['certain no-matching-node']);
  });

  it("adds a RuntimeClass's selector and tolerations", () => {
    const sandbox = runtime({ scheduling: { ...inPool('safe'), tolerations: [{ key: 'safe', operator: 'Exists' }] } });
    const apply = pod('web', { runtimeClassName: 'sandbox' });
    expect(outcome(apply, [sandbox, pooled('n1', 'safe', taint('safe'))])).toEqual([]);
    expect(outcome(apply, [sandbox, node('n1')])).toEqual(['certain no-matching-node']);
    expect(outcome(apply, node('n1', taint('safe')), { complete: false })).toEqual(['possible untolerated-taint']);
  });
});

describe('resources', () => {
  const CERTAIN = ['certain insufficient-resources'];
  const step = (name, cpu, fields) => container({ name, resources: { requests: { cpu } }, ...fields });
  const sidecar = step('side', '2', { restartPolicy: 'Always' });

  it.each([
    ['an exact fit', asking({ cpu: '4000m', memory: '8589934592' }), []],
    ['one byte more', asking({ memory: '8589934593' }), CERTAIN],
    ['a limit as the request', { container: { resources: { limits: { cpu: '5' } } } }, CERTAIN],
    ['init containers one at a time', { initContainers: [step('a', '3'), step('b', '3')] }, []],
    ['a sidecar beside a later init container', { initContainers: [sidecar, step('a', '3')] }, CERTAIN],
    ['a sidecar after an init container', { initContainers: [step('a', '3'), sidecar] }, []],
    ['a pod-level request', { resources: { requests: { cpu: '5' } } }, CERTAIN],
    ['an extended resource that no node has', asking({ 'example.com/dongle': '1' }), CERTAIN],
  ])('%s', (_, spec, expected) => expect(outcome(pod('web', spec), node('n1'))).toEqual(expected));

  it("adds a RuntimeClass's overhead and a LimitRange's defaults", () => {
    const apply = pod('web', { ...asking({ cpu: '4' }), runtimeClassName: 'sandbox' });
    expect(outcome(apply, [node('n1'), runtime({ overhead: { podFixed: { cpu: '1m' } } })])).toEqual(CERTAIN);
    const range = object('v1', 'LimitRange', 'sizes', { spec: { limits: [{ type: 'Container', max: { cpu: '8' } }] } });
    expect(outcome(pod('web'), [node('n1'), range])).toEqual(CERTAIN);
  });

  it('is only possible on a busy node, and nothing if it can preempt', () => {
    const busy = [node('n1'), runningPod('big', 'n1', asking({ cpu: '3' })), priorityClass('high', 1)];
    expect(outcome(pod('web', asking({ cpu: '2' })), busy)).toEqual(['possible insufficient-resources']);
    expect(outcome(pod('web', { ...asking({ cpu: '2' }), priorityClassName: 'high' }), busy)).toEqual([]);
  });

  it('counts pods', () => {
    const finding = onlyFinding(deployment('web', {}, { replicas: 100_000 }), nodes(3));
    expect(finding).toMatchObject({ certainty: 'certain', cause: 'pods', pods: { stuck: 99_670 } });
  });

  it('doubts a missing device when the change brings a plugin', () => {
    const plugin = daemonSet('plugin', { volumes: [{ name: 'sockets', hostPath: { path: '/var/lib/kubelet' } }] });
    expect(outcome([pod('web', asking({ 'example.com/dongle': '1' })), plugin], node('n1'))).toEqual([
      'possible insufficient-resources',
    ]);
  });
});

describe('other schedulers', () => {
  it('is never certain on placement', () => {
    const apply = pod('web', { schedulerName: 'batch', ...inPool('gone') });
    expect(outcome(apply, node('n1'))).toEqual(['possible no-matching-node', 'possible unknown-scheduler']);
  });

  it('knows a scheduler by its pods, or by declaration', () => {
    const apply = pod('web', { schedulerName: 'batch' });
    expect(outcome(apply, [node('n1'), runningPod('earlier', 'n1', { schedulerName: 'batch' })])).toEqual([]);
    expect(outcome(apply, node('n1'), { declared: { schedulers: ['batch'] } })).toEqual([]);
  });
});

describe('what wants no pod', () => {
  const broken = { ...inPool('gone'), container: { envFrom: [{ secretRef: { name: 'gone' } }] } };

  it('would be found if it did', () =>
    expect(outcome(deployment('web', broken), node('n1'))).toEqual([
      'certain missing-secret',
      'certain no-matching-node',
    ]));

  it.each([
    ['zero replicas', deployment('web', broken, { replicas: 0 })],
    ['a paused Deployment', deployment('web', broken, { paused: true })],
    ['a suspended Job', job('work', broken, { suspend: true })],
    ['a queued Job', job('work', broken, {}, { labels: { 'kueue.x-k8s.io/queue-name': 'team' } })],
    ['a gated pod', pod('web', { ...broken, schedulingGates: [{ name: 'later' }] })],
    ['a DaemonSet that matches no node', daemonSet('agent', broken)],
  ])('%s', (_, apply) => expect(outcome(apply, node('n1'))).toEqual([]));
});

it('leaves placement not checked in a view without a Node', () => {
  const { findings, notChecked } = evaluated(pod('web', inPool('gone')));
  expect(findings).toEqual([]);
  expect(notChecked).toContainEqual(
    expect.objectContaining({ check: 'placement', reason: 'the cluster view has no Node' }),
  );
});
