import type { Fact } from '../../cluster/facts/fact.js';
import type { ObjectRef } from '../../cluster/facts/meta.js';
import { isNamespaced, type Kind } from '../../cluster/kinds.js';
import { type Scope, scopeKey } from '../../cluster/lookup-log.js';
import type { ClusterView } from '../../cluster/view.js';
import { withTimeout } from '../timeout.js';
import { ApiError } from './api-error.js';
import type { ApiClient, Resource } from './client.js';
import { discover, groupOfKind, servedGroups } from './discovery.js';
import { factOfItem, fieldSelectorOf } from './followed-kinds.js';
import { isAtLeast, type KindState, missedEvents, ViewIsBehind } from './missed-events.js';
import type { Reflector } from './reflector.js';
import { SharedReads } from './shared-reads.js';

const LONGEST_LIST = 100;
// A list is read as one page, which has room for objects that the view has not seen yet.
const PAGE_SIZE = LONGEST_LIST + 20;
const READS_AT_ONCE = 256;
const READ_TIMEOUT_MS = 10_000;
const PAUSE_AFTER_BACKLOG_MS = 5000;

export const TOO_MANY_READS = 'too many reads of the API server are under way';

/** What the API server says now, as corrections to the view. */
export interface LiveRead {
  /** If present, this part of the cluster has no objects besides `present`. */
  whole?: Scope;
  present: readonly Fact[];
  deleted?: readonly ObjectRef[];
}

const NO_CORRECTION: LiveRead = { present: [] };

/** Call it inside `view.trial`. */
export function applyLiveRead(view: ClusterView, { whole, present, deleted = [] }: LiveRead): void {
  const kept = new Set<ObjectRef>(present);
  for (const ref of [...deleted, ...(whole ? heldIn(view, whole) : [])]) if (!kept.has(ref)) view.remove(ref);
  for (const fact of present) view.put(fact);
}

function heldIn(view: ClusterView, { kind, namespace, name }: Scope): ObjectRef[] {
  return name === undefined ? view.list(kind, namespace) : [{ kind, namespace: namespace ?? '', name }];
}

/** Reads parts of the cluster directly from the API server, because the view's watches may be a moment behind. */
export class LiveReader {
  private readonly shared = new SharedReads();
  /** For each kind, a resourceVersion up to which the view is known to have missed no event. */
  private readonly completeUpTo = new Map<Kind, string>();
  /** For each kind, the time from `performance.now` until which no events are replayed. */
  private readonly pausedUntil = new Map<Kind, number>();
  private readsUnderWay = 0;

  constructor(
    private readonly client: ApiClient,
    private readonly view: ClusterView,
    private readonly reflectors: ReadonlyMap<Kind, Reflector>,
  ) {}

  /** The kinds that the view follows. Checks already treat any other kind as unknown. */
  get kinds(): Kind[] {
    return [...this.reflectors.values()].flatMap(({ kind, isHidden }) => (isHidden ? [] : kind));
  }

  /** Whether the scope has too many objects to list. Such a scope can only be read as part of its whole kind. */
  isLong({ kind, namespace, name }: Scope): boolean {
    if (name !== undefined) return false;
    const size = namespace ? this.view.list(kind, namespace).length : this.reflectors.get(kind)?.store.size;
    return (size ?? 0) > LONGEST_LIST;
  }

  /** The answer shows all that was written before this call. Throws if the scope cannot be read. */
  async read(scope: Scope): Promise<LiveRead> {
    if (!this.reflectors.get(scope.kind)?.position) {
      // Most custom kinds are not installed, and one request shows that for all of them.
      const groups = await this.limited('groups', (signal) => servedGroups(this.client, { signal }));
      if (!groups.has(groupOfKind(scope.kind))) return NO_CORRECTION;
    }
    return this.limited(scopeKey(scope), (signal) => this.readNow(scope, signal));
  }

  /** Runs a shared read within the limits on time and on the number of reads. */
  private limited<T>(key: string, read: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.shared.run(key, async () => {
      if (this.readsUnderWay >= READS_AT_ONCE) throw new ApiError(TOO_MANY_READS);
      this.readsUnderWay++;
      try {
        return await withTimeout(READ_TIMEOUT_MS, undefined, read);
      } finally {
        this.readsUnderWay--;
      }
    });
  }

  private async readNow(scope: Scope, signal: AbortSignal): Promise<LiveRead> {
    const { kind, namespace = '', name } = scope;
    const resource = this.reflectors.get(kind)?.position?.resource ?? (await discover(this.client, kind, { signal }));
    if (!resource) return NO_CORRECTION;
    // The view may have filed a cluster-wide custom kind under a namespace.
    if (resource.namespaced !== isNamespaced(kind)) return this.list({ kind }, resource, signal);
    if (name === undefined) return this.list(scope, resource, signal);
    const object = await this.client.get(resource, namespace, name, { signal });
    return { whole: scope, present: object ? [factOfItem(kind, resource, object, this.view)] : [] };
  }

  private async list(scope: Scope, resource: Resource, signal: AbortSignal): Promise<LiveRead> {
    const { kind, namespace } = scope;
    const limit = this.isLong(scope) ? 1 : PAGE_SIZE;
    const options = { namespace, limit, fieldSelector: fieldSelectorOf(kind), signal };
    // The view may move past the list's resourceVersion while the answer is on its way, so note its state first.
    const held = this.heldState(kind);
    const present: Fact[] = [];
    const store = this.reflectors.get(kind)?.store;
    const page = await this.client.listPage(resource, options, (item) =>
      present.push(store?.factOf(resource, item) ?? factOfItem(kind, resource, item, this.view)),
    );
    if (!page.continue) return { whole: scope, present };
    if (!held || namespace) throw new ViewIsBehind(kind);
    const { resourceVersion: version = '', remainingItemCount: rest } = page;
    const size = rest === undefined ? undefined : present.length + rest;
    return this.changesSince(held, { version, size }, { kind, resource }, signal);
  }

  private async changesSince(
    held: Required<KindState>,
    current: KindState,
    { kind, resource }: { kind: Kind; resource: Resource },
    signal: AbortSignal,
  ): Promise<LiveRead> {
    const known = [this.heldState(kind)?.version, this.completeUpTo.get(kind)];
    if (known.some((version = '') => isAtLeast(version, current.version))) return NO_CORRECTION;
    // Replaying a backlog for each review would load the API server, and keep the view from catching up.
    if (this.view.coverage.staleness(kind) || performance.now() < (this.pausedUntil.get(kind) ?? 0))
      throw new ViewIsBehind(kind);
    const events = await missedEvents(this.client, { kind, resource }, { held, current }, signal).catch(
      (error: unknown) => {
        if (error instanceof ViewIsBehind && error.hasBacklog)
          this.pausedUntil.set(kind, performance.now() + PAUSE_AFTER_BACKLOG_MS);
        throw error;
      },
    );
    if (events.length === 0) this.completeUpTo.set(kind, current.version);
    const last = new Map<string, { fact: Fact; isDeleted: boolean }>();
    for (const { type, object } of events) {
      const fact = factOfItem(kind, resource, object, this.view);
      last.set(scopeKey(fact), { fact, isDeleted: type === 'DELETED' });
    }
    return {
      present: [...last.values()].flatMap(({ fact, isDeleted }) => (isDeleted ? [] : fact)),
      deleted: [...last.values()].flatMap(({ fact, isDeleted }) => (isDeleted ? fact : [])),
    };
  }

  private heldState(kind: Kind): Required<KindState> | undefined {
    const reflector = this.reflectors.get(kind);
    return reflector?.position && { version: reflector.position.version, size: reflector.store.size };
  }
}
