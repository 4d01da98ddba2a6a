import type { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { ProbeFailure, TlsFailure } from './failure.js';

const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_GET_ISSUER|UNABLE_TO_VERIFY_LEAF|CERT_SIGNATURE_FAILURE/;
const LONGEST_DETAIL = 80;

/** Why containerd would refuse this handshake. Checks in the same order as Go: dates, name, then chain. */
export function certificateFault(socket: TLSSocket, host: string, authority: string): ProbeFailure | undefined {
  const leaf = socket.getPeerX509Certificate();
  if (!leaf) return new ProbeFailure(`${authority} showed no certificate`);
  const [from, until] = [new Date(leaf.validFrom), new Date(leaf.validTo)];
  if (until.getTime() < Date.now()) return new TlsFailure(authority, 'expired', until.toISOString().slice(0, 10));
  if (from.getTime() > Date.now()) return new TlsFailure(authority, 'not-yet-valid', from.toISOString().slice(0, 10));
  if (!isIssuedTo(leaf, host)) {
    const names = leaf.subjectAltName?.replace(/DNS:|IP Address:/g, '');
    return new TlsFailure(authority, isIP(host) ? 'no-ip-name' : 'wrong-name', printable(names));
  }
  if (socket.authorized) return undefined;
  const code = String(socket.authorizationError);
  if (code === 'CERT_HAS_EXPIRED') return new TlsFailure(authority, 'expired');
  if (!UNKNOWN_AUTHORITY.test(code)) return new ProbeFailure(`${authority} could not be verified (${code})`);
  return new TlsFailure(authority, 'unknown-authority', printable(/^CN=(.*)$/m.exec(leaf.issuer ?? '')?.[1]));
}

// Unlike Node, Go never falls back to the common name.
function isIssuedTo(leaf: X509Certificate, host: string): boolean {
  return !!(isIP(host) ? leaf.checkIP(host) : leaf.checkHost(host, { subject: 'never', partialWildcards: false }));
}

function printable(text: string | undefined): string | undefined {
  const clean = text?.replace(/[^\w .,:*-]/g, '?');
  return clean && clean.length > LONGEST_DETAIL ? `${clean.slice(0, LONGEST_DETAIL)}...` : clean;
}
