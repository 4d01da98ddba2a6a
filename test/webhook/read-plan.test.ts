import { expect, test } from 'vitest';
import { scopeKey } from '../../src/cluster/lookup-log.js';
import { planReads } from '../../src/webhook/read-plan.js';

const planned = (lookups, depth, { long = [], done = [] } = {}) =>
  planReads(
    lookups,
    { depth, namespace: 'shop', done: new Set(done) },
    { isLong: ({ kind }) => long.includes(kind) },
  ).map(scopeKey);

const LOOKUPS = [
  { kind: 'Secret', namespace: 'shop', name: 'db' },
  { kind: 'ResourceQuota', namespace: 'shop' },
  { kind: 'Pod' },
  { kind: 'Node' },
];

test.each([
  ['everything', ['Secret/shop/db', 'ResourceQuota/shop/', 'Pod//', 'Node//']],
  ['nearby', ['Secret/shop/db', 'ResourceQuota/shop/', 'Pod/shop/']],
  ['named', ['Secret/shop/db']],
])('reads %s', (depth, reads) => expect(planned(LOOKUPS, depth, { long: ['Node'] })).toEqual(reads));

test('leaves out what an earlier read included', () => {
  expect(planned(LOOKUPS, 'everything', { done: ['Secret/shop/', 'ResourceQuota//', 'Pod/shop/', 'Node//'] })).toEqual([
    'Pod//',
  ]);
});

test('reads a whole kind in place of thousands of its objects', () => {
  const owners = Array.from({ length: 5000 }, (_, n) => ({ kind: 'ReplicaSet', namespace: `team-${n}`, name: 'web' }));
  const reads = planned(owners, 'everything');
  expect([reads[0], reads.length]).toEqual(['ReplicaSet//', 17]);
  expect(planned(owners, 'everything', { done: reads })).toEqual([]);
});
