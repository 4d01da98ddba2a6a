import { isNamespaced } from '../cluster/kinds.js';
import { type Scope, scopeKey } from '../cluster/lookup-log.js';
import type { LiveReader } from '../sources/api/live-reader.js';
import { distinct } from '../util/distinct.js';

const MOST_OBJECTS_OF_A_KIND = 16;
const MOST_NAMESPACES_OF_A_KIND = 4;

/**
 * How much of what a finding depends on is read again.
 *
 * - `everything`: all of it, which can take a second for a kind with many objects.
 * - `nearby`: the objects that were looked up by name, and short lists that need no other namespace.
 * - `named`: only the objects that were looked up by name.
 */
export type Depth = 'everything' | 'nearby' | 'named';

/** Whether one of the reads, by `scopeKey`, includes the scope. */
function isCovered({ kind, namespace, name }: Scope, reads: Pick<ReadonlySet<string>, 'has'>): boolean {
  return [{ kind, namespace, name }, { kind, namespace }, { kind }].some((scope) => reads.has(scopeKey(scope)));
}

/**
 * Turns an evaluation's lookups into reads of the API server, leaving out what is `done`. However large the cluster is,
 * there are at most 20 for each kind. `namespace` is that of the object under review.
 */
export function planReads(
  lookups: readonly Scope[],
  { depth, namespace, done }: { depth: Depth; namespace: string; done: Pick<ReadonlySet<string>, 'has'> },
  reader: Pick<LiveReader, 'isLong'>,
): Scope[] {
  const unread = lookups.filter((scope) => !isCovered(scope, done));
  const planned = [...new Set(unread.map(({ kind }) => kind))].flatMap((kind): Scope[] => {
    const ofKind = unread.filter((scope) => scope.kind === kind);
    const named = ofKind.filter(({ name }) => name !== undefined).slice(0, MOST_OBJECTS_OF_A_KIND);
    if (depth === 'named') return named;
    const rest = ofKind.filter((scope) => !named.includes(scope));
    if (depth === 'nearby') {
      const list = { kind, namespace: (isNamespaced(kind) && namespace) || undefined };
      const isWanted = rest.some((scope) => !scope.namespace || scope.namespace === namespace);
      return isWanted && !reader.isLong(list) ? [list, ...named] : named;
    }
    const lists = distinct(
      rest.map((scope) => ({ kind, namespace: scope.namespace })),
      scopeKey,
    );
    const needsWholeKind =
      lists.length > MOST_NAMESPACES_OF_A_KIND || lists.some((list) => !list.namespace || reader.isLong(list));
    return [...(needsWholeKind ? [{ kind }] : lists), ...named];
  });
  return planned.filter((scope) => !done.has(scopeKey(scope)));
}
