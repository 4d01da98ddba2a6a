// Where the differential test, or a closer look in the lab, showed that Kubernetes does otherwise.
import { describe, expect, it } from 'vitest';
import { daemonSet, deployment, node, object, pod, runningPod, statefulSet } from '../support/objects.js';
import {
  apartFrom,
  asking,
  claim,
  csiNode,
  DRIVER,
  HOST,
  mounting,
  nodes,
  onlyFinding,
  outcome,
  pinnedTo,
  running,
  spread,
  storageClass,
  taint,
  updated,
  volume,
  ZONE,
  zoned,
} from '../support/scheduling.js';

const webPod = (name, nodeName) => runningPod(name, nodeName, {}, { labels: { app: 'web' } });

describe('topology spread', () => {
  it('counts a cordoned node as a domain until it has its taint, even with nodeTaintsPolicy: Honor', () => {
    const web = pod('web', spread('web', HOST, { nodeTaintsPolicy: 'Honor' }));
    const cluster = (fields) => [node('n1'), webPod('old', 'n1'), node('n2', { unschedulable: true, ...fields })];
    expect(outcome(web, cluster({}))).toEqual(['possible topology-spread']);
    expect(outcome(web, cluster(taint('node.kubernetes.io/unschedulable')))).toEqual([]);
  });

  it("holds a DaemonSet's pods to the skew when they ignore their node affinity", () => {
    const agent = (nodeAffinityPolicy) => daemonSet('agent', spread('agent', ZONE, { nodeAffinityPolicy }));
    const cluster = zoned('a', 'a', 'a', 'b');
    expect(onlyFinding(agent('Ignore'), cluster)).toMatchObject({
      check: 'topology-spread',
      pods: { stuck: 1, wanted: 4 },
    });
    expect(outcome(agent('Honor'), cluster)).toEqual([]);
  });

  it("gives a DaemonSet's pod one domain, which is fewer than minDomains", () => {
    const agent = daemonSet('agent', spread('web', ZONE, { minDomains: 2 }));
    const cluster = [zoned('a', 'a', 'b'), webPod('one', 'n1')];
    expect(outcome(agent, [cluster, webPod('two', 'n2')])).toEqual([]);
    expect(onlyFinding(agent, [cluster, webPod('two', 'n1')])).toMatchObject({ pods: { stuck: 1, wanted: 3 } });
  });
});

it("makes a DaemonSet's pods even on nodes that its RuntimeClass rules out", () => {
  const sandbox = object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', {
    scheduling: { nodeSelector: { [ZONE]: 'a' } },
  });
  const agent = (nodeSelector) => daemonSet('agent', { runtimeClassName: 'sandbox', nodeSelector });
  const cluster = [zoned('a', 'b'), sandbox];
  expect(onlyFinding(agent({}), cluster)).toMatchObject({
    check: 'no-matching-node',
    message: `RuntimeClass sandbox makes its pods select ${ZONE}=a, which rules out 1 of the 2 nodes it targets`,
    certainty: 'certain',
    pods: { stuck: 1, wanted: 2 },
  });
  expect(outcome(agent({ [ZONE]: 'a' }), cluster)).toEqual([]);
});

it('charges a pod with empty pod-level resources as BestEffort, whatever its containers ask', () => {
  const quota = object('v1', 'ResourceQuota', 'idle', { spec: { hard: { pods: 0 }, scopes: ['BestEffort'] } });
  const web = (resources) => pod('web', { ...asking({ cpu: '1' }), resources });
  expect(outcome(web({}), [node('n1'), quota])).toEqual(['certain quota-exceeded']);
  expect(outcome(web(undefined), [node('n1'), quota])).toEqual([]);
});

describe('claims that wait for their first pod', () => {
  const late = { volumeBindingMode: 'WaitForFirstConsumer' };
  const localClass = storageClass('local', { ...late, provisioner: 'kubernetes.io/no-provisioner' });
  const localVolume = (name, nodeName) =>
    volume(name, { storageClassName: 'local', csi: undefined, local: { path: '/mnt' }, ...pinnedTo(HOST, nodeName) });
  const localClaim = (name) => claim(name, { storageClassName: 'local' });

  it('need a volume each on the same node', () => {
    const cluster = [nodes(2), localClass, localClaim('data'), localClaim('logs'), localVolume('one', 'n1')];
    const db = pod('db', mounting('data', 'logs'));
    expect(outcome(db, [cluster, localVolume('two', 'n2')])).toEqual(['certain unbound-claim']);
    expect(outcome(db, [cluster, localVolume('two', 'n1')])).toEqual([]);
  });

  it('tie all replicas to the local volume that the first one gets', () => {
    const cluster = [nodes(2), localClass, localClaim('data'), localVolume('one', 'n1'), localVolume('two', 'n2')];
    const web = (spec) => deployment('web', { ...mounting('data'), ...spec }, { replicas: 2 });
    expect(outcome(web(apartFrom('web')), cluster)).toEqual(['possible volume-zone-conflict']);
    expect(outcome(web({}), cluster)).toEqual([]);
  });

  it('tie all replicas to the zone where the first one lands', () => {
    const cluster = (...zones) => [
      zoned(...zones),
      ['n1', 'n2'].map((name) => csiNode(name, { topologyKeys: [ZONE] })),
      object('storage.k8s.io/v1', 'CSIDriver', DRIVER, { spec: { attachRequired: false } }),
      storageClass('zonal', late),
      claim('data', { storageClassName: 'zonal' }),
    ];
    const web = deployment('web', { ...mounting('data'), ...apartFrom('web') }, { replicas: 2 });
    expect(outcome(web, cluster('a', 'b'))).toEqual(['possible volume-zone-conflict']);
    expect(outcome(web, cluster('a', 'a'))).toEqual([]);
  });
});

describe('rollouts', () => {
  it("hang when a StatefulSet's new pod is repelled by the old ones that it replaces later", () => {
    const before = statefulSet('db', apartFrom('db'), { replicas: 2 });
    const moved = statefulSet('db', { nodeSelector: { [HOST]: 'n1' } }, { replicas: 2 });
    expect(outcome(moved, [nodes(2), running(before, 'n1', 'n2')])).toEqual(['certain rollout-deadlock']);
    expect(outcome(updated(before), [nodes(2), running(before, 'n1', 'n2')])).toEqual([]);
  });

  it("hang when two Deployments' old pods leave neither room to surge", () => {
    const both = ['web', 'api'].map((name) => deployment(name, asking({ cpu: '2' })));
    const cluster = [node('n1'), both.map((one) => running(one, 'n1'))];
    const change = both.map((one) => updated(one));
    expect(outcome(change, cluster)).toEqual(['possible rollout-deadlock', 'possible rollout-deadlock']);
    expect(outcome(change, [cluster, node('n2', { allocatable: { cpu: '2' } })])).toEqual([]);
  });

  it('hang when a new workload of the same change takes the room to surge', () => {
    const web = deployment('web', asking({ cpu: '2' }));
    const change = [updated(web), deployment('api', asking({ cpu: '2' }))];
    expect(outcome(change, [node('n1'), running(web, 'n1')])).toEqual(['possible rollout-deadlock']);
  });
});
