import { type Logger, pino, stdTimeFunctions } from 'pino';

const BACKLOG_BYTES = 4 * 1024 * 1024;

/** Writes JSON lines to standard output. A line that cannot be written is dropped, so that no review waits for it. */
export function createLog(level: string, onDrop: () => void): Logger {
  const { stdout } = process;
  // Each write's callback gets the error too. Without a listener, it would end the process.
  stdout.on('error', () => {});
  const write = (line: string): void => {
    if (stdout.writableLength > BACKLOG_BYTES) onDrop();
    else stdout.write(line, (error) => error && onDrop());
  };
  return pino(
    { level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    { write },
  );
}
