import { expect, test } from 'vitest';
import { loadPolicy } from '../../src/sources/policy-file/load.js';
import { countStuckWorkloads } from '../../src/webhook/background-audit.js';
import { viewOf } from '../support/cluster.js';
import { deployment, pod } from '../support/objects.js';
import { running } from '../support/scheduling.js';
import { NODES, needing } from './support.js';

const policy = await loadPolicy('default');
const count = (objects) =>
  countStuckWorkloads({ view: viewOf([NODES, objects]), policy: () => policy, stuckAfterMs: 0 });
const lost = (name, namespace) => ({
  ...pod(name, { nodeSelector: { pool: 'none' } }, { namespace, uid: name }),
  status: { phase: 'Pending' },
});

test('counts what is stuck now and next time, and nothing that is healthy', async () => {
  const counts = await count([
    running(deployment('fine'), 'node-a'),
    running(deployment('web', needing('gone')), 'node-a', 'node-b'),
    lost('a', 'blog'),
    lost('b', 'blog'),
  ]);
  expect(counts).toEqual([
    { labels: { when: 'now', check: 'no-matching-node', certainty: 'certain', namespace: 'blog' }, workloads: 2 },
    { labels: { when: 'next', check: 'missing-secret', certainty: 'certain', namespace: 'shop' }, workloads: 1 },
  ]);
});

test('only 50 namespaces get a label, and other work runs in between', async () => {
  let turns = 0;
  const timer = setInterval(() => turns++, 0);
  const counts = await count(Array.from({ length: 500 }, (_, n) => lost('a', `team-${n}`)));
  clearInterval(timer);
  expect(counts).toHaveLength(51);
  expect(counts.at(-1)).toMatchObject({ labels: { namespace: '_other' }, workloads: 450 });
  expect(turns).toBeGreaterThan(3);
});
