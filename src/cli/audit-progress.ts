interface Output {
  isTTY?: boolean;
  write(text: string): unknown;
}

export interface Progress {
  /** Sets the status line. It is shown only if the run takes long. */
  at(status: string): void;
  /** Clears the status line, so that the report starts on an empty line. */
  end(): void;
}

const CLEAR_LINE = '\r\x1b[K';

/** On a terminal, one line that is rewritten. In a log, a new line now and then. */
export function startProgress(output: Output | undefined): Progress {
  if (!output) return { at: () => {}, end: () => {} };
  const [firstMs, everyMs] = output.isTTY ? [1000, 200] : [5000, 10_000];
  const startedAt = Date.now();
  let dueAt = startedAt + firstMs;
  let latest = '';
  let isShown = false;
  const show = (): void => {
    const now = Date.now();
    if (now < dueAt) return;
    dueAt = now + everyMs;
    isShown = true;
    const line = `${latest} (${Math.round((now - startedAt) / 1000)} s)`;
    output.write(output.isTTY ? CLEAR_LINE + line : `${line}\n`);
  };
  // The timer updates the line while the run waits for I/O. `at` updates it while the run computes.
  const timer = setInterval(show, 200).unref();
  return {
    at(status) {
      latest = status;
      show();
    },
    end() {
      clearInterval(timer);
      if (isShown && output.isTTY) output.write(CLEAR_LINE);
    },
  };
}
