// Resumes a watch from a resourceVersion, as the Kubernetes API Concepts page describes under "Efficient detection of
// changes". The API server replays the events in staging/src/k8s.io/apiserver/pkg/storage/cacher/cacher.go.

import { shortKind } from '../../cluster/kind-names.js';
import type { Kind } from '../../cluster/kinds.js';
import { ApiError } from './api-error.js';
import type { ApiClient, Resource, WatchEvent } from './client.js';
import { fieldSelectorOf } from './followed-kinds.js';

// The shortest watch that the API server offers.
const WATCH_SECONDS = 1;
const MOST_EVENTS = 2000;

/** The view of a kind cannot be brought up to date in the time of a review. */
export class ViewIsBehind extends ApiError {
  constructor(
    kind: Kind,
    /** It lacks more events than one replay reads. */
    readonly hasBacklog = false,
  ) {
    super(`the view of the kind ${shortKind(kind)} is behind`);
  }
}

/** The state of a kind at one resourceVersion. */
export interface KindState {
  version: string;
  /** The number of objects. The API server gives none for a list with a selector. */
  size?: number;
}

/** False if either resourceVersion is not a number, which the API allows. */
export const isAtLeast = (version: string, other: string): boolean =>
  version !== '' && other !== '' && Number(version) >= Number(other);

/**
 * The events that lead from the state that the view `held` to the `current` one. They come from a new watch, because
 * the view's own watch may have gone silent. It ends at the first event that is as new as `current`, or else after a
 * second. Throws if the events do not add up to the current number of objects.
 */
export async function missedEvents(
  client: ApiClient,
  { kind, resource }: { kind: Kind; resource: Resource },
  { held, current }: { held: Required<KindState>; current: KindState },
  signal: AbortSignal,
): Promise<WatchEvent[]> {
  const events: WatchEvent[] = [];
  const enough = new AbortController();
  let hasCaughtUp = false;
  const take = (event: WatchEvent): void => {
    if (event.type !== 'BOOKMARK') events.push(event);
    hasCaughtUp ||= isAtLeast(event.object.metadata?.resourceVersion ?? '', current.version);
    if (hasCaughtUp || events.length > MOST_EVENTS) enough.abort();
  };
  signal.addEventListener('abort', () => enough.abort());
  const options = {
    resourceVersion: held.version,
    timeoutSeconds: WATCH_SECONDS,
    fieldSelector: fieldSelectorOf(kind),
  };
  const startedAt = performance.now();
  await client.watch(resource, { ...options, signal: enough.signal }, take).catch((error: unknown) => {
    if (signal.aborted || !enough.signal.aborted) throw error;
  });
  if (hasCaughtUp) return events;

  const countOf = (wanted: WatchEvent['type']): number => events.filter(({ type }) => type === wanted).length;
  const size = held.size + countOf('ADDED') - countOf('DELETED');
  const hasEndedEarly = enough.signal.aborted || performance.now() - startedAt < WATCH_SECONDS * 900;
  if (hasEndedEarly || size !== (current.size ?? size)) throw new ViewIsBehind(kind, events.length > MOST_EVENTS);
  return events;
}
