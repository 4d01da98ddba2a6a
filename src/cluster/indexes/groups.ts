const LONGEST_ARRAY_GROUP = 48;

/** Most groups are tiny, and a Set with one member takes five times the memory of an array. */
export type Group<V> = readonly V[] | Set<V>;

export const sizeOf = (group: Group<unknown>): number => (group instanceof Set ? group.size : group.length);

export function withMember<V>(group: Group<V> | undefined, value: V): Group<V> {
  if (!group) return [value];
  if (group instanceof Set) return group.add(value);
  if (group.includes(value)) return group;
  return group.length < LONGEST_ARRAY_GROUP ? group.concat([value]) : new Set(group).add(value);
}

/** Returns undefined if the group becomes empty. */
export function withoutMember<V>(group: Group<V> | undefined, value: V): Group<V> | undefined {
  if (group instanceof Set) return group.delete(value) && group.size === 0 ? undefined : group;
  const at = group?.indexOf(value) ?? -1;
  if (!group || at < 0) return group;
  return group.length === 1 ? undefined : group.toSpliced(at, 1);
}

/** Such as a kind, a namespace and a name. */
export type Key = readonly [string, string, string];

const NO_MEMBERS = [] as const;

const isGroup = <V>(entry: V | Group<V>): entry is Group<V> => Array.isArray(entry) || entry instanceof Set;
const groupOf = <V>(entry: V | Group<V> | undefined): Group<V> =>
  entry === undefined ? NO_MEMBERS : isGroup(entry) ? entry : [entry];

/**
 * Groups under keys of three parts, for indexes that have a key for nearly every workload. The parts are strings that
 * facts already hold, and a single member is stored bare, so most keys take no memory besides their map entry.
 */
export class NestedGroups<V extends object> {
  private readonly entries = new Map<string, Map<string, Map<string, V | Group<V>>>>();

  get(first: string, second: string, third: string): Group<V> {
    return groupOf(this.entries.get(first)?.get(second)?.get(third));
  }

  /** For keys that are a namespace, a label's key and its value: the members under any of these labels. */
  underLabels(namespace: string, labels: Readonly<Record<string, string>>): V[] {
    const byKey = this.entries.get(namespace);
    const found: V[] = [];
    if (!byKey) return found;
    for (const key in labels) {
      const entry = byKey.get(key)?.get(labels[key] as string);
      if (entry) for (const member of groupOf(entry)) found.push(member);
    }
    return found;
  }

  firstParts(): Iterable<string> {
    return this.entries.keys();
  }

  add([first, second, third]: Key, member: V): void {
    const outer = this.entries.get(first) ?? new Map<string, Map<string, V | Group<V>>>();
    const inner = outer.get(second) ?? new Map<string, V | Group<V>>();
    if (inner.size === 0) this.entries.set(first, outer.set(second, inner));
    const entry = inner.get(third);
    if (entry !== member) inner.set(third, entry ? withMember(groupOf(entry), member) : member);
  }

  remove([first, second, third]: Key, member: V): void {
    const outer = this.entries.get(first);
    const inner = outer?.get(second);
    if (!outer || !inner) return;
    const rest = withoutMember(groupOf(inner.get(third)), member);
    if (rest && sizeOf(rest) > 0) inner.set(third, Array.isArray(rest) && rest.length === 1 ? rest[0] : rest);
    else inner.delete(third);
    if (inner.size === 0) outer.delete(second);
    if (outer.size === 0) this.entries.delete(first);
  }
}
