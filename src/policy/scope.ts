import { namespaceLabelsOf } from '../cluster/admission-match.js';
import type { Change } from '../cluster/change.js';
import { type FactMeta, NO_LABELS, type ObjectRef, refKey } from '../cluster/facts/meta.js';
import type { Kind } from '../cluster/kinds.js';
import { ownerChain, topOwner } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import type { Requester } from './decision.js';
import type { Scope } from './match.js';

export interface ObjectScope extends Scope {
  /** The object, then its controllers. So a match on a Deployment also applies to its pods. */
  objects: readonly [FactMeta, ...FactMeta[]];
}

function unseen(ref: ObjectRef): FactMeta {
  return { ...ref, kind: ref.kind as Kind, labels: NO_LABELS, annotations: NO_LABELS };
}

/** Finds the scope of any object in the change or the view. The change's version of an object is used first. */
export function scopesOf(change: Change, view: ClusterView, user?: Requester): (ref: ObjectRef) => ObjectScope {
  const changed = new Map<string, FactMeta>();
  for (const fact of change.deleted ?? []) changed.set(refKey(fact), fact);
  for (const { fact } of change.applied) changed.set(refKey(fact), fact);
  return (ref) => {
    const { kind, namespace, name } = ref;
    const object = changed.get(refKey(ref)) ?? view.getCached(kind as Kind, namespace, name) ?? unseen(ref);
    const owners = ownerChain(view, object).slice(1);
    if ((owners.at(-1) ?? object).controller) owners.push(unseen(topOwner(view, object)));
    const added = changed.get(refKey({ kind: 'Namespace', namespace: '', name: namespace }))?.labels;
    return {
      namespace,
      namespaceLabels: namespaceLabelsOf(view, namespace, added),
      objects: [object, ...owners],
      user,
    };
  };
}
