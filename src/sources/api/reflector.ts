// Models client-go's Reflector: list a kind, then watch it. Upstream: k8s.io/client-go, tools/cache/reflector.go.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { KindInfo } from '../../cluster/kind-descriptor.js';
import { shortKind } from '../../cluster/kind-names.js';
import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import { messageOf } from '../../util/errors.js';
import { withTimeout } from '../timeout.js';
import { ApiError, statusOf } from './api-error.js';
import type { ApiClient, Resource, WatchEvent } from './client.js';
import { discover } from './discovery.js';
import { fieldSelectorOf, hiddenBecause } from './followed-kinds.js';
import { KindStore } from './kind-store.js';

export interface Timing {
  /** Watches are short. One that ends on time proves that no event was missed. One that does not has gone silent. */
  watchSeconds: number;
  /** How long past its time a watch may run. */
  graceMs: number;
  /** A list shows the moment at which it began. After one that took this long, many events may be waiting. */
  longListMs: number;
  firstRetryMs: number;
  longestRetryMs: number;
  /** How often to ask again for a kind that is forbidden or not installed. */
  pollMs: number;
}

export const TIMING: Timing = {
  watchSeconds: 15,
  graceMs: 5000,
  longListMs: 5000,
  firstRetryMs: 250,
  longestRetryMs: 8000,
  pollMs: 10_000,
};

const CATCH_UP_SECONDS = 1;
// A watch that replays a backlog delivers more events than this in CATCH_UP_SECONDS, even to a busy client.
const FEW_EVENTS = 20;
const REFUSED_WATCHES_BEFORE_RELIST = 4;
const LONGEST_RETRY_AFTER_MS = 30_000;
const REQUEST_TIMEOUT_MS = 10_000;

export interface ReflectorContext {
  client: ApiClient;
  view: ClusterView;
  log: Pick<Logger, 'info' | 'warn'>;
  timing: Timing;
  /** Called whenever a Reflector's `hasSynced` may have changed. */
  onProgress(): void;
}

/** Keeps one kind of the view current by list and watch, and marks it stale whenever it may be behind. */
export class Reflector {
  /** The kind has been listed, or readiness should not wait for it. */
  hasSynced = false;
  isHidden = false;
  relists = 0;
  /** How many objects the cluster has besides those in the store. */
  absent = 0;
  /** When the API server last confirmed that the view is current, as a time from `performance.now`. */
  confirmedAt = performance.now();
  /** Where the next watch starts. Undefined until the kind has been listed. */
  position: { resource: KindInfo; version: string } | undefined;
  readonly store: KindStore;
  private readonly stopping = new AbortController();
  private hasListed = false;
  private mayHaveBacklog = false;
  private onTried?: () => void;
  private failures = 0;
  private refusedWatches = 0;
  private loggedCause: string | undefined;

  constructor(
    readonly kind: Kind,
    private readonly context: ReflectorContext,
  ) {
    this.store = new KindStore(context.view, kind);
  }

  get isStale(): boolean {
    return this.context.view.coverage.staleness(this.kind) !== undefined;
  }

  /** Resolves when the first list has ended, well or badly. */
  readonly tried = new Promise<void>((resolve) => {
    this.onTried = resolve;
  });

  /** Starts once `turn` has resolved. */
  async run(turn?: Promise<void>): Promise<void> {
    const { signal } = this.stopping;
    this.context.view.coverage.markStale(this.kind, `the kind ${shortKind(this.kind)} has not been read yet`);
    await turn;
    while (!signal.aborted) {
      const pauseMs = await this.step().catch((error: unknown) => (signal.aborted ? 0 : this.recover(error)));
      this.onTried?.();
      this.context.onProgress();
      if (pauseMs > 0) await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  /** Stops for good, and frees the kind's objects. They are unknown from then on. */
  async giveUp(reason: string): Promise<void> {
    this.stop();
    this.absent += this.store.size;
    await this.hide(reason);
    this.context.onProgress();
  }

  /** Lists or watches once. Returns how long to pause before the next step, in milliseconds. */
  private async step(): Promise<number> {
    if (this.position) return this.watch(this.position).then(() => 0);
    const { client, view, timing } = this.context;
    const resource = await withTimeout(REQUEST_TIMEOUT_MS, this.stopping.signal, (signal) =>
      discover(client, this.kind, { signal }),
    );
    if (resource) await this.list(resource);
    else await this.store.clear();
    this.stopping.signal.throwIfAborted();
    view.coverage.cover(this.kind);
    this.isHidden = false;
    this.hasSynced = true;
    this.confirm();
    if (resource) return 0;
    this.recovered();
    return timing.pollMs;
  }

  private async list(resource: KindInfo): Promise<void> {
    const { client, view, timing } = this.context;
    const startedAt = performance.now();
    // A kind that was just installed is no longer known to be empty.
    if (!this.isStale && !this.isHidden) view.coverage.markStale(this.kind, this.staleReason());
    this.store.beginList();
    const options = { fieldSelector: fieldSelectorOf(this.kind), signal: this.stopping.signal };
    const version = await client.listEach(
      resource,
      options,
      (item) => {
        options.signal.throwIfAborted();
        this.store.put(resource, item);
      },
      (page) => {
        this.absent = page.remainingItemCount ?? 0;
      },
    );
    await this.store.endList();
    if (this.hasListed) this.relists++;
    this.hasListed = true;
    this.mayHaveBacklog = performance.now() - startedAt > timing.longListMs;
    this.refusedWatches = 0;
    this.position = { resource, version };
  }

  /** After a failure or a long list, watches are very short until one of them has replayed all that was missed. */
  private async watch(position: { resource: Resource; version: string }): Promise<void> {
    const { client, view, timing } = this.context;
    const isCatchingUp = this.failures > 0 || this.mayHaveBacklog;
    const newest = this.mayHaveBacklog ? await this.newestVersion(position.resource) : Number.POSITIVE_INFINITY;
    const timeoutSeconds = isCatchingUp ? CATCH_UP_SECONDS : timing.watchSeconds;
    const options = { resourceVersion: position.version, timeoutSeconds, fieldSelector: fieldSelectorOf(this.kind) };
    let events = 0;
    const take = ({ type, object }: WatchEvent): void => {
      this.stopping.signal.throwIfAborted();
      events++;
      if (type === 'DELETED') this.store.remove(object);
      else if (type !== 'BOOKMARK') this.store.put(position.resource, object);
      position.version = object.metadata?.resourceVersion ?? position.version;
    };
    const startedAt = performance.now();
    await withTimeout(timeoutSeconds * 1000 + timing.graceMs, this.stopping.signal, (signal) =>
      client.watch(position.resource, { ...options, signal }, take),
    );
    // An early end proves nothing: the API server also ends the watch of a client that has fallen behind.
    if (performance.now() - startedAt < timeoutSeconds * 900) throw new ApiError('the watch ended early');
    this.mayHaveBacklog = isCatchingUp && events > FEW_EVENTS && Number(position.version) < newest;
    if (this.mayHaveBacklog) return view.coverage.markStale(this.kind, this.staleReason());
    this.confirm();
    this.recovered();
  }

  /** NaN if the resourceVersion is not a number, which the API allows. */
  private async newestVersion(resource: Resource): Promise<number> {
    const { resourceVersion } = await withTimeout(REQUEST_TIMEOUT_MS, this.stopping.signal, (signal) =>
      this.context.client.listPage(resource, { limit: 1, fieldSelector: fieldSelectorOf(this.kind), signal }, () => {}),
    );
    return Number(resourceVersion);
  }

  private async recover(error: unknown): Promise<number> {
    const { view, timing } = this.context;
    const status = statusOf(error);
    const hidden = hiddenBecause(this.kind, error);
    const isCustom = this.kind.includes('.');
    if (hidden && !(isCustom && status === 404)) return this.hide(hidden);
    view.coverage.markStale(this.kind, this.staleReason());
    this.report(messageOf(error));
    // One broken operator must not keep every replica from becoming ready.
    if (isCustom) this.hasSynced = true;
    const mustRelist = status === 410 || status === 404 || !(error instanceof ApiError);
    if (mustRelist || (status && ++this.refusedWatches >= REFUSED_WATCHES_BEFORE_RELIST)) this.position = undefined;
    const backoffMs = Math.min(timing.firstRetryMs * 2 ** this.failures++, timing.longestRetryMs);
    const askedMs = error instanceof ApiError ? Math.min(error.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS) : 0;
    return Math.max(askedMs, backoffMs * (0.5 + Math.random() / 2));
  }

  private async hide(reason: string): Promise<number> {
    const { view, timing } = this.context;
    // If RBAC allows `list` but not `watch`, each retry costs a whole list, so retry less often.
    const pauseMs = this.position && this.failures++ > 0 ? timing.pollMs * 30 : timing.pollMs;
    view.coverage.hide(this.kind, reason);
    await this.store.clear();
    view.coverage.markFresh(this.kind);
    this.report(reason);
    this.position = undefined;
    this.isHidden = true;
    this.hasSynced = true;
    this.confirmedAt = performance.now();
    return pauseMs;
  }

  private confirm(): void {
    this.context.view.coverage.markFresh(this.kind);
    this.confirmedAt = performance.now();
  }

  private recovered(): void {
    if (this.loggedCause) this.context.log.info({ kind: this.kind }, 'following the kind again');
    this.loggedCause = undefined;
    this.failures = 0;
    this.refusedWatches = 0;
  }

  private report(cause: string): void {
    if (cause !== this.loggedCause) this.context.log.warn({ kind: this.kind, cause }, 'cannot follow the kind');
    this.loggedCause = cause;
  }

  private staleReason(): string {
    return `the view of the kind ${shortKind(this.kind)} is stale`;
  }
}
