import type { Fact, FactOf } from '../facts/fact.js';
import type { Kind } from '../kinds.js';
import { type Group, type Key, NestedGroups, withMember, withoutMember } from './groups.js';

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

/** An index that groups facts by the keys that `keysOf` returns. */
export function groupedIndex<K extends Kind>(
  kinds: readonly K[] | 'custom',
  keysOf: (fact: FactOf<K>) => Iterable<string>,
): IndexDefinition<Map<string, Group<FactOf<K>>>, FactOf<K>> {
  return {
    kinds,
    create: () => new Map(),
    add(groups, fact) {
      for (const key of keysOf(fact)) groups.set(key, withMember(groups.get(key), fact));
    },
    remove(groups, fact) {
      for (const key of keysOf(fact)) {
        const rest = withoutMember(groups.get(key), fact);
        if (rest) groups.set(key, rest);
        else groups.delete(key);
      }
    },
  };
}

/** Like `groupedIndex`, for an index with very many keys. See `NestedGroups`. */
export function nestedIndex<K extends Kind>(
  kinds: readonly K[],
  keysOf: (fact: FactOf<K>) => Iterable<Key>,
): IndexDefinition<NestedGroups<FactOf<K>>, FactOf<K>> {
  return {
    kinds,
    create: () => new NestedGroups(),
    add(groups, fact) {
      for (const key of keysOf(fact)) groups.add(key, fact);
    },
    remove(groups, fact) {
      for (const key of keysOf(fact)) groups.remove(key, fact);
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
