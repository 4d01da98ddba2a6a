import { describe, expect, it } from 'vitest';
import { daemonSet, deployment, node, object, pod, runningPod, statefulSet } from '../../support/objects.js';
import {
  claim,
  claimSpec,
  csiNode,
  DRIVER,
  disk,
  HOST,
  mounting,
  nodes,
  onlyFinding,
  outcome,
  pinnedTo,
  storageClass,
  volume,
  ZONE,
  zoned,
} from '../../support/scheduling.js';

const twoZones = [zoned('a', 'b'), csiNode('n1', { topologyKeys: [ZONE] }), csiNode('n2', { topologyKeys: [ZONE] })];
const db = (spec) => pod('db', { ...mounting('data'), ...spec });
const inZone = (zone) => ({ nodeSelector: { [ZONE]: zone } });
const late = { volumeBindingMode: 'WaitForFirstConsumer' };
const set = (replicas, spec, fields) =>
  statefulSet(
    'db',
    { container: mounting('data').container },
    { replicas, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(spec) }], ...fields },
  );

describe('zones', () => {
  const CONFLICT = ['certain volume-zone-conflict'];
  const labelled = (labels) => [claim('data', { volumeName: 'pv' }), volume('pv', {}, { labels })];

  it("follows a volume's affinity", () => {
    expect(outcome(db(inZone('a')), [twoZones, disk('data', pinnedTo(ZONE, 'a'))])).toEqual([]);
    expect(outcome(db(inZone('b')), [twoZones, disk('data', pinnedTo(ZONE, 'a'))])).toEqual(CONFLICT);
  });

  it('follows its labels, old and multi-zone ones too', () => {
    expect(outcome(db(), [twoZones, labelled({ 'failure-domain.beta.kubernetes.io/zone': 'c' })])).toEqual(CONFLICT);
    expect(outcome(db(), [twoZones, labelled({ [ZONE]: 'c__b' })])).toEqual([]);
    expect(outcome(db(), [node('n1'), csiNode('n1'), labelled({ [ZONE]: 'c' })])).toEqual([]);
  });

  it("follows a class's allowedTopologies, and warns of immediate binding", () => {
    const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: ['b'] }] }];
    const withClass = (fields) =>
      outcome([claim('data', { storageClassName: 'ssd' }), db(inZone('a'))], [twoZones, storageClass('ssd', fields)]);
    expect(withClass({ ...late, allowedTopologies })).toEqual(CONFLICT);
    expect(withClass({})).toEqual(['possible volume-zone-conflict']);
    expect(withClass(late)).toEqual([]);
  });

  it.each([
    ['ReadWriteOnce', 'certain'],
    ['ReadWriteMany', 'possible'],
  ])("evaluates an Immediate class's allowedTopologies for a %s claim", (mode, certainty) => {
    const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: ['b'] }] }];
    const apply = [claim('data', { storageClassName: 'ssd', accessModes: [mode] }), db(inZone('a'))];
    expect(outcome(apply, [twoZones, storageClass('ssd', { allowedTopologies })])).toEqual([
      `${certainty} volume-zone-conflict`,
    ]);
  });

  it('evaluates each ordinal, in one finding', () => {
    const disks = ['a', 'c', 'c'].map((zone, ordinal) => disk(`data-db-${ordinal}`, pinnedTo(ZONE, zone)));
    const finding = onlyFinding(set(3), [twoZones, disks]);
    expect(finding.pods).toEqual({ stuck: 2, wanted: 3 });
    expect(finding.message).toMatch(/^for pod db-1, .* zone c, which has no node; likewise for 1 more pod$/);
    expect(outcome(set(1), [twoZones, disks])).toEqual([]);
  });

  it('knows that a stuck first ordinal holds up the rest', () => {
    const disks = ['c', 'a'].map((zone, ordinal) => disk(`data-db-${ordinal}`, pinnedTo(ZONE, zone)));
    expect(onlyFinding(set(2), [twoZones, disks]).pods.stuck).toBe(2);
    expect(onlyFinding(set(2, {}, { podManagementPolicy: 'Parallel' }), [twoZones, disks]).pods.stuck).toBe(1);
  });

  it('finds the one stuck ordinal among many', () => {
    const largeNode = [node('n1', { labels: { [ZONE]: 'a' }, allocatable: { pods: '1000000' } }), csiNode('n1')];
    const cluster = [largeNode, storageClass('ssd', late), disk('data-db-77777', pinnedTo(ZONE, 'c'))];
    expect(onlyFinding(set(100_000, { storageClassName: 'ssd' }), cluster).message).toContain('db-77777');
  });
});

describe('binding', () => {
  const UNBOUND = ['certain unbound-claim'];
  const isDefault = { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } };
  const bound = (theClaim, ...objects) => outcome([theClaim, db()], [twoZones, objects]);

  it('needs the claim, mounted or not', () =>
    expect(outcome(pod('db', { volumes: mounting('data').volumes }), twoZones)).toEqual(['certain missing-claim']));

  it('gives the default class only to a claim that names none', () => {
    expect(bound(claim('data'), storageClass('ssd', late))).toEqual(UNBOUND);
    expect(bound(claim('data'), storageClass('ssd', late, isDefault))).toEqual([]);
    expect(bound(claim('data', { storageClassName: '' }), storageClass('ssd', late, isDefault))).toEqual(UNBOUND);
  });

  it('honours the beta class annotation, and not the alpha one', () => {
    const annotated = (maturity) =>
      claim('data', {}, { annotations: { [`volume.${maturity}.kubernetes.io/storage-class`]: 'ssd' } });
    expect(bound(annotated('beta'), storageClass('ssd', late))).toEqual([]);
    expect(bound(annotated('alpha'), storageClass('ssd', late))).toEqual(UNBOUND);
  });

  it.each([
    ['a match, with no class object', {}, []],
    ['too small', { capacity: { storage: '1G' } }, UNBOUND],
    ['other access modes', { accessModes: ['ReadWriteMany'] }, UNBOUND],
    ['a block device', { volumeMode: 'Block' }, UNBOUND],
    ['kept for a deleted claim', { claimRef: { namespace: 'shop', name: 'data', uid: 'gone' } }, UNBOUND],
  ])('a static volume: %s', (_, fields, expected) =>
    expect(
      bound(claim('data', { storageClassName: 'manual' }), volume('pv', { storageClassName: 'manual', ...fields })),
    ).toEqual(expected),
  );

  it('runs out of volumes across ordinals', () => {
    const volumes = ['one', 'two'].map((name) => volume(name, { storageClassName: 'manual' }));
    expect(outcome(set(2, { storageClassName: 'manual' }), [twoZones, volumes])).toEqual([]);
    expect(onlyFinding(set(3, { storageClassName: 'manual' }), [twoZones, volumes]).pods).toEqual({
      stuck: 1,
      wanted: 3,
    });
  });

  it('never binds a WaitForFirstConsumer claim for a pod with a nodeName', () =>
    expect(
      outcome(
        [claim('data', { storageClassName: 'ssd' }), db({ nodeName: 'n1' })],
        [twoZones, storageClass('ssd', late)],
      ),
    ).toEqual(UNBOUND));

  it("evaluates an ephemeral volume's claim", () => {
    const ephemeral = { volumeClaimTemplate: { spec: claimSpec({ storageClassName: 'gone' }) } };
    expect(outcome(db({ volumes: [{ name: 'data', ephemeral }] }), twoZones)).toEqual(UNBOUND);
  });

  it('says nothing of claims when the view does not cover them', () =>
    expect(outcome(db(), twoZones, { complete: false })).toEqual([]));
});

describe('attaching', () => {
  const user = runningPod('first', 'n1', mounting('data'));
  const elsewhere = db({ nodeSelector: { [HOST]: 'n2' } });

  it('is certain elsewhere, and possible where the scheduler may choose', () => {
    expect(outcome(elsewhere, [twoZones, disk('data'), user])).toEqual(['certain volume-in-use']);
    expect(outcome(db(), [twoZones, disk('data'), user])).toEqual(['possible volume-in-use']);
    expect(outcome(db({ nodeSelector: { [HOST]: 'n1' } }), [twoZones, disk('data'), user])).toEqual([]);
  });

  it('concerns only attachable single-node volumes', () => {
    const unattached = object('storage.k8s.io/v1', 'CSIDriver', DRIVER, { spec: { attachRequired: false } });
    expect(outcome(elsewhere, [twoZones, disk('data'), user, unattached])).toEqual([]);
    expect(
      outcome(elsewhere, [twoZones, disk('data', { csi: undefined, nfs: { server: 'nas', path: '/' } }), user]),
    ).toEqual([]);
    expect(outcome(elsewhere, [twoZones, disk('data', { accessModes: ['ReadWriteMany'] }), user])).toEqual([]);
  });

  it('warns of replicas that share a disk, unless they must share a node', () => {
    const web = deployment('web', mounting('data'), { replicas: 2 });
    expect(outcome(web, [twoZones, disk('data')])).toEqual(['possible volume-in-use']);
    expect(outcome(web, [nodes(1), csiNode('n1'), disk('data')])).toEqual([]);
  });

  it('gives a ReadWriteOncePod claim to one pod', () => {
    const single = disk('data', { accessModes: ['ReadWriteOncePod'] });
    expect(outcome(db(), [twoZones, single, user])).toEqual(['certain volume-in-use']);
    expect(onlyFinding(deployment('web', mounting('data'), { replicas: 3 }), [twoZones, single]).pods.stuck).toBe(2);
  });

  it("counts volumes against the node's limit", () => {
    const cluster = [node('n1'), csiNode('n1', { allocatable: { count: 1 } }), disk('data'), disk('logs')];
    expect(outcome(pod('db', mounting('data', 'logs')), cluster)).toEqual(['certain volume-attach-limit']);
    expect(outcome(pod('db', mounting('logs')), [cluster, user])).toEqual(['possible volume-attach-limit']);
    expect(outcome(db(), [cluster, user])).toEqual([]);
  });

  it('needs the CSI driver of an inline volume or an in-tree class', () => {
    expect(outcome(db({ volumes: [{ name: 'data', csi: { driver: 'other.csi.test' } }] }), twoZones)).toEqual([
      'certain missing-csi-driver',
    ]);
    const inTree = storageClass('gp2', { provisioner: 'kubernetes.io/aws-ebs', ...late });
    expect(onlyFinding([claim('data', { storageClassName: 'gp2' }), db()], [twoZones, inTree]).message).toContain(
      'ebs.csi.aws.com',
    );
  });
});

describe('claim templates', () => {
  const templates = (fields?) => ({
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec({ storageClassName: 'local', ...fields }) }],
  });
  const mounted = { container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] } };
  const cluster = [
    node('n1'),
    csiNode('n1'),
    storageClass('local', { provisioner: 'kubernetes.io/no-provisioner', volumeBindingMode: 'WaitForFirstConsumer' }),
    volume('only', { storageClassName: 'local' }),
    object('v1', 'Namespace', 'shop', {}, { labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } }),
  ];

  it('may get their missing volumes from a provisioner in the change', () => {
    const three = statefulSet('db', mounted, { replicas: 3, ...templates() });
    expect(outcome(three, cluster)).toEqual(['certain unbound-claim']);
    expect(outcome([three, daemonSet('local-volume-provisioner')], cluster)).toEqual(['possible unbound-claim']);
  });

  it.each([
    [{ hostPath: { path: '/data' } }, 'pod-security-violation'],
    [{ secret: { secretName: 'gone' } }, 'missing-secret'],
    [{ persistentVolumeClaim: { claimName: 'gone' } }, 'missing-claim'],
  ])('take the place of the volume %j', (source, check) => {
    const spec = { ...mounted, volumes: [{ name: 'data', ...source }] };
    expect(outcome(statefulSet('db', spec), cluster)).toEqual([`certain ${check}`]);
    expect(outcome(statefulSet('db', spec, templates()), cluster)).toEqual([]);
  });
});
