import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { runDifferential } from './run.js';

const text = (fallback?) => ({ type: 'string', default: fallback }) as const;
const { values } = parseArgs({
  options: {
    seed: text('1'),
    pods: text('400'),
    admissions: text('400'),
    workloads: text('20'),
    operations: text('0'),
    drains: text('0'),
    replacements: text('0'),
    devices: text('0'),
    mounts: text('0'),
    only: text(),
    out: text(join(tmpdir(), 'podflight-disagreements')),
  },
});
const { seed, only, out, ...sizes } = values;
for (const [name, size] of Object.entries(sizes)) if (!/^\d+$/.test(size)) throw new Error(`--${name} takes a count`);
if (only && !/^[a-z]+-\d+$/.test(only)) throw new Error('--only takes a scenario, such as pods-7');

const started = Date.now();
const elapsed = () => `${Math.round((Date.now() - started) / 1000)} s`;
const onProgress = (id, { disagreements }) =>
  console.error(`${elapsed()}: ${id}, ${disagreements.length} disagreements`);
const tally = await runDifferential({ seed, sizes, only, folder: out, onProgress });

console.log([...tally.disagreements, '', tally.report(), `Seed ${seed}, ${elapsed()}.`].join('\n'));
if (tally.disagreements.length > 0) {
  console.log(`${tally.disagreements.length} disagreements are saved in ${out}.`);
  process.exitCode = 1;
}
