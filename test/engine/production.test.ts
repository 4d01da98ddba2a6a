// Shapes that production clusters have, and small test clusters seldom do.
import { describe, expect, it } from 'vitest';
import { judged } from '../support/cluster.js';
import { daemonSet, deployment, job, node, object, pod, statefulSet } from '../support/objects.js';
import {
  apartFrom,
  asking,
  claim,
  claimSpec,
  csiNode,
  disk,
  HOST,
  mounting,
  near,
  nodes,
  onlyFinding,
  outcome,
  pinnedTo,
  port,
  running,
  spread,
  storageClass,
  taint,
  updated,
  volume,
  ZONE,
  zoned,
} from '../support/scheduling.js';

const withDisks = (spec, replicas) =>
  statefulSet(
    'db',
    { container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] }, ...spec },
    {
      replicas,
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec() }],
    },
  );
const disksIn = (...zones) => [
  csiNode('n1'),
  zones.map((zone, ordinal) => disk(`data-db-${ordinal}`, pinnedTo(ZONE, zone))),
];

describe('a StatefulSet whose disks exist', () => {
  it('scales up within its spread when a lower ordinal fills the empty zone first', () => {
    const db = (replicas) => withDisks(spread('db', ZONE), replicas);
    const cluster = [zoned('a', 'b', 'c'), running(db(2), 'n1', 'n2')];
    expect(outcome(db(4), [cluster, disksIn('a', 'b', 'c', 'a')])).toEqual([]);
    expect(outcome(db(4), [cluster, disksIn('a', 'b', 'a', 'a')])).toEqual(['possible topology-spread']);
  });

  it('cannot keep two pods apart whose disks share a zone with one node', () => {
    const db = withDisks(apartFrom('db'), 3);
    expect(outcome(db, [zoned('a', 'b', 'c'), disksIn('a', 'b', 'b')])).toEqual(['certain pod-affinity']);
    expect(outcome(db, [zoned('a', 'b', 'b'), disksIn('a', 'b', 'b')])).toEqual([]);
  });
});

describe('updates', () => {
  const withControlPlane = [nodes(2), node('control', taint('node-role.kubernetes.io/control-plane'))];

  it('hang for certain when the surge pod breaks the spread', () => {
    const web = deployment('web', spread('web', HOST), { replicas: 2 });
    expect(outcome(updated(web), [withControlPlane, running(web, 'n1', 'n2')])).toEqual(['certain rollout-deadlock']);
  });

  it.each([
    ['affinity to an absent pod', near('db'), 'certain pod-affinity'],
    ['a spread that a tainted node caps', spread('web', HOST), 'certain topology-spread'],
  ])('that add %s are no better for their old pods', (_, spec, expected) => {
    const web = (fields) => deployment('web', fields, { replicas: 3 });
    expect(outcome(web(spec), [withControlPlane, running(web({}), 'n1', 'n1', 'n2')])).toEqual([expected]);
  });

  it('start nothing by themselves under OnDelete', () => {
    const db = (spec, replicas = 1) => statefulSet('db', spec, { replicas, updateStrategy: { type: 'OnDelete' } });
    const cluster = [nodes(1), running(db({}), 'n1')];
    expect(outcome(db(asking({ cpu: '64' })), cluster)).toEqual(['possible insufficient-resources']);
    expect(outcome(db(asking({ cpu: '64' }), 2), cluster)).toEqual(['certain insufficient-resources']);
  });

  it('may be rollbacks when the view has pods of two revisions and no ReplicaSet', () => {
    const good = deployment('web', port());
    const [, , serving] = running(good, 'n1');
    const [stored, , made] = running(updated(good), undefined);
    const labels = { app: 'web', 'pod-template-hash': 'new' };
    const ownerReferences = [{ ...made.metadata.ownerReferences[0], name: 'web-new' }];
    const stuck = { ...made, metadata: { ...made.metadata, name: 'web-new-0', labels, ownerReferences }, status: {} };
    const outcomeOf = (next) => outcome(next, [nodes(1), stored, serving, stuck], { complete: false });
    expect(outcomeOf(good)).toEqual([]);
    const third = deployment('web', { container: { ...port().container, image: 'registry.test/app:3' } });
    expect(outcomeOf(third)).toEqual(['certain rollout-deadlock']);
  });

  it('are not checked when the view has the pods and not their workload', () => {
    const web = deployment('web', port());
    const cluster = [nodes(1), running(web, 'n1').filter(({ kind }) => kind === 'Pod')];
    const reasons = judged(updated(web), cluster, { complete: false }).notChecked.map(({ reason }) => reason);
    expect(reasons).toContainEqual(expect.stringContaining('its rollout cannot be simulated'));
  });

  it('name the other holders of a quota that has no room to surge', () => {
    const web = deployment('web');
    const quota = object('v1', 'ResourceQuota', 'budget', { spec: { hard: { pods: '3' } } });
    const cluster = [nodes(1), quota, running(web, 'n1'), running(deployment('api', {}, { replicas: 2 }), 'n1', 'n1')];
    expect(onlyFinding(updated(web), cluster).message).toContain('the old pods hold 1 of that and others 2');
  });
});

describe('a Job whose namesake has finished', () => {
  const migrate = (metadata) => job('migrate', asking({ cpu: '64' }), {}, metadata);
  const finished = (written) => {
    const stored = structuredClone(written);
    Object.assign(stored.spec.template.metadata.labels, {
      'job-name': 'migrate',
      'batch.kubernetes.io/controller-uid': 'u',
    });
    const status = { conditions: [{ type: 'Complete', status: 'True' }] };
    return [nodes(1), { ...stored, metadata: { ...stored.metadata, uid: 'u' }, status }];
  };
  const TOO_LARGE = ['certain insufficient-resources'];

  it('does not run again unchanged', () => expect(outcome(migrate(), finished(migrate()))).toEqual([]));
  it('runs with another template', () => expect(outcome(updated(migrate()), finished(migrate()))).toEqual(TOO_LARGE));
  it('runs as a hook', () => {
    const hook = migrate({ annotations: { 'helm.sh/hook': 'pre-upgrade' } });
    expect(outcome(hook, finished(hook))).toEqual(TOO_LARGE);
  });
});

describe('workloads in one change', () => {
  const labelled = (name, spec, replicas) => {
    const workload = deployment(name, spec, { replicas, selector: { matchLabels: { name } } });
    workload.spec.template.metadata.labels = { app: 'db', name };
    return workload;
  };

  it('cannot all run with more pods to keep apart than nodes', () => {
    const change = ['primary', 'replica'].map((name) => labelled(name, apartFrom('db'), 2));
    expect(outcome(change, nodes(3))).toEqual(['certain pod-affinity']);
    expect(outcome(change, nodes(4))).toEqual([]);
  });

  it('may be unlucky when only some placements keep them apart', () => {
    const change = [deployment('api', {}, { replicas: 2 }), deployment('web', apartFrom('api'))];
    expect(outcome(change, nodes(2))).toEqual(['possible pod-affinity']);
  });

  it('cannot share a ReadWriteOncePod claim, nor a disk from two nodes', () => {
    const cluster = (fields) => [nodes(2), csiNode('n1'), disk('data', fields)];
    const user = (name, nodeSelector) => deployment(name, { ...mounting('data'), nodeSelector });
    const anywhere = [user('api'), user('web')];
    expect(outcome(anywhere, cluster({ accessModes: ['ReadWriteOncePod'] }))).toEqual(['certain volume-in-use']);
    expect(outcome(anywhere, cluster())).toEqual(['possible volume-in-use']);
    expect(outcome([user('api', { [HOST]: 'n1' }), user('web', { [HOST]: 'n2' })], cluster())).toEqual([
      'certain volume-in-use',
    ]);
  });

  it('are spread as the scheduler spreads them, and compete only when room is short', () => {
    const change = (replicas) => [
      daemonSet('agent', asking({ cpu: '500m' })),
      deployment('web', asking({ cpu: '1' }), { replicas }),
    ];
    expect(outcome(change(5), nodes(3))).toEqual([]);
    expect(outcome(change(10), nodes(3))).toEqual(['possible insufficient-resources']);
  });

  it('cannot both have the one static volume', () => {
    const change = ['api', 'web'].map((name) => [
      claim(name, { storageClassName: 'manual' }),
      pod(name, mounting(name)),
    ]);
    expect(outcome(change, [nodes(1), volume('one', { storageClassName: 'manual' })])).toEqual([
      'certain unbound-claim',
    ]);
  });

  it('may wait for a pod that an operator makes', () => {
    const database = object('postgresql.cnpg.io/v1', 'Cluster', 'orders', { spec: { instances: 1 } });
    expect(outcome([pod('web', near('orders')), database], nodes(1))).toEqual(['possible pod-affinity']);
  });
});

describe('what admission adds', () => {
  it("closes no node to a DaemonSet, so a RuntimeClass's selector leaves pods Pending", () => {
    const scheduling = { nodeSelector: { sandbox: 'yes' } };
    const cluster = [
      node('n1'),
      node('n2', { labels: scheduling.nodeSelector }),
      object('node.k8s.io/v1', 'RuntimeClass', 'kata', { scheduling }),
    ];
    const agent = (fields) => daemonSet('agent', { runtimeClassName: 'kata', ...fields });
    expect(onlyFinding(agent(), cluster)).toMatchObject({ check: 'no-matching-node', pods: { stuck: 1, wanted: 2 } });
    expect(outcome(agent(scheduling), cluster)).toEqual([]);
  });

  it('lets pods that select Arm onto the tainted Arm nodes of GKE', () => {
    const arm = { 'kubernetes.io/arch': 'arm64' };
    const taints = [{ key: 'kubernetes.io/arch', value: 'arm64', effect: 'NoSchedule' }];
    const onGke = node('n1', { labels: { ...arm, 'cloud.google.com/gke-nodepool': 'arm' }, taints });
    const web = deployment('web', { nodeSelector: arm });
    expect(outcome(web, onGke)).toEqual([]);
    expect(outcome(deployment('web'), onGke)).toEqual(['certain untolerated-taint']);
    expect(outcome(web, node('n1', { labels: arm, taints }))).toEqual(['certain untolerated-taint']);
  });

  it("may include a namespace's default tolerations", () => {
    const annotations = { 'scheduler.alpha.kubernetes.io/defaultTolerations': '[{"key":"team","operator":"Exists"}]' };
    const cluster = [node('n1', taint('team')), object('v1', 'Namespace', 'shop', {}, { annotations })];
    expect(outcome(deployment('web'), cluster)).toEqual(['possible untolerated-taint']);
  });
});

describe('a claim that binds at once to an existing volume', () => {
  const db = [claim('data', { storageClassName: 'manual' }), pod('db', mounting('data'))];
  const inZone = (zone, storage = '1Gi') =>
    volume(`in-${zone}`, { storageClassName: 'manual', capacity: { storage }, ...pinnedTo(ZONE, zone) });
  const outcomeWith = (...volumes) => outcome(db, [zoned('a'), volumes]);

  it('is in conflict with its zone, not unbound', () =>
    expect(outcomeWith(inZone('b'))).toEqual(['certain volume-zone-conflict']));

  it('takes the smallest, wherever that is', () => {
    expect(outcomeWith(inZone('a', '2Gi'), inZone('b'))).toEqual(['possible volume-zone-conflict']);
    expect(outcomeWith(inZone('a'), inZone('b', '2Gi'))).toEqual([]);
  });
});

describe('what the same change may provide once it runs', () => {
  const agent = (name) => daemonSet(name, { volumes: [{ name: 'host', hostPath: { path: '/' } }] });
  const using = (storageClassName) => [claim('data', { storageClassName }), pod('db', mounting('data'))];
  const local = storageClass('nvme', {
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  });

  it.each([
    ['a claim', pod('db', mounting('data')), object('data.fluid.io/v1alpha1', 'Dataset', 'data'), 'missing-claim'],
    ['a class', using('longhorn'), agent('longhorn-manager'), 'unbound-claim'],
    ['a local volume', [local, using('nvme')], agent('local-static-provisioner'), 'unbound-claim'],
    [
      'a node with local volumes',
      [local, using('nvme')],
      object('karpenter.sh/v1', 'NodePool', 'main'),
      'unbound-claim',
    ],
    [
      'a node label',
      pod('web', { nodeSelector: { 'nvidia.com/gpu.present': 'true' } }),
      agent('nfd-worker'),
      'no-matching-node',
    ],
  ])('includes %s', (_, apply, provider, check) => {
    expect(outcome(apply, nodes(1))).toEqual([`certain ${check}`]);
    expect(outcome([apply, provider], nodes(1))).toEqual([`possible ${check}`]);
  });
});

describe('taints', () => {
  const control = node('control', taint('node-role.kubernetes.io/control-plane'));
  it.each([
    ['node.kubernetes.io/not-ready', 'wait for the nodes'],
    ['team', 'key: team'],
  ])('beside %s, are not fixed by tolerating the control plane', (key, fix) =>
    expect(onlyFinding(pod('web'), [control, node('n1', taint(key))]).fix).toContain(fix),
  );
});

describe('other claims', () => {
  it('may land in two zones if they bind at once', () => {
    const change = [
      ['one', 'two'].map((name) => claim(name, { storageClassName: 'fast' })),
      pod('db', mounting('one', 'two')),
    ];
    const cluster = (...zones) => [zoned(...zones), csiNode('n1', { topologyKeys: [ZONE] }), storageClass('fast')];
    expect(outcome(change, cluster('a', 'b'))).toEqual(['possible volume-zone-conflict']);
    expect(outcome(change, cluster('a', 'a'))).toEqual([]);
  });

  it("need their driver on the pod's own nodes", () => {
    const cluster = [nodes(2), csiNode('n1'), csiNode('n2', { name: 'other.csi.test' }), disk('data')];
    const on = (name) => pod('db', { ...mounting('data'), nodeSelector: { [HOST]: name } });
    expect(outcome(on('n2'), cluster)).toEqual(['possible missing-csi-driver']);
    expect(outcome(on('n1'), cluster)).toEqual([]);
  });

  it('are seldom provisioned with a selector', () => {
    const data = claim('data', { storageClassName: 'fast', selector: { matchLabels: { tier: 'gold' } } });
    expect(outcome([data, pod('db', mounting('data'))], [nodes(1), csiNode('n1'), storageClass('fast')])).toEqual([
      'possible unbound-claim',
    ]);
  });

  it('have their volume if they are Bound and no volume was listed', () => {
    const data = { ...claim('data', { volumeName: 'pv' }, { uid: 'u' }), status: { phase: 'Bound' } };
    expect(outcome(pod('db', mounting('data')), [nodes(1), data])).toEqual([]);
    expect(outcome(pod('db', mounting('data')), [nodes(1), data, volume('other')])).toEqual(['certain unbound-claim']);
  });
});
