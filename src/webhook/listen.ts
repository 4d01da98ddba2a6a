import { once } from 'node:events';
import type { RequestListener, Server } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { SecureContextOptions } from 'node:tls';
import { InputError } from '../util/errors.js';
import type { CertificateSource } from './certificates/source.js';

// Longer than the API server's 90 s, so that the API server, not podflight, closes an idle connection.
const KEEP_ALIVE_MS = 120_000;
// No caller waits longer for a review.
const REQUEST_MS = 30_000;

/** Serves the current certificate. With `clientCa` it asks for a client certificate, which the routes then check. */
export function createTlsServer(app: RequestListener, certificates: CertificateSource, clientCa?: string): Server {
  const context = (): SecureContextOptions => ({ ...certificates.current(), ca: clientCa, minVersion: 'TLSv1.2' });
  const server = createServer(
    {
      ...context(),
      requestCert: clientCa !== undefined,
      rejectUnauthorized: false,
      keepAliveTimeout: KEEP_ALIVE_MS,
      handshakeTimeout: REQUEST_MS,
    },
    app,
  );
  certificates.onChange(() => server.setSecureContext(context()));
  return server;
}

/** Without a host, listens on all IPv4 and IPv6 addresses. Returns the port, which is useful if `port` is 0. */
export async function listen(server: Server, port: number, host?: string): Promise<number> {
  try {
    await once(server.listen({ port, host }), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const cause = code === 'EADDRINUSE' ? 'the port is in use' : code;
    throw new InputError(`cannot listen on ${host ? `${host} ` : ''}port ${port}: ${cause}`);
  }
  return (server.address() as AddressInfo).port;
}

/** Stops accepting connections, and resolves when the requests under way have been answered. */
export async function close(server: Server): Promise<void> {
  const giveUp = setTimeout(() => server.closeAllConnections(), REQUEST_MS);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(giveUp);
}
