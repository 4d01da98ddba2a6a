import { expect, it } from 'vitest';
import { runDifferential } from '../../differential/run.js';

it('agrees with the real kubelet on random layouts of mounts', async () => {
  const tally = await runDifferential({ seed: 'ci', sizes: { mounts: 20 } });
  expect(tally.disagreements).toEqual([]);
  expect(tally.checks['mount-conflict']).toBeGreaterThan(0);
}, 300_000);
