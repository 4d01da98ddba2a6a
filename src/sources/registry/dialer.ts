import dns from 'node:dns';
import { once } from 'node:events';
import { connect as connectTcp, isIP, type Socket } from 'node:net';
import { connect as connectTls, type SecureContext } from 'node:tls';
import { certificateFault } from './certificate.js';
import { codeOf, ProbeFailure, TlsFailure, Unreachable } from './failure.js';
import type { Destination, EgressGuard } from './guard.js';
import { type Environment, proxyFor, tunnel, withoutBrackets } from './proxy.js';

/** The IP addresses of a name. */
export type Resolver = (host: string) => Promise<readonly string[]>;

export interface Network {
  resolve: Resolver;
  refusal: EgressGuard;
  env: Environment;
}

export interface Handshake {
  /** The CAs to trust. By default, those that this process trusts. */
  context?: SecureContext;
  verify: boolean;
}

const NOT_TLS = /WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|UNKNOWN_PROTOCOL/;

export const systemResolver: Resolver = (host) =>
  new Promise((resolve, reject) => {
    dns.lookup(host, { all: true }, (error, found) =>
      error ? reject(error) : resolve(found.map(({ address }) => address)),
    );
  });

/** Makes every connection of a probe, so that the egress guard checks them all. Aborting `signal` closes the socket. */
export async function dial(url: URL, network: Network, handshake: Handshake, signal: AbortSignal): Promise<Socket> {
  const isTls = url.protocol === 'https:';
  const destination = { host: url.hostname, port: Number(url.port) || (isTls ? 443 : 80) };
  try {
    const socket = await open(destination, network, proxyFor(network.env, destination, isTls), signal);
    return isTls ? await secure(socket, url, handshake, signal) : socket;
  } catch (error) {
    if (error instanceof ProbeFailure) throw error;
    if (NOT_TLS.test(codeOf(error))) throw new TlsFailure(url.host, 'plain-http');
    const what = signal.aborted ? 'did not answer in time' : `could not be reached (${codeOf(error)})`;
    throw new Unreachable(url.host, `${url.host} ${what}`);
  }
}

async function open(to: Destination, network: Network, proxy: URL | undefined, signal: AbortSignal): Promise<Socket> {
  const admit = (destination: Destination): void => {
    const refusal = network.refusal(destination);
    if (refusal) throw new ProbeFailure(`${to.host} is not probed: ${refusal}`);
  };
  admit(to);
  const host = withoutBrackets(to.host);
  const addresses = isIP(host) ? [host] : await addressesOf(host, network.resolve, proxy !== undefined, signal);
  admit({ ...to, addresses });
  if (proxy) return tunnel(proxy, `${to.host}:${to.port}`, signal);
  // Connect to exactly the addresses that the guard checked. The name is not resolved a second time.
  const approved = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connectTcp({
    host,
    port: to.port,
    signal,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_name, _options, answer) => setImmediate(answer, null, approved),
  });
  await once(socket, 'connect');
  return socket;
}

async function addressesOf(
  host: string,
  resolve: Resolver,
  isProxied: boolean,
  signal: AbortSignal,
): Promise<readonly string[]> {
  // Behind a proxy, external names often resolve only at the proxy.
  const lookup = isProxied ? resolve(host).catch(() => []) : resolve(host);
  const addresses = await untilAborted(lookup, signal);
  if (addresses.length === 0 && !isProxied) throw Object.assign(new Error('no address'), { code: 'ENOTFOUND' });
  return addresses;
}

/** Settles as `work` does, or rejects once `signal` is aborted. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

async function secure(plain: Socket, url: URL, { context, verify }: Handshake, signal: AbortSignal): Promise<Socket> {
  const host = withoutBrackets(url.hostname);
  const socket = connectTls({
    socket: plain,
    servername: isIP(host) ? undefined : host,
    secureContext: context,
    // The certificate is verified below by Go's rules, before any data is sent.
    rejectUnauthorized: false,
    checkServerIdentity: () => undefined,
  });
  // A reader of the socket gets its errors. While it has no reader, an error must not end the process.
  for (const each of [plain, socket]) each.on('error', () => socket.destroy());
  try {
    await once(socket, 'secureConnect', { signal });
    const fault = verify ? certificateFault(socket, host, url.host) : undefined;
    if (fault) throw fault;
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
