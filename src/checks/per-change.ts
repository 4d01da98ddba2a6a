import type { ObjectRef } from '../cluster/facts/meta.js';
import { refKey, refOf } from '../cluster/facts/meta.js';
import type { ChangeContext } from './context.js';

/**
 * Memoizes `compute` for one review. The result is stored on the change, so it never outlives the facts that it used.
 */
export function perChange<T>(compute: (context: ChangeContext) => T): (context: ChangeContext) => T {
  return (context) => {
    const { derived } = context.change;
    if (!derived.has(compute)) derived.set(compute, compute(context));
    return derived.get(compute) as T;
  };
}

/** The change's objects, by `refKey`. */
export const appliedByKey = perChange(
  ({ change }) => new Map(change.applied.map((entry) => [refKey(entry.fact), entry])),
);

export const deletedKeys = perChange(({ change }) => new Set(change.deleted.map(refKey)));

export function isApplied(context: ChangeContext, fact: ObjectRef): boolean {
  return appliedByKey(context).has(refKey(refOf(fact)));
}
