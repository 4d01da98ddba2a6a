import { LRUCache } from 'lru-cache';
import type { ImageFacts, ImageQuery } from '../../checks/images/image-facts.js';
import { DOCKER_HUB } from '../../kube/image-reference.js';
import type { ObjectReader } from '../object-reader.js';
import type { Credential } from './authorization.js';
import { type Handshake, type Network, untilAborted } from './dialer.js';
import { ProbeFailure, TlsFailure, Unreachable } from './failure.js';
import { DOCKER_HUB_API } from './guard.js';
import { ContentReader } from './image-content.js';
import { type Keyring, readKeyring } from './pull-secrets.js';
import { type Access, Repository, type Resolved } from './repository.js';
import type { Transport } from './transport.js';
import { TransportPool } from './transport-pool.js';
import { TrustStore } from './trust-store.js';

/** An image that was found, with the credentials and TLS settings that worked. */
interface Session {
  access: Access;
  handshake: Handshake;
  resolved: Resolved;
}

interface Probe {
  query: ImageQuery;
  signal: AbortSignal;
  /** The probe's open connections, by whether they verify TLS. */
  transports: Map<boolean, Transport>;
}

/** `hidden`: the registry answered 404 after a login. Another credential might still find the image. */
type Miss = 'not-found' | 'hidden' | 'denied';

const SESSION_MS = 10_000;
const UNREACHABLE_MS = 30_000;
const MOST_CREDENTIALS = 8;

/** A key that is the same for queries that differ only in `detail`. */
export function accessKey({ reference, route, pullSecrets }: ImageQuery): string {
  const secrets = pullSecrets ? `${pullSecrets.namespace}/${pullSecrets.names.join()}/${pullSecrets.revision}` : '';
  return `${reference.canonical} ${route.key} ${secrets}`;
}

function apiRootOf({ reference: { registry }, route }: ImageQuery): URL {
  const root = route.url ?? `https://${registry === DOCKER_HUB ? DOCKER_HUB_API : registry}/v2`;
  if (!URL.canParse(root)) throw new ProbeFailure(`${registry} is not an address that can be probed`);
  return new URL(root);
}

function missed(miss: Miss, { notes }: Keyring): ImageFacts {
  if (miss === 'not-found') return { outcome: miss };
  return { outcome: miss === 'hidden' ? 'not-found' : miss, secrets: notes };
}

/** Finds out what would happen if a node pulled an image. */
export class RegistryClient {
  private readonly trust = new TrustStore();
  private readonly content = new ContentReader();
  private readonly pool: TransportPool;
  private readonly sessions: LRUCache<string, Session>;
  private readonly unreachable: LRUCache<string, string>;

  constructor(network: Network, now: () => number) {
    this.pool = new TransportPool(network);
    this.sessions = new LRUCache({ max: 256, ttl: SESSION_MS, ttlResolution: 0, perf: { now } });
    this.unreachable = new LRUCache({ max: 1024, ttl: UNREACHABLE_MS, ttlResolution: 0, perf: { now } });
  }

  /** Never rejects, and settles soon after `signal` is aborted. */
  async probe(query: ImageQuery, signal: AbortSignal, read?: ObjectReader): Promise<ImageFacts> {
    const probe: Probe = { query, signal, transports: new Map() };
    try {
      const session = (query.detail && this.sessions.get(accessKey(query))) || (await this.find(probe, read));
      if ('outcome' in session) return session;
      if (!query.detail) return { outcome: 'found', isIndex: session.resolved.isIndex };
      return await this.content.describe(this.repository(probe, session), session.resolved, query.detail);
    } catch (error) {
      if (error instanceof Unreachable) this.unreachable.set(error.authority, error.message);
      if (error instanceof ProbeFailure) return { outcome: 'unavailable', reason: error.message };
      return { outcome: 'unavailable', reason: signal.aborted ? 'the probe took too long' : 'the probe failed' };
    } finally {
      for (const transport of probe.transports.values()) this.pool.giveBack(query.reference.registry, transport);
    }
  }

  close(): void {
    this.pool.close();
  }

  private async find(probe: Probe, read?: ObjectReader): Promise<Session | ImageFacts> {
    const { query, signal } = probe;
    const root = apiRootOf(query);
    const outage = this.unreachable.get(root.host);
    if (outage) return { outcome: 'unavailable', reason: outage };
    const loading = Promise.all([readKeyring(query, read), this.trust.contextFor(query, read)]);
    const [keyring, context] = await untilAborted(loading, signal);
    if (keyring.notes.some(({ problem }) => problem === 'undecodable')) return missed('denied', keyring);
    if (root.protocol === 'http:') return this.findUnverified(probe, root, keyring);
    try {
      const found = await this.login(probe, root, { context, verify: true }, keyring.credentials);
      return typeof found === 'string' ? missed(found, keyring) : found;
    } catch (error) {
      if (!(error instanceof TlsFailure)) throw error;
      const isOwn = error.authority === root.host;
      if (!query.route.insecure && !isOwn) throw error;
      if (!query.route.insecure) return { outcome: 'untrusted', problem: error.problem, detail: error.detail };
      const isPlain = isOwn && error.problem === 'plain-http';
      return this.findUnverified(probe, isPlain ? new URL(root.href.replace('https:', 'http:')) : root, keyring);
    }
  }

  /** Probes anonymously even if the pod has pull Secrets, because credentials are sent only over verified TLS. */
  private async findUnverified(probe: Probe, root: URL, keyring: Keyring): Promise<Session | ImageFacts> {
    const found = await this.login(probe, root, { verify: false }, []);
    if (typeof found !== 'string') return found;
    if (found === 'not-found' || keyring.credentials.length === 0) return missed(found, keyring);
    throw new ProbeFailure(`credentials are not sent to ${root.host}, since it could not be verified`);
  }

  private async login(
    probe: Probe,
    root: URL,
    handshake: Handshake,
    credentials: readonly Credential[],
  ): Promise<Session | Miss> {
    let outcome: Miss = 'denied';
    for (const credential of credentials.length ? credentials.slice(0, MOST_CREDENTIALS) : [undefined]) {
      const access: Access = { apiRoot: root.href.replace(/\/$/, ''), isMirror: !!probe.query.route.url, credential };
      const resolved = await this.repository(probe, { access, handshake }).resolve();
      if (resolved === 'not-found' && !access.authorization) return resolved;
      if (resolved === 'not-found') outcome = 'hidden';
      if (typeof resolved === 'string') continue;
      const session = { access, handshake, resolved };
      this.sessions.set(accessKey(probe.query), session);
      return session;
    }
    if (credentials.length > MOST_CREDENTIALS) throw new ProbeFailure('the pod has too many credentials to try');
    return outcome;
  }

  private repository(probe: Probe, { access, handshake }: Omit<Session, 'resolved'>): Repository {
    const transport =
      probe.transports.get(handshake.verify) ?? this.pool.take(probe.query.reference.registry, handshake, probe.signal);
    probe.transports.set(handshake.verify, transport);
    return new Repository(transport, probe.query.reference, access);
  }
}
