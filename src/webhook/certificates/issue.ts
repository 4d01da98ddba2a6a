import { randomBytes, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { KeyPair } from './key-pair.js';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
const AUTHORITY_LIFETIME_MS = 3650 * DAY_MS;
const LEAF_LIFETIME_MS = 365 * DAY_MS;

export interface Validity {
  nowMs?: number;
  lifetimeMs?: number;
}

type Options = NonNullable<Parameters<typeof import('selfsigned').generate>[1]>;

async function issue(commonName: string, nowMs: number, expiresAtMs: number, options: Options): Promise<KeyPair> {
  // Loaded on demand: a replica that finds an existing certificate never needs this library.
  const { generate } = await import('selfsigned');
  const issued = await generate([{ name: 'commonName', value: commonName }], {
    keyType: 'ec',
    algorithm: 'sha256',
    // Backdated, for a caller whose clock is behind.
    notBeforeDate: new Date(nowMs - HOUR_MS),
    notAfterDate: new Date(expiresAtMs),
    ...options,
  });
  return { cert: `${issued.cert.trim()}\n`, key: issued.private };
}

export function issueAuthority({
  nowMs = Date.now(),
  lifetimeMs = AUTHORITY_LIFETIME_MS,
}: Validity = {}): Promise<KeyPair> {
  // Verifiers find an issuer by name, so two CAs in one bundle must not share one.
  return issue(`podflight-ca-${randomBytes(6).toString('hex')}`, nowMs, nowMs + lifetimeMs, {
    extensions: [
      { name: 'basicConstraints', cA: true, pathLenConstraint: 0, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
}

/** A serving certificate for these DNS names and addresses. It never outlives its CA. */
export function issueLeaf(
  authority: KeyPair,
  hosts: readonly string[],
  { nowMs = Date.now(), lifetimeMs = LEAF_LIFETIME_MS }: Validity = {},
): Promise<KeyPair> {
  const expiresAtMs = Math.min(nowMs + lifetimeMs, Date.parse(new X509Certificate(authority.cert).validTo));
  return issue('podflight', nowMs, expiresAtMs, {
    ca: authority,
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'keyUsage', digitalSignature: true, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      {
        name: 'subjectAltName',
        altNames: hosts.map((host) => (isIP(host) ? { type: 7, ip: host } : { type: 2, value: host })),
      },
    ],
  });
}

/** A certificate from a CA whose key is thrown away. */
export async function makeCertificates(hosts: readonly string[]): Promise<KeyPair & { ca: string }> {
  const authority = await issueAuthority();
  return { ca: authority.cert, ...(await issueLeaf(authority, hosts)) };
}
