// Models how an apply merges maps and lists: staging/src/k8s.io/apimachinery/pkg/util/strategicpatch/patch.go, and the
// `patchMergeKey` tags of staging/src/k8s.io/api/core/v1/types.go, in kubernetes/kubernetes.

import { fieldsOf, isMap, listOf } from '../util/json.js';
import { isDefault } from './template-fingerprint.js';

/** The lists whose items are merged, each with the field that identifies an item. An apply replaces other lists whole. */
const MERGE_KEYS: ReadonlyMap<string, string> = new Map([
  ...['containers', 'initContainers', 'env', 'volumes', 'volumeMounts', 'imagePullSecrets', 'schedulingGates'].map(
    (field) => [field, 'name'] as const,
  ),
  ['ports', 'containerPort'],
  ['topologySpreadConstraints', 'topologyKey'],
]);

/** An item of these lists has one source, so an item that is written again keeps nothing of the old one. */
const REPLACED_ITEMS = new Set(['env', 'volumes']);

/** Facts keep only the keys of a Secret's or ConfigMap's data, as a list. */
const KEY_LISTS = new Set(['keys', 'binaryKeys']);

const isUnset = (value: unknown): boolean =>
  value === undefined || value === null || (Array.isArray(value) && value.length === 0);

function findItem(list: unknown, item: unknown, mergeKey: string): unknown {
  return listOf(list).find((other) => fieldsOf(other)[mergeKey] === fieldsOf(item)[mergeKey]);
}

/** The fields of `live` that `shape` has too, with their values in `live`. */
export function fieldsLike(live: unknown, shape: unknown, field = ''): unknown {
  const mergeKey = MERGE_KEYS.get(field);
  if (Array.isArray(live) && mergeKey) {
    return live.flatMap((item) => {
      const twin = findItem(shape, item, mergeKey);
      return twin ? [fieldsLike(item, twin)] : [];
    });
  }
  if (!isMap(live) || !isMap(shape)) return live;
  const entries = Object.entries(live).filter(([key]) => Object.hasOwn(shape, key) && shape[key] !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, fieldsLike(value, shape[key], key)]));
}

/** The fields that `live` has and `part` lacks. Undefined if there is none. */
export function fieldsBeyond(live: unknown, part: unknown, field = ''): unknown {
  if (isUnset(live)) return undefined;
  if (Array.isArray(live)) {
    const items = isUnset(part) ? live : live.flatMap((item) => itemBeyond(item, listOf(part), field) ?? []);
    return items.length > 0 ? items : undefined;
  }
  if (!isMap(live)) return isUnset(part) ? live : undefined;
  const entries = Object.keys(live)
    .filter((key) => !isDefault(live, field, key) && key !== 'behaviour')
    .map((key) => [key, fieldsBeyond(live[key], fieldsOf(part)[key], key)] as const)
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function itemBeyond(item: unknown, part: readonly unknown[], field: string): unknown {
  if (KEY_LISTS.has(field)) return part.includes(item) ? undefined : item;
  const mergeKey = MERGE_KEYS.get(field);
  if (!mergeKey) return undefined;
  const twin = findItem(part, item, mergeKey);
  if (!twin) return item;
  const more = REPLACED_ITEMS.has(field) ? undefined : fieldsBeyond(item, twin);
  // The mark tells this from an item that others added whole. These fields go if the applier drops their item.
  return more && { ...more, [mergeKey]: fieldsOf(item)[mergeKey], isPartial: true };
}

/** Writes `stated` over `kept`. The stated items of a list keep their positions. `atomic` names maps that are replaced whole. */
export function mergeFields<T>(kept: unknown, stated: T, atomic: readonly string[] = [], field = ''): T {
  if (isUnset(kept)) return stated;
  if (Array.isArray(kept)) return mergeLists(kept, listOf(stated), atomic, field) as T;
  if (isUnset(stated)) return kept as T;
  if (!isMap(kept) || !isMap(stated) || atomic.includes(field)) return stated;
  const entries = Object.entries(kept)
    .filter(([key]) => key !== 'isPartial')
    .map(([key, value]) => [
      key,
      mergeFields(value, Object.hasOwn(stated, key) ? stated[key] : undefined, atomic, key),
    ]);
  return { ...stated, ...Object.fromEntries(entries) };
}

function mergeLists(kept: unknown[], stated: unknown[], atomic: readonly string[], field: string): unknown[] {
  if (KEY_LISTS.has(field)) return [...new Set([...stated, ...kept])];
  const mergeKey = MERGE_KEYS.get(field);
  if (!mergeKey) return stated.length > 0 ? stated : kept;
  return [
    ...stated.map((item) =>
      REPLACED_ITEMS.has(field) ? item : mergeFields(findItem(kept, item, mergeKey), item, atomic),
    ),
    ...kept.filter((item) => !fieldsOf(item).isPartial && !findItem(stated, item, mergeKey)),
  ];
}
