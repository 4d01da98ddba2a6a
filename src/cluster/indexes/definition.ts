import type { Fact, FactOf } from '../facts/fact.js';
import type { Kind } from '../kinds.js';

/** Derived state that a view keeps up to date. Define one as a module constant, and read it with `view.index`. */
export interface IndexDefinition<State, F extends Fact> {
  /** `custom` stands for every kind that is not built in. */
  kinds: readonly Kind[] | 'custom';
  /**
   * Readers keep a reference to the state while a trial changes the view, so the index is updated on every edit.
   * Readers of other indexes must call `view.index` again after an edit.
   */
  isHeld?: true;
  create(): State;
  add(state: State, fact: F): void;
  /** Must undo `add` exactly, leaving no empty entry behind. */
  remove(state: State, fact: F): void;
}

export function addTo<K, V>(groups: Map<K, Set<V>>, key: K, value: V): void {
  const group = groups.get(key);
  if (group) group.add(value);
  else groups.set(key, new Set([value]));
}

export function removeFrom<K, V>(groups: Map<K, Set<V>>, key: K, value: V): void {
  const group = groups.get(key);
  if (group?.delete(value) && group.size === 0) groups.delete(key);
}

export function addCount<K>(counts: Map<K, number>, key: K, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

const LONGEST_ARRAY_GROUP = 48;

/** Most groups are tiny, and a Set with one member takes five times the memory of an array. */
export type Group<V> = readonly V[] | Set<V>;

export const sizeOf = (group: Group<unknown>): number => (group instanceof Set ? group.size : group.length);

function withMember<V>(group: Group<V> | undefined, value: V): Group<V> {
  if (!group) return [value];
  if (group instanceof Set) return group.add(value);
  if (group.includes(value)) return group;
  return group.length < LONGEST_ARRAY_GROUP ? group.concat([value]) : new Set(group).add(value);
}

/** Returns undefined if the group becomes empty. */
function withoutMember<V>(group: Group<V> | undefined, value: V): Group<V> | undefined {
  if (group instanceof Set) return group.delete(value) && group.size === 0 ? undefined : group;
  const at = group?.indexOf(value) ?? -1;
  if (!group || at < 0) return group;
  return group.length === 1 ? undefined : group.toSpliced(at, 1);
}

export function join<K, V>(groups: Map<K, Group<V>>, key: K, value: V): void {
  groups.set(key, withMember(groups.get(key), value));
}

export function leave<K, V>(groups: Map<K, Group<V>>, key: K, value: V): void {
  const group = withoutMember(groups.get(key), value);
  if (group) groups.set(key, group);
  else groups.delete(key);
}

/** An index that groups facts by the keys that `keysOf` returns. */
export function groupedIndex<K extends Kind>(
  kinds: readonly K[] | 'custom',
  keysOf: (fact: FactOf<K>) => Iterable<string>,
): IndexDefinition<Map<string, Group<FactOf<K>>>, FactOf<K>> {
  return {
    kinds,
    create: () => new Map(),
    add(groups, fact) {
      for (const key of keysOf(fact)) join(groups, key, fact);
    },
    remove(groups, fact) {
      for (const key of keysOf(fact)) leave(groups, key, fact);
    },
  };
}

/**
 * An index that counts the facts for each key. It takes far less memory than groups when there are as many facts as
 * pods.
 */
export function countedIndex<K extends Kind>(
  kinds: readonly K[],
  keysOf: (fact: FactOf<K>) => Iterable<string>,
): IndexDefinition<Map<string, number>, FactOf<K>> {
  return {
    kinds,
    create: () => new Map(),
    add(counts, fact) {
      for (const key of keysOf(fact)) addCount(counts, key, 1);
    },
    remove(counts, fact) {
      for (const key of keysOf(fact)) addCount(counts, key, -1);
    },
  };
}
