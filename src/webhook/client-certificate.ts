import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { BadRequest } from './admission-review.js';
import type { Handler } from './app.js';

/**
 * Accepts only callers with a certificate from the client CA. If `names` is not empty, it must list the common name.
 */
export function requireClientCertificate(names: readonly string[]): Handler {
  const accepted = new WeakSet<Socket>();
  return ({ socket }, _response, next) => {
    if (!accepted.has(socket)) {
      // A resumed TLS 1.3 session counts as authorized even if it never showed a certificate.
      const subject = socket instanceof TLSSocket && socket.authorized && socket.getPeerCertificate().subject;
      if (!subject) throw new BadRequest('a client certificate signed by the client CA is required', 401);
      if (names.length > 0 && !names.includes(String(subject.CN))) {
        throw new BadRequest("the client certificate's common name is not allowed", 403);
      }
      accepted.add(socket);
    }
    next();
  };
}
