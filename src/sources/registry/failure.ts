import type { TlsProblem } from '../../checks/images/image-facts.js';

/** A probe learned nothing. The message is shown to users, so it never holds what a server sent. */
export class ProbeFailure extends Error {}

/** No connection could be made, so the server's other images need not be tried for a while. */
export class Unreachable extends ProbeFailure {
  constructor(
    readonly authority: string,
    message: string,
  ) {
    super(message);
  }
}

/** A TLS handshake that a node would refuse. */
export class TlsFailure extends ProbeFailure {
  constructor(
    readonly authority: string,
    readonly problem: TlsProblem,
    readonly detail?: string,
  ) {
    super(`${authority} could not be verified (${problem})`);
  }
}

/** Such as `ECONNRESET`. An error's message is not used, since it may quote the server. */
export function codeOf(error: unknown): string {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : 'unknown error';
}
