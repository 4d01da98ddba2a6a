import { describe, expect, it } from 'vitest';
import { container, daemonSet, deployment, job, node, ownedBy, pod, runningPod } from '../../support/objects.js';
import { nodes, onlyFinding, outcome, port, priorityClass, running, taint } from '../../support/scheduling.js';

const CERTAIN = ['certain host-port-conflict'];
const POSSIBLE = ['possible host-port-conflict'];
const held = (spec = port(), metadata = {}) => [node('n1'), runningPod('holder', 'n1', spec, metadata)];

describe('what counts as a clash', () => {
  const sidecar = container({ name: 'side', restartPolicy: 'Always', ...port().container });
  it.each([
    ['the same port', port(), port(), CERTAIN],
    ['another protocol', port(80, { protocol: 'UDP' }), port(), []],
    ['two addresses', port(80, { hostIP: '10.0.0.1' }), port(80, { hostIP: '10.0.0.2' }), []],
    ['an address and the wildcard', port(80, { hostIP: '10.0.0.1' }), port(), CERTAIN],
    ['an address and ::', port(80, { hostIP: '10.0.0.1' }), port(80, { hostIP: '::' }), []],
    ['hostNetwork', { hostNetwork: true, container: { ports: [{ containerPort: 80 }] } }, port(), CERTAIN],
    ['a sidecar', { initContainers: [sidecar] }, port(), CERTAIN],
    ['a plain init container', { initContainers: [container({ name: 'init', ...port().container })] }, port(), []],
  ])('%s', (_, mine, theirs, expected) => expect(outcome(pod('web', mine), held(theirs))).toEqual(expected));
});

describe('who holds the port', () => {
  const ingress = daemonSet('ingress', port());
  const [stored, ...ingressPods] = running(ingress, 'n1');

  it('tells apart equal controllers in two namespaces', () => {
    const holder = (namespace, nodeName) => runningPod('holder', nodeName, port(), { namespace, ...ownedBy(ingress) });
    const cluster = [node('n1'), node('n2'), holder('east', 'n1'), holder('west', 'n2')];
    expect(onlyFinding(pod('web', port()), cluster).message).toContain('east/ingress and DaemonSet west/ingress');
  });

  it('ignores a finished pod', () => {
    const finished = { ...runningPod('holder', 'n1', port()), status: { phase: 'Succeeded' } };
    expect(outcome(pod('web', port()), [node('n1'), finished])).toEqual([]);
  });

  it("is only possible for a terminating pod, or a Job's", () => {
    expect(outcome(pod('web', port()), held(port(), { deletionTimestamp: '2026-01-01T00:00:00Z' }))).toEqual(POSSIBLE);
    expect(outcome(pod('web', port()), [node('n1'), running(job('once', port()), 'n1')])).toEqual(POSSIBLE);
  });

  it('is only possible once the owner is gone or replaced', () => {
    const apply = daemonSet('envoy', port());
    const namesake = { ...stored, metadata: { ...stored.metadata, uid: 'another' } };
    expect(outcome(apply, [node('n1'), stored, ingressPods])).toEqual(CERTAIN);
    expect(outcome(apply, [node('n1'), running(daemonSet('logs')), ingressPods])).toEqual(POSSIBLE);
    expect(outcome(apply, [node('n1'), namesake, ingressPods])).toEqual(POSSIBLE);
  });

  it('does not take an owner for gone when its kind was never listed', () => {
    expect(outcome(deployment('envoy', port()), [node('n1'), ingressPods])).toEqual(CERTAIN);
  });

  it('frees the port of a holder that the change deletes or scales to zero', () => {
    expect(outcome(pod('web', port()), [node('n1'), stored, ingressPods], { deleted: [stored] })).toEqual([]);
    const old = deployment('old', port());
    const apply = [pod('web', port()), deployment('old', port(), { replicas: 0 })];
    expect(outcome(apply, [node('n1'), running(old, 'n1')])).toEqual([]);
  });

  it('is curable only if one release manages both', () => {
    const release = (name) => ({ annotations: { 'meta.helm.sh/release-name': name } });
    const cluster = [node('n1'), running(daemonSet('ingress', port(), {}, release('edge')), 'n1')];
    expect(onlyFinding(daemonSet('envoy', port(), {}, release('edge')), cluster).curable).toBe(true);
    expect(onlyFinding(daemonSet('envoy', port(), {}, release('mesh')), cluster).curable).toBe(false);
  });

  it('names a holder in another namespace', () => {
    expect(onlyFinding(pod('web', port()), held(port(), { namespace: 'bank' })).message).toContain('Pod bank/holder');
  });

  it("treats a pod of a controller's older revision as transient", () => {
    const [web, ...rest] = running(deployment('web', port()), 'n1');
    const next = { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata: { name: 'web-def' } };
    const surge = pod('web-def-x', port(), { labels: { app: 'web', 'pod-template-hash': 'def' }, ...ownedBy(next) });
    expect(outcome(surge, [node('n1'), web, rest])).toEqual(POSSIBLE);
  });
});

describe('preemption', () => {
  const urgent = pod('web', { ...port(), priorityClassName: 'high' });
  it('lets a higher priority in', () => expect(outcome(urgent, [held(), priorityClass('high', 10)])).toEqual([]));
  it('needs a strictly lower victim', () =>
    expect(outcome(urgent, [held({ ...port(), priority: 10 }), priorityClass('high', 10)])).toEqual(CERTAIN));
  it('respects preemptionPolicy', () =>
    expect(outcome(urgent, [held(), priorityClass('high', 10, { preemptionPolicy: 'Never' })])).toEqual(CERTAIN));
  it('applies the global default class', () =>
    expect(outcome(pod('web', port()), [held(), priorityClass('usual', 5, { globalDefault: true })])).toEqual([]));
  it('assumes that an unknown PriorityClass can preempt', () =>
    expect(outcome(urgent, held(), { complete: false })).toEqual([]));
  it('is not done by the kubelet for an ordinary pod', () => {
    const named = pod('web', { ...port(), priorityClassName: 'high', nodeName: 'n1' });
    expect(onlyFinding(named, [held(), priorityClass('high', 10)]).symptom).toContain('rejected by the kubelet');
  });
});

describe('DaemonSets', () => {
  it('counts the blocked nodes', () => {
    const finding = onlyFinding(daemonSet('edge', port()), [nodes(3), runningPod('holder', 'n2', port())]);
    expect(finding).toMatchObject({ certainty: 'certain', pods: { stuck: 1, wanted: 3 } });
    expect(finding.message).toContain('1 of the 3 nodes it targets');
  });

  it('targets cordoned nodes, and not tainted ones', () => {
    const holder = runningPod('holder', 'n1', port());
    expect(outcome(daemonSet('edge', port()), [node('n1', { unschedulable: true }), holder])).toEqual(CERTAIN);
    expect(outcome(daemonSet('edge', port()), [node('n1', taint('gpu')), holder])).toEqual([]);
  });

  it('gives one finding for each cause', () => {
    const spec = { container: { ...port().container, resources: { requests: { cpu: '2' } } } };
    const cluster = [nodes(2), node('small', { allocatable: { cpu: '1' } }), runningPod('holder', 'n1', port())];
    expect(outcome(daemonSet('edge', spec), cluster)).toEqual([...CERTAIN, 'certain insufficient-resources']);
  });
});

describe('replicas', () => {
  it('says how many fit', () => {
    const finding = onlyFinding(deployment('web', port(), { replicas: 5 }), nodes(3));
    expect(finding).toMatchObject({ certainty: 'certain', pods: { stuck: 2, wanted: 5 } });
    expect(finding.message).toContain('3 of the 5 new pods fit');
  });

  it('counts only the new pods of a scale-up', () => {
    const cluster = [nodes(2), running(deployment('web', port(), { replicas: 2 }), 'n1', 'n2')];
    expect(onlyFinding(deployment('web', port(), { replicas: 3 }), cluster).pods).toEqual({ stuck: 1, wanted: 1 });
  });

  it("lets a Job's pods run one after another", () => {
    expect(outcome(job('work', port(), { parallelism: 3 }), nodes(2))).toEqual(POSSIBLE);
    expect(outcome(job('work', port(), { parallelism: 3, completions: 2 }), nodes(2))).toEqual([]);
  });

  it('answers for two billion replicas without placing them', () => {
    const { pods } = onlyFinding(deployment('web', port(), { replicas: 2_000_000_000 }), nodes(3));
    expect(pods.stuck).toBe(1_999_999_997);
  });
});

it('names the same few of many holders, whatever their order', () => {
  const all = nodes(70);
  const holders = all.map(({ metadata: { name } }) => runningPod(`on-${name}`, name, port()));
  const { message } = onlyFinding(pod('web', port()), [all, holders]);
  expect(message).toContain('by Pod shop/on-n1, Pod shop/on-n10, Pod shop/on-n11 and many more');
  expect(onlyFinding(pod('web', port()), [all.toReversed(), holders]).message).toBe(message);
});
