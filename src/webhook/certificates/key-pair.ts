import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';

/** Both in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

function parseCertificate(pem: string): X509Certificate | undefined {
  try {
    return new X509Certificate(pem);
  } catch {
    return undefined;
  }
}

function parseKey(pem: string): KeyObject | undefined {
  try {
    return createPrivateKey(pem);
  } catch {
    return undefined;
  }
}

/** Why the pair cannot be used, or undefined if it can. The message never quotes the key or the certificate. */
export function faultOf(pair: KeyPair): string | undefined {
  const certificate = parseCertificate(pair.cert);
  if (!certificate) return 'the certificate is not a PEM certificate';
  const key = parseKey(pair.key);
  if (!key) return 'the key is not an unencrypted PEM private key';
  return certificate.checkPrivateKey(key) ? undefined : 'the key does not belong to the certificate';
}

export function expiryMs(cert: string): number {
  return Date.parse(new X509Certificate(cert).validTo);
}

/** The certificates in a bundle, each as PEM of its own. Anything else in it is left out. */
export function splitBundle(bundle: string): string[] {
  const blocks = bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.filter(parseCertificate).map((block) => `${block}\n`);
}

/** Whether a caller that trusts the bundle accepts the certificate at this time. Host names are not checked. */
export function isTrusted(cert: string, bundle: string, nowMs: number): boolean {
  const leaf = new X509Certificate(cert);
  const isCurrent = ({ validFrom, validTo }: X509Certificate): boolean =>
    Date.parse(validFrom) <= nowMs && nowMs < Date.parse(validTo);
  return (
    isCurrent(leaf) &&
    splitBundle(bundle)
      .map((pem) => new X509Certificate(pem))
      .some((authority) => isCurrent(authority) && leaf.verify(authority.publicKey))
  );
}
