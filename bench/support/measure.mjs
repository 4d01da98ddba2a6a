import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const ROUNDS = 5;
/** Megabytes in a mebibyte. */
export const MIB = 1.048576;
export const pathOf = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));
export const PODFLIGHT = pathOf('dist/podflight.js');

export function quantile(values, share) {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
}

export const median = (values) => quantile(values, 0.5);

export async function millisecondsOf(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs each of `works` in turn, `rounds` times over. Gives each one's results. */
export async function interleaved(works, rounds = ROUNDS) {
  const results = Object.fromEntries(Object.keys(works).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, work] of Object.entries(works)) results[name].push(await work(round));
  }
  return results;
}

/** A line of the report: the median of each round's ratio, held against `atMost` or `atLeast`. */
export function ratioRow(work, measured, baseline, unit, target) {
  const value = median(measured.map((one, round) => one / baseline[round]));
  return { work, measured: median(measured), baseline: median(baseline), unit, value, ...target };
}

export const absoluteRow = (work, value, unit, target) => ({ work, measured: value, unit, value, ...target });

/** Resident megabytes, now and at their peak. */
export function memoryOf(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const megabytes = (field) => (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1]) * 1024) / 1e6;
  return { now: megabytes('VmRSS'), peak: megabytes('VmHWM') };
}

/** Starts a script that answers each message with one message. Its first says that it is ready. */
export async function startChild(script, options) {
  const child = fork(pathOf(script), [JSON.stringify(options)]);
  const failed = once(child, 'exit').then(([status]) => {
    throw new Error(`${script} exited with ${status}`);
  });
  failed.catch(() => {});
  const reply = async () => (await Promise.race([once(child, 'message'), failed]))[0];
  return {
    ...(await reply()),
    ask(command, value) {
      child.send({ command, value });
      return reply();
    },
    stop: () => child.kill(),
  };
}
