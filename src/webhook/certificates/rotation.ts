import { X509Certificate } from 'node:crypto';
import { DAY_MS, HOUR_MS, issueAuthority, issueLeaf } from './issue.js';
import { expiryMs, isTrusted, type KeyPair, splitBundle } from './key-pair.js';
import type { Stored } from './stored.js';

const RENEW_LEAF_BEFORE_MS = 90 * DAY_MS;
const ROTATE_AUTHORITY_BEFORE_MS = 400 * DAY_MS;
/** Time for every API server to see a changed caBundle. */
const SETTLE_MS = 30_000;
/** Time for every replica to take up the new CA's certificate. */
const OVERLAP_MS = HOUR_MS;

/** Everything that the next step depends on. No state is kept in memory, so any replica can continue after a crash. */
export interface Situation {
  stored: Stored;
  /** The caBundle of each webhook, as read from the cluster. */
  bundles: readonly string[];
  hosts: readonly string[];
  nowMs: number;
}

export type Step =
  | 'start-afresh'
  | 'replace-leaf'
  | 'renew-leaf'
  | 'add-next-ca'
  | 'start-settling'
  | 'stop-settling'
  | 'switch-ca'
  | 'drop-previous-ca';

/** Nothing valid is stored until this step is taken, so it must not wait for a Lease. */
export function isRepair(step: Step): boolean {
  return step === 'start-afresh' || step === 'replace-leaf';
}

function covers(cert: string, hosts: readonly string[]): boolean {
  const certificate = new X509Certificate(cert);
  return hosts.every((host) => certificate.checkHost(host));
}

function handoverStep(next: NonNullable<Stored['next']>, { bundles, nowMs }: Situation): Step | undefined {
  const published = bundles.every((bundle) => bundle.includes(next.cert));
  if (next.publishedAtMs === undefined) return published ? 'start-settling' : undefined;
  if (!published) return 'stop-settling';
  return nowMs >= next.publishedAtMs + SETTLE_MS ? 'switch-ca' : undefined;
}

export function nextStep(situation: Situation): Step | undefined {
  const { stored, hosts, nowMs } = situation;
  const { authority, leaf, next, previous, rotate } = stored;
  if (!authority || expiryMs(authority.cert) <= nowMs) return 'start-afresh';
  // A replica whose clock is far behind must not replace what the others have just issued.
  const verifyAtMs = leaf ? Math.max(nowMs, Date.parse(new X509Certificate(leaf.cert).validFrom)) : nowMs;
  if (!leaf || !isTrusted(leaf.cert, authority.cert, verifyAtMs) || !covers(leaf.cert, hosts)) return 'replace-leaf';
  if (next) return handoverStep(next, situation);
  if (rotate === 'ca' || expiryMs(authority.cert) - nowMs < ROTATE_AUTHORITY_BEFORE_MS) return 'add-next-ca';
  if (rotate === 'leaf' || expiryMs(leaf.cert) - nowMs < RENEW_LEAF_BEFORE_MS) return 'renew-leaf';
  return previous && nowMs >= previous.untilMs ? 'drop-previous-ca' : undefined;
}

/** Makes `authority` the signing CA, and keeps trusting the CAs in `trusted` for a while. */
async function handOver(authority: KeyPair, trusted: string, { hosts, nowMs }: Situation): Promise<Stored> {
  const bundle = [...new Set(splitBundle(trusted))].filter((cert) => expiryMs(cert) > nowMs).join('');
  return {
    authority: { cert: authority.cert, key: authority.key },
    leaf: await issueLeaf(authority, hosts, { nowMs }),
    previous: bundle ? { bundle, untilMs: nowMs + OVERLAP_MS } : undefined,
  };
}

/** What the Secret should hold after the step that `nextStep` gave for this situation. */
export async function takeStep(step: Step, situation: Situation): Promise<Stored> {
  const { stored, bundles, hosts, nowMs } = situation;
  const { authority, next, previous, rotate } = stored;
  // Keep trusting the lost CA, because running replicas still serve its certificate. Only the caBundles still hold it.
  if (step === 'start-afresh' || !authority)
    return handOver(await issueAuthority({ nowMs }), bundles.join(''), situation);
  switch (step) {
    case 'replace-leaf':
    case 'renew-leaf':
      return {
        ...stored,
        leaf: await issueLeaf(authority, hosts, { nowMs }),
        rotate: rotate === 'leaf' ? undefined : rotate,
      };
    case 'add-next-ca':
      return { ...stored, next: await issueAuthority({ nowMs }), rotate: undefined };
    case 'start-settling':
      return { ...stored, next: next && { ...next, publishedAtMs: nowMs } };
    case 'stop-settling':
      return { ...stored, next: next && { ...next, publishedAtMs: undefined } };
    case 'switch-ca':
      return handOver(next ?? authority, authority.cert + (previous?.bundle ?? ''), situation);
    case 'drop-previous-ca':
      return { ...stored, previous: undefined };
  }
}

/** A replica keeps serving its current certificate while callers trust that one and do not yet trust the stored one. */
export function pairToServe(
  current: KeyPair | undefined,
  leaf: KeyPair,
  { bundles, nowMs }: Pick<Situation, 'bundles' | 'nowMs'>,
): KeyPair {
  const isAccepted = ({ cert }: KeyPair): boolean => bundles.every((bundle) => isTrusted(cert, bundle, nowMs));
  return current && current.cert !== leaf.cert && !isAccepted(leaf) && isAccepted(current) ? current : leaf;
}
