import { describe, expect, it } from 'vitest';
import { statefulSet } from '../../support/objects.js';
import {
  apartFrom,
  claimSpec,
  csiNode,
  disk,
  outcome,
  pinnedTo,
  running,
  spread,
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
