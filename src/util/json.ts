// Readers for JSON or YAML that has not been validated. A value of the wrong type counts as absent.

export type Fields = Record<string, unknown>;

export function isMap(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isMap(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function mapsOf(value: unknown): Fields[] {
  return listOf(value).filter(isMap);
}

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function textsOf(value: unknown): string[] {
  return listOf(value).filter((item) => typeof item === 'string');
}

export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => fieldsOf(parent)[key], value);
}

/** A copy with every string, keys included, passed through `replace`. */
export function mapStrings(value: unknown, replace: (text: string) => string): unknown {
  if (typeof value === 'string') return replace(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, replace));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [replace(key), mapStrings(item, replace)]));
}

/** Whether two JSON values are equal. It is several times faster than `isDeepStrictEqual`, and runs for every watch event. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!isEqual(a[index], b[index])) return false;
    return true;
  }
  let unmatched = 0;
  for (const key in a) {
    if (!(key in b) || !isEqual(a[key as keyof object], b[key as keyof object])) return false;
    unmatched++;
  }
  for (const _ in b) unmatched--;
  return unmatched === 0 && !Array.isArray(b);
}
