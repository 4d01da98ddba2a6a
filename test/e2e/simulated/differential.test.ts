import { expect, it } from 'vitest';
import { runDifferential } from '../../differential/run.js';

it('agrees with the real scheduler, controllers and admission on random clusters', async () => {
  const tally = await runDifferential({
    seed: 'ci',
    sizes: { admissions: 400, pods: 240, workloads: 12, operations: 40, drains: 4, devices: 50 },
  });
  console.log(tally.report());
  expect(tally.disagreements).toEqual([]);
  // An engine that called everything `possible` would never disagree.
  // The webhook's warnings count as `possible` here, whatever their certainty.
  for (const [group, counts] of tally.groups) {
    const decided = (counts['none, ran'] ?? 0) + (counts['certain, stuck'] ?? 0);
    expect(decided / counts.all, group).toBeGreaterThanOrEqual(0.5);
  }
}, 900_000);
