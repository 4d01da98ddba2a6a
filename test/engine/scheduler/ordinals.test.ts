import { describe, expect, it } from 'vitest';
import { node, statefulSet } from '../../support/objects.js';
import {
  apartFrom,
  claimSpec,
  csiNode,
  disk,
  onlyFinding,
  outcome,
  pinnedTo,
  running,
  spread,
  taint,
  updated,
  ZONE,
  zoned,
} from '../../support/scheduling.js';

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

describe('a StatefulSet that is updated', () => {
  const db = withDisks({}, 3);
  const cluster = (...changed) => [
    zoned('a', 'b', 'c'),
    changed,
    disksIn('a', 'b', 'c'),
    running(db, 'n1', 'n2', 'n3'),
  ];

  it('passes if each pod fits beside its disk', () => {
    expect(outcome(updated(db), cluster())).toEqual([]);
  });

  it.each([
    ['first', 'n3', 'c', 'db-2'],
    ['last', 'n1', 'a', 'db-0'],
  ])('names the pod that cannot return to its disk, if that is replaced %s', (_, name, zone, podName) => {
    const reserved = node(name, { labels: { [ZONE]: zone }, ...taint('dedicated') });
    expect(onlyFinding(updated(db), cluster(reserved)).message).toContain(`for pod ${podName}, `);
  });
});
