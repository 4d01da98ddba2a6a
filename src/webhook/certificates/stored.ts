import type { KubeObject } from '../../kube/types.js';
import { faultOf, type KeyPair, splitBundle } from './key-pair.js';

const VERSION = '1';
const ROTATE_ANNOTATION = 'podflight.io/rotate';

/** What the certificate Secret holds. A pair that is damaged counts as absent. */
export interface Stored {
  authority?: KeyPair;
  leaf?: KeyPair;
  /** The CA that will take over, once callers have had time to trust it. */
  next?: KeyPair & { publishedAtMs?: number };
  /** CAs that sign nothing any more, but whose certificates a replica may still be serving. */
  previous?: { bundle: string; untilMs: number };
  /** What an operator has asked to have replaced early. */
  rotate?: 'leaf' | 'ca';
}

function timeOf(text: string): number | undefined {
  const ms = Date.parse(text);
  return Number.isNaN(ms) ? undefined : ms;
}

function textOf(ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : new Date(ms).toISOString();
}

/** Throws if the Secret was written by someone else or by a later podflight, so that it is never overwritten. */
export function readStored(secret: KubeObject): Stored {
  const data = (secret.data ?? {}) as Record<string, string>;
  const field = (key: string): string => Buffer.from(data[key] ?? '', 'base64').toString();
  const pair = (stem: string): KeyPair | undefined => {
    const found = { cert: field(`${stem}.crt`), key: field(`${stem}.key`) };
    return faultOf(found) ? undefined : found;
  };

  const name = `Secret ${secret.metadata?.namespace}/${secret.metadata?.name}`;
  const version = field('version');
  if (!version && Object.keys(data).length > 0) {
    throw new Error(`${name} was not written by podflight; delete it, or serve it with --tls-cert and --tls-key`);
  }
  if (version && version !== VERSION) {
    throw new Error(`${name} is not in format version ${VERSION}; upgrade podflight, or delete the Secret`);
  }

  const next = pair('next-ca');
  const bundle = splitBundle(field('previous-ca.crt')).join('');
  const rotate = secret.metadata?.annotations?.[ROTATE_ANNOTATION];
  return {
    authority: pair('ca'),
    leaf: pair('tls'),
    next: next && { ...next, publishedAtMs: timeOf(field('next-ca.published-at')) },
    previous: bundle ? { bundle, untilMs: timeOf(field('previous-ca.until')) ?? 0 } : undefined,
    rotate: rotate === 'leaf' || rotate === 'ca' ? rotate : undefined,
  };
}

/** The Secret as it was read, resourceVersion included, with this content. */
export function withStored(secret: KubeObject, { authority, leaf, next, previous, rotate }: Stored): KubeObject {
  const fields = Object.entries({
    version: VERSION,
    'ca.crt': authority?.cert,
    'ca.key': authority?.key,
    'tls.crt': leaf?.cert,
    'tls.key': leaf?.key,
    'next-ca.crt': next?.cert,
    'next-ca.key': next?.key,
    'next-ca.published-at': textOf(next?.publishedAtMs),
    'previous-ca.crt': previous?.bundle,
    'previous-ca.until': textOf(previous?.untilMs),
  }).flatMap(([key, text]) => (text === undefined ? [] : [[key, Buffer.from(text).toString('base64')]]));

  const annotations = { ...secret.metadata?.annotations };
  if (!rotate) delete annotations[ROTATE_ANNOTATION];
  return { ...secret, metadata: { ...secret.metadata, annotations }, data: Object.fromEntries(fields) };
}

/** What the webhook configurations should trust. */
export function bundleOf({ authority, next, previous }: Stored): string {
  return [authority?.cert, next?.cert, previous?.bundle].join('');
}
