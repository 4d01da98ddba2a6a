import { onTestFinished, vi } from 'vitest';

/** Stops `performance.now` until the test ends. Timers still run. Gives a function that moves the clock on. */
export function stopClock() {
  let now = Math.ceil(performance.now());
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => spy.mockRestore());
  return (ms) => {
    now += ms;
  };
}
