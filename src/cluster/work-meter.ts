const MOST_STEPS = 300_000;

/** Thrown where work can stop, once the limit is passed. */
export class TooMuchWork extends Error {}

/**
 * Counts the engine's work in steps, so that one review cannot hold up the others. A step is about the test of one node
 * against one filter. Unlike time, the count is the same on every run.
 */
export class WorkMeter {
  done = 0;
  private limit = Number.POSITIVE_INFINITY;

  get isExhausted(): boolean {
    return this.done > this.limit;
  }

  /** Counts work that cannot be stopped halfway. */
  count(steps: number): void {
    this.done += steps;
  }

  /** Counts work that is about to be done, and throws TooMuchWork if it passes the limit. */
  spend(steps: number): void {
    this.done += steps;
    if (this.done > this.limit) throw new TooMuchWork();
  }

  /** Runs synchronous work of the webhook, for which every review has to wait. */
  limited<T>(work: () => T): T {
    [this.done, this.limit] = [0, MOST_STEPS];
    try {
      return work();
    } finally {
      this.limit = Number.POSITIVE_INFINITY;
    }
  }
}
