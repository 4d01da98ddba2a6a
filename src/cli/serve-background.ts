// What `serve` does between reviews: it keeps score, and audits its view.

import type { Logger } from 'pino';
import type { Runtime } from '../run/runtime.js';
import { countStuckWorkloads } from '../webhook/background-audit.js';
import type { Metrics } from '../webhook/metrics.js';
import type { Score } from '../webhook/score.js';
import { Scorekeeper } from '../webhook/score.js';

const SCORE_EVERY_MS = 2000;

/** The times are in milliseconds. */
export interface BackgroundFlags {
  auditEvery?: number;
  stuckAfter: number;
}

/** There is no score for a view that comes from files, because its pods never change. */
export function backgroundWork(
  { auditEvery, stuckAfter }: BackgroundFlags,
  { cluster, policy, resolve }: Runtime,
  metrics: Metrics,
  log: Logger,
): { score?: Scorekeeper; startBackgroundWork(): void } {
  const parts = { view: cluster.view, policy, stuckAfterMs: stuckAfter };
  const count = (check: string, outcome: Score, amount: number): void =>
    metrics.predictions.inc({ check, outcome }, amount);
  const score = cluster.client && new Scorekeeper({ ...parts, resolve, log, count });
  const onError = (error: unknown): void => log.error({ stack: (error as Error).stack }, 'background work failed');
  return {
    score,
    startBackgroundWork() {
      if (score) repeat(SCORE_EVERY_MS, () => score.update(), onError);
      if (auditEvery) repeat(auditEvery, async () => metrics.countStuck(await countStuckWorkloads(parts)), onError);
    },
  };
}

/** Runs `work` again and again, with a pause after each run. A run that fails does not end the series. */
function repeat(intervalMs: number, work: () => Promise<void>, onError: (error: unknown) => void): void {
  const run = (): void => {
    void work()
      .catch(onError)
      .then(() => setTimeout(run, intervalMs).unref());
  };
  run();
}
