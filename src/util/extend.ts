/**
 * A faster `{ ...base, ...more }` for hot paths. In Node 20, an object that starts with a spread and then gains a field
 * gets its own hidden class. That takes ten times as long, costs 500 bytes, and slows all code that later reads the
 * object.
 */
export function extend<Base extends object, More extends object>(base: Base, more: More): Base & More {
  return Object.assign({}, base, more);
}

/** Adds the fields that are set. An unset field takes as much memory as a set one, so facts leave out the rare ones. */
export function withStated<T extends object>(fact: T, rare: Partial<T>): T {
  for (const key in rare) if (rare[key] !== undefined) fact[key] = rare[key];
  return fact;
}
