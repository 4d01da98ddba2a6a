import type { WorkloadFact } from '../../cluster/facts/workload.js';
import type { Fields } from '../../util/json.js';
import { isMap } from '../../util/json.js';

// Stores a fact as its difference from a similar one. A patch is a JSON Merge Patch (RFC 7386) with one addition:
// `{"[]": [...]}` patches a list of maps item by item. Applying a patch keeps the objects that it does not change.

const ITEMS = '[]';

const isListOfMaps = (value: unknown): value is Fields[] => Array.isArray(value) && value.every(isMap);
const own = (fields: Fields, key: string): unknown => (Object.hasOwn(fields, key) ? fields[key] : undefined);

/** The patch that turns `from` into `to`. Undefined if they are equal. */
export function patchOf(from: unknown, to: unknown): unknown {
  if (from === to) return undefined;
  if (isListOfMaps(from) && isListOfMaps(to)) {
    const items = to.map((item, index) => patchOf(from[index], item));
    return from.length === to.length && items.every((item) => item === undefined)
      ? undefined
      : { [ITEMS]: items.map((item) => item ?? {}) };
  }
  if (!isMap(from) || !isMap(to))
    return JSON.stringify(from ?? null) === JSON.stringify(to ?? null) ? undefined : (to ?? null);
  const changes: [string, unknown][] = [];
  for (const key of Object.keys(from))
    if (!Object.hasOwn(to, key) && from[key] !== undefined) changes.push([key, null]);
  for (const key of Object.keys(to)) {
    const change = patchOf(own(from, key), to[key]);
    if (change !== undefined) changes.push([key, change]);
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

export function withPatch(from: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch;
  const items = own(patch, ITEMS);
  if (Array.isArray(from) && Array.isArray(items)) return items.map((item, index) => withPatch(from[index], item));
  if (!isMap(from)) return patch;
  const keys = Object.keys(patch);
  if (keys.length === 0) return from;
  const changed = { ...from, ...patch };
  for (const key of keys) changed[key] = withPatch(own(from, key), patch[key]);
  if (keys.every((key) => patch[key] !== null)) return changed;
  return Object.fromEntries(Object.entries(changed).filter(([, value]) => value !== null));
}

/** What a fact of this kind would be if it were a plain copy of its controller. */
export function modelFrom(controller: WorkloadFact, kind: string): object {
  const { namespace, name, uid, template } = controller;
  const owned = { kind, namespace, controller: { kind: controller.kind, name, uid } };
  return kind === 'Pod' ? { ...template, ...owned } : { ...controller, ...owned };
}
