export interface Place {
  file?: string;
  line?: number;
}

/** Something that the user gave cannot be used. It is shown without a stack trace, and never quotes a secret value. */
export class InputError extends Error {
  override readonly name = 'InputError';
  readonly reason: string;
  readonly file?: string;
  readonly line?: number;

  constructor(reason: string, { file, line }: Place = {}) {
    super(file === undefined ? reason : `${file}${line === undefined ? '' : `:${line}`}: ${reason}`);
    this.reason = reason;
    this.file = file;
    this.line = line;
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A connection that fails on every address of a host has a code and no message.
  return error.message || (error as NodeJS.ErrnoException).code || error.name;
}
