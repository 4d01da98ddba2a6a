import { setTimeout as sleep } from 'node:timers/promises';

const WORK_MS = 2;
/** The pause is this many times as long as the work before it, so background work takes a fifth of a core at most. */
const PAUSE_FACTOR = 4;

/** Cuts background work into slices, so that reviews are answered in between. */
export class Slices {
  private startedAt = performance.now();

  /** Whether the work must call `pause` before its next step. */
  get isUsedUp(): boolean {
    return performance.now() - this.startedAt >= WORK_MS;
  }

  async pause(): Promise<void> {
    await sleep(Math.min(1000, (performance.now() - this.startedAt) * PAUSE_FACTOR));
    this.startedAt = performance.now();
  }
}

/** Runs `work` again and again, with a pause after each run. A run that fails does not end the series. */
export function repeat(intervalMs: number, work: () => Promise<void>, onError: (error: unknown) => void): void {
  const run = (): void => {
    void work()
      .catch(onError)
      .then(() => setTimeout(run, intervalMs).unref());
  };
  run();
}
