import { describe, expect, it } from 'vitest';
import { daemonSet, deployment, node, object, pod, runningPod } from '../../support/objects.js';
import {
  apartFrom,
  asking,
  csiNode,
  disk,
  HOST,
  mounting,
  near,
  nodes,
  outcome,
  pinnedTo,
  port,
  running,
  spread,
  taint,
  updated,
  ZONE,
  zoned,
} from '../../support/scheduling.js';

const autoscaler = object(
  'v1',
  'ConfigMap',
  'cluster-autoscaler-status',
  { data: { status: '' } },
  { namespace: 'kube-system' },
);
const pool = ({ labels, limits, used, ...spec } = {}) =>
  object('karpenter.sh/v1', 'NodePool', 'main', {
    spec: { limits, template: { metadata: { labels }, spec } },
    status: { resources: used },
  });
const LVM_NODE = 'topology.topolvm.io/node';
const busy = [node('n1'), runningPod('big', 'n1', asking({ cpu: '3' }))];
const selecting = (nodeSelector) => pod('web', { nodeSelector });

describe('cluster-autoscaler', () => {
  it.each([
    ['a full cluster', pod('web', asking({ cpu: '2' })), busy],
    ['more replicas than nodes', deployment('web', { ...port(), ...apartFrom('web') }, { replicas: 9 }), nodes(2)],
    ['a cordoned node', pod('web'), node('n1', { unschedulable: true })],
    ['a surge pod', updated(deployment('web', port())), [node('n1'), running(deployment('web', port()), 'n1')]],
  ])('is expected to add a node for %s', (_, apply, cluster) => {
    expect(outcome(apply, cluster)).toHaveLength(1);
    expect(outcome(apply, [cluster, autoscaler])).toEqual([]);
    expect(outcome(apply, cluster, { declared: { autoscaling: 'on' } })).toEqual([]);
    expect(outcome(apply, [cluster, autoscaler], { declared: { autoscaling: 'off' } })).toHaveLength(1);
  });

  it.each([
    ['a larger pod', pod('web', asking({ cpu: '64' })), nodes(1), 'insufficient-resources'],
    ['an unknown label', selecting({ pool: 'gpu' }), nodes(1), 'no-matching-node'],
    [
      'a port that a DaemonSet has',
      pod('web', port()),
      [node('n1'), running(daemonSet('edge', port()), 'n1')],
      'host-port-conflict',
    ],
    ['one more zone', deployment('web', apartFrom('web', ZONE), { replicas: 3 }), zoned('a', 'b'), 'pod-affinity'],
  ])('may have a group for %s', (_, apply, cluster, check) =>
    expect(outcome(apply, [cluster, autoscaler])).toEqual([`possible ${check}`]),
  );
});

describe('signs of cluster-autoscaler', () => {
  const web = pod('web', asking({ cpu: '2' }));
  const elsewhere = { namespace: 'autoscaling' };
  const status = (text) => ({ ...autoscaler, data: { status: text } });

  it.each([
    ['its status in another namespace', { ...autoscaler, metadata: { ...autoscaler.metadata, ...elsewhere } }],
    ['its Deployment', deployment('ca-aws-cluster-autoscaler', {}, {}, elsewhere)],
    ['its pod', runningPod('cluster-autoscaler-5d4f-x2k9', 'n1', {}, elsewhere)],
  ])('include %s', (_, sign) => expect(outcome(web, [busy, sign])).toEqual([]));

  it('do not include its operator', () =>
    expect(outcome(web, [busy, deployment('cluster-autoscaler-operator')])).toHaveLength(1));

  it.each([
    (size) => `- name: main\n  health:\n    cloudProviderTarget: ${size}\n    minSize: 1\n    maxSize: 5\n`,
    (size) =>
      `Name: main\nHealth: Healthy (ready=${size} cloudProviderTarget=${size} (minSize=1, maxSize=5))\nScaleUp: NoActivity (ready=${size} cloudProviderTarget=${size})\n`,
  ])('show when every group is at its maximum (%#)', (group) => {
    expect(outcome(web, [busy, status(group(5) + group(5))])).toEqual(['possible insufficient-resources']);
    expect(outcome(web, [busy, status(group(5) + group(4))])).toEqual([]);
  });
});

describe('a scale-up in zones', () => {
  const oneInEach = deployment('web', { ...asking({ cpu: '2' }), ...apartFrom('web', ZONE) }, { replicas: 3 });
  const allowing = (...values) => pool({ requirements: [{ key: ZONE, operator: 'In', values }] });

  it('adds capacity in a full zone', () => {
    const cluster = [zoned('a', 'b', 'c'), busy[1]];
    expect(outcome(oneInEach, [cluster, autoscaler])).toEqual([]);
    expect(outcome(oneInEach, [cluster, allowing('a')])).toEqual([]);
  });

  it('adds capacity in the zone that a pod affinity needs', () => {
    const web = pod('web', { ...asking({ cpu: '2' }), ...near('big', ZONE) });
    expect(outcome(web, [zoned('a', 'b'), busy[1], autoscaler])).toEqual([]);
    expect(outcome(web, [zoned('a', 'b'), busy[1], allowing('b')])).toEqual(['possible insufficient-resources']);
  });

  it('adds capacity for a pod to which another pod of the change has affinity', () => {
    const change = [deployment('db', asking({ cpu: '3' })), deployment('api', near('db')), deployment('web')];
    expect(outcome(change, [busy, autoscaler])).toEqual([]);
  });

  it("includes a pool's zones that have no node yet", () => {
    expect(outcome(oneInEach, [zoned('a'), allowing('a', 'b', 'c')])).toEqual([]);
    expect(outcome(oneInEach, [zoned('a'), allowing('a', 'b')])).toEqual(['possible pod-affinity']);
  });

  it('adds no zone unless a pool allows it', () => {
    const web = deployment('web', spread('web', ZONE, { minDomains: 3 }), { replicas: 3 });
    expect(outcome(web, [zoned('a', 'b'), autoscaler])).toEqual(['possible topology-spread']);
    expect(outcome(web, [zoned('a', 'b'), allowing('a', 'b')])).toEqual(['possible topology-spread']);
    expect(outcome(web, [zoned('a', 'b'), allowing('a', 'b', 'c')])).toEqual([]);
  });
});

describe.each([
  ['cluster-autoscaler', autoscaler],
  ['Karpenter', pool()],
])('new nodes from %s', (_, scaler) => {
  const disks = [zoned('a', 'b'), csiNode('n1'), disk('one', pinnedTo(ZONE, 'a')), disk('two', pinnedTo(ZONE, 'b'))];
  it.each([
    [
      "a DaemonSet's blocked node",
      daemonSet('edge', port()),
      [node('n1'), runningPod('holder', 'n1', port())],
      'host-port-conflict',
    ],
    ['disks in two zones', pod('db', mounting('one', 'two')), disks, 'volume-zone-conflict'],
    [
      'a selector against its disk',
      pod('db', { ...mounting('one'), nodeSelector: { [ZONE]: 'b' } }),
      disks,
      'volume-zone-conflict',
    ],
    ['a pod pinned to a tainted node', selecting({ [HOST]: 'n1' }), node('n1', taint('team')), 'untolerated-taint'],
    [
      "a pod too large for its local volume's node",
      pod('db', { ...mounting('one'), ...asking({ cpu: '8' }) }),
      [node('n1', { labels: { [LVM_NODE]: 'n1' } }), csiNode('n1'), disk('one', pinnedTo(LVM_NODE, 'n1'))],
      'insufficient-resources',
    ],
    ['affinity to an absent pod', pod('web', near('db')), nodes(1), 'pod-affinity'],
  ])('do not help %s', (_name, apply, cluster, check) =>
    expect(outcome(apply, [cluster, scaler])).toEqual([`certain ${check}`]),
  );
});

describe('Karpenter', () => {
  const NO_NODE = ['certain no-matching-node'];
  const zones = (...values) => ({ requirements: [{ key: ZONE, operator: 'In', values }] });

  it.each([
    ['a label of the pool', { pool: 'gpu' }, pool({ labels: { pool: 'gpu' } }), []],
    ['another value', { pool: 'gpu' }, pool({ labels: { pool: 'web' } }), NO_NODE],
    ['a custom key that it does not mention', { pool: 'gpu' }, pool(), NO_NODE],
    [
      'a custom key that may be anything',
      { pool: 'gpu' },
      pool({ requirements: [{ key: 'pool', operator: 'Exists' }] }),
      [],
    ],
    ['a well-known key that it does not mention', { 'kubernetes.io/arch': 'arm64' }, pool(), []],
    ['a node group of the cloud', { 'eks.amazonaws.com/nodegroup': 'old' }, pool(), NO_NODE],
    ['a key that only looks well known', { 'node.kubernetes.io/lifecycle': 'spot' }, pool(), NO_NODE],
    ['a zone that it allows', { [ZONE]: 'c' }, pool(zones('b', 'c')), []],
    ['a zone that it does not', { [ZONE]: 'c' }, pool(zones('a')), NO_NODE],
    ['a pool with a taint', { [ZONE]: 'c' }, pool(taint('team')), NO_NODE],
    ['a pool with a start-up taint', { [ZONE]: 'c' }, pool({ startupTaints: taint('cni').taints }), []],
    [
      'a pool at its limit',
      { [ZONE]: 'c' },
      pool({ limits: { cpu: '8' }, used: { cpu: '8' } }),
      ['possible no-matching-node'],
    ],
  ])('%s', (_, selector, nodePool, expected) =>
    expect(outcome(selecting(selector), [node('n1'), nodePool])).toEqual(expected),
  );

  it("provisions a node that fits the pod, up to the pool's limit", () => {
    const huge = pod('web', asking({ cpu: '64' }));
    expect(outcome(huge, [node('n1'), pool()])).toEqual([]);
    expect(outcome(huge, [node('n1'), pool({ limits: { cpu: '32' } })])).toEqual(['certain insufficient-resources']);
  });

  it('is known by its nodes when its pools cannot be seen', () => {
    const made = node('n1', { labels: { 'karpenter.sh/nodepool': 'main' } });
    expect(outcome(selecting({ pool: 'gpu' }), made)).toEqual(['possible no-matching-node']);
  });
});

describe('nodes on demand', () => {
  it('Fargate', () => {
    const key = 'eks.amazonaws.com/compute-type';
    expect(outcome(deployment('web'), node('fargate-1', { labels: { [key]: 'fargate' }, ...taint(key) }))).toEqual([]);
  });
  it('Fargate beside other nodes, only for namespaces that run on it', () => {
    const key = 'eks.amazonaws.com/compute-type';
    const cluster = [busy, node('fargate-1', { labels: { [key]: 'fargate' }, ...taint(key) })];
    const web = pod('web', asking({ cpu: '2' }));
    expect(outcome(web, cluster)).toEqual(['possible insufficient-resources']);
    expect(outcome(web, [cluster, runningPod('api', 'fargate-1')])).toEqual([]);
  });
  it('GKE Autopilot', () => expect(outcome(pod('web', asking({ cpu: '16' })), node('gk3-shop-1'))).toEqual([]));
  it('a virtual node', () => {
    const virtual = node('virtual', { labels: { type: 'virtual-kubelet' }, ...taint('virtual-kubelet.io/provider') });
    expect(outcome(pod('web'), virtual)).toEqual(['possible untolerated-taint']);
  });
});

describe('workloads that compete for a host port, where nodes may be added', () => {
  const pinned = deployment('b', { ...port(), nodeSelector: { [HOST]: 'n1' } });

  it.each([
    ['a Deployment can move to a new node', deployment('a', port()), false],
    ['a DaemonSet cannot', daemonSet('a', port()), true],
  ])('%s', (_, competitor, isCertain) => {
    expect(outcome([competitor, pinned], node('n1'))).toContain('certain host-port-conflict');
    expect(outcome([competitor, pinned], [node('n1'), autoscaler]).includes('certain host-port-conflict')).toBe(
      isCertain,
    );
  });
});
