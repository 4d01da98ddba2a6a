import { describe, expect, it } from 'vitest';
import { deployment, object, pod } from '../../support/objects.js';
import {
  apartFrom,
  claim,
  csiNode,
  DRIVER,
  disk,
  HOST,
  mounting,
  nodes,
  outcome,
  pinnedTo,
  storageClass,
  volume,
  ZONE,
  zoned,
} from '../../support/scheduling.js';

describe('a claim with Immediate binding to an existing volume', () => {
  const db = [claim('data', { storageClassName: 'manual' }), pod('db', mounting('data'))];
  const inZone = (zone, storage = '1Gi') =>
    volume(`in-${zone}`, { storageClassName: 'manual', capacity: { storage }, ...pinnedTo(ZONE, zone) });
  const outcomeWith = (...volumes) => outcome(db, [zoned('a'), volumes]);

  it('is reported as a zone conflict, not as unbound', () =>
    expect(outcomeWith(inZone('b'))).toEqual(['certain volume-zone-conflict']));

  it('binds to the smallest volume, whatever its zone', () => {
    expect(outcomeWith(inZone('a', '2Gi'), inZone('b'))).toEqual(['possible volume-zone-conflict']);
    expect(outcomeWith(inZone('a'), inZone('b', '2Gi'))).toEqual([]);
  });
});

describe('claims with WaitForFirstConsumer binding', () => {
  const firstConsumer = { volumeBindingMode: 'WaitForFirstConsumer' };
  const localClass = storageClass('local', { ...firstConsumer, provisioner: 'kubernetes.io/no-provisioner' });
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
      storageClass('zonal', firstConsumer),
      claim('data', { storageClassName: 'zonal' }),
    ];
    const web = deployment('web', { ...mounting('data'), ...apartFrom('web') }, { replicas: 2 });
    expect(outcome(web, cluster('a', 'b'))).toEqual(['possible volume-zone-conflict']);
    expect(outcome(web, cluster('a', 'a'))).toEqual([]);
  });
});

describe('claims', () => {
  it('may get volumes in two zones with Immediate binding', () => {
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
