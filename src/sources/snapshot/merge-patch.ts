import type { Fields } from '../../util/json.js';
import { isMap } from '../../util/json.js';

// JSON Merge Patch, RFC 7386. Applying one keeps the objects that it does not change, so related facts share them.

/** The patch that turns `from` into `to`. Undefined if they are equal. */
export function mergePatchOf(from: unknown, to: unknown): unknown {
  if (from === to) return undefined;
  if (!isMap(from) || !isMap(to))
    return JSON.stringify(from ?? null) === JSON.stringify(to ?? null) ? undefined : (to ?? null);
  const changes = [...new Set([...Object.keys(from), ...Object.keys(to)])]
    .map((key) => [key, mergePatchOf(own(from, key), own(to, key))])
    .filter(([, change]) => change !== undefined);
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

export function withMergePatch(from: unknown, patch: unknown): unknown {
  if (!isMap(patch) || !isMap(from)) return patch;
  const changed = Object.entries(patch).map(([key, change]) => [key, withMergePatch(own(from, key), change)] as const);
  return Object.fromEntries([...new Map([...Object.entries(from), ...changed])].filter(([, value]) => value !== null));
}

const own = (fields: Fields, key: string): unknown => (Object.hasOwn(fields, key) ? fields[key] : undefined);
