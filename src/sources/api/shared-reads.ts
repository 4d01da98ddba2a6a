import { setTimeout as sleep } from 'node:timers/promises';

const LONGEST_TURN_MS = 250;

interface Read {
  hasStarted: boolean;
  result: Promise<unknown>;
}

/**
 * Lets callers share a read of the same thing. Nobody shares a read that started before they asked, because it may miss
 * what they have just written. They wait for the next one, which starts when that read ends or has had its turn.
 */
export class SharedReads {
  private readonly latest = new Map<string, Read>();

  run<T>(key: string, read: () => Promise<T>): Promise<T> {
    const earlier = this.latest.get(key);
    if (earlier && !earlier.hasStarted) return earlier.result as Promise<T>;
    const turn = earlier ? Promise.race([earlier.result.catch(() => {}), sleep(LONGEST_TURN_MS)]) : Promise.resolve();
    const next: Read = {
      hasStarted: false,
      result: turn
        .then(() => {
          next.hasStarted = true;
          return read();
        })
        .finally(() => this.latest.get(key) === next && this.latest.delete(key)),
    };
    this.latest.set(key, next);
    return next.result as Promise<T>;
  }
}
