import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const SLICE_MS = 2;
const LONGEST_REST_MS = 1000;

/** For work that nobody waits for. It then takes a fifth of a core at most. */
export const IN_BACKGROUND = 4;

/** Cuts long work into slices, so that reviews get their turn: `if (pacer.isDue()) await pacer.rest()`. */
export class Pacer {
  private sliceStartedAt = performance.now();

  /** Each rest is `restFactor` times as long as the slice before it. */
  constructor(private readonly restFactor = 0) {}

  isDue(): boolean {
    return performance.now() - this.sliceStartedAt >= SLICE_MS;
  }

  async rest(): Promise<void> {
    const restMs = Math.min(LONGEST_REST_MS, (performance.now() - this.sliceStartedAt) * this.restFactor);
    await (restMs > 0 ? sleep(restMs) : nextTurn());
    this.sliceStartedAt = performance.now();
  }
}
