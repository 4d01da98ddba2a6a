import { setTimeout as sleep } from 'node:timers/promises';
import { BUILT_IN_KINDS } from '../../../../src/cluster/kinds.js';
import { connect } from '../../../../src/sources/api/connect.js';
import { badPod, goodPod } from './workloads.js';

const PAUSE_MS = 100;
const MOST_ROUNDS = 3000;
const ROUNDS_AFTERWARDS = 20;

/** Gives the API server's refusal, or undefined. It does without kubectl, which takes too long to start. */
async function dryRun(client, pod) {
  const { namespace, name } = pod.metadata;
  return client.apply(BUILT_IN_KINDS.Pod, namespace, name, pod, { dryRun: true }).then(
    () => undefined,
    (error) => error.message,
  );
}

/** Applies good and bad pods while `disturb` runs, and a little longer. Times are in milliseconds since its start. */
export async function streamDuring(disturb, { good = [goodPod()], bad = [badPod()] } = {}) {
  const client = await connect();
  const outcome = { rounds: 0, refused: [], missedAtMs: [] };
  const startedAt = Date.now();
  let lastRound = Infinity;

  async function tryGood(pod) {
    const refusal = await dryRun(client, pod);
    if (refusal) outcome.refused.push(refusal);
  }
  async function tryBad(pod) {
    const refusal = await dryRun(client, pod);
    if (!refusal?.includes('podflight.io" denied the request')) outcome.missedAtMs.push(Date.now() - startedAt);
  }
  async function stream() {
    for (; outcome.rounds < lastRound; outcome.rounds++) {
      if (outcome.rounds === MOST_ROUNDS) throw new Error('the stream ran out before the disturbance ended');
      await Promise.all([...good.map(tryGood), ...bad.map(tryBad)]);
      await sleep(PAUSE_MS);
    }
  }

  const streaming = stream();
  try {
    await Promise.race([disturb(), streaming]);
  } finally {
    lastRound = outcome.rounds + ROUNDS_AFTERWARDS;
    await streaming;
    client.close();
  }
  const { rounds, refused, missedAtMs } = outcome;
  console.log({ rounds, refused: refused.length, missed: missedAtMs.length, lastMissedAtMs: missedAtMs.at(-1) });
  return outcome;
}
