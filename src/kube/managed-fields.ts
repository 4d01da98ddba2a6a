// Models the two records of who wrote an object's fields: kubectl's last-applied annotation, and `managedFields` in
// staging/src/k8s.io/apimachinery/pkg/util/managedfields in kubernetes/kubernetes.

import { type Fields, fieldsOf, isMap, mapsOf, valueAt } from '../util/json.js';
import { fieldsLike } from './strategic-merge.js';
import type { KubeObject } from './types.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const FLUX_APPLY_POLICY = 'kustomize.toolkit.fluxcd.io/ssa';

/** The entries of `managedFields` for the object itself, without those for its status or scale. */
export function fieldManagersOf(raw: KubeObject): Fields[] {
  return mapsOf(valueAt(raw.metadata, 'managedFields')).filter(({ subresource }) => !subresource);
}

export function isAppliedByKubectl(raw: KubeObject): boolean {
  return (
    raw.metadata?.annotations?.[LAST_APPLIED] !== undefined ||
    fieldManagersOf(raw).some(({ manager, operation }) => manager === 'kubectl' && operation === 'Apply')
  );
}

const KNOWN_APPLIERS = /^(kubectl|argocd-controller|kustomize-controller|helm(-controller)?)$/;

/** The part of a live object that the next apply removes unless its manifest states it. */
export interface AppliedPart {
  object: KubeObject;
  isServerSide?: true;
}

/** Undefined if the object does not record who applies it. */
export function appliedPartOf(live: KubeObject): AppliedPart | undefined {
  const managers = fieldManagersOf(live);
  const serverSide = managers.filter(({ operation }) => operation === 'Apply');
  const known = serverSide.filter(({ manager }) => KNOWN_APPLIERS.test(String(manager)));
  const lastApplied = known.length === 0 ? lastAppliedOf(live) : undefined;
  if (lastApplied)
    return { object: { ...fieldsOf(fieldsLike(live, lastApplied)), apiVersion: live.apiVersion, kind: live.kind } };
  const helm = managers.filter(({ manager }) => String(manager).startsWith('helm'));
  const [applier, rival] = [known, helm, serverSide].find(({ length }) => length > 0) ?? [];
  if (!applier || rival) return undefined;
  // Flux takes over what kubectl has set, unless the object asks it not to.
  const undoesKubectl =
    applier.manager === 'kustomize-controller' &&
    !/^merge$/i.test(live.metadata?.annotations?.[FLUX_APPLY_POLICY] ?? '');
  const isOwn = (entry: Fields): boolean =>
    entry === applier || (undoesKubectl && String(entry.manager).startsWith('kubectl'));
  const all = mapsOf(valueAt(live.metadata, 'managedFields'));
  const sets = (entries: Fields[]): Fields[] => entries.map(({ fieldsV1 }) => fieldsOf(fieldsV1));
  const own = sets(all.filter(isOwn));
  const applied = fieldsOf(withoutFieldsOf(live, sets(all.filter((entry) => !isOwn(entry))), own));
  // A field without any manager is usually a default. But replicas can outlive their manager, and an apply keeps them.
  const ownsReplicas = own.some((set) => valueAt(set, 'f:spec', 'f:replicas'));
  const object =
    ownsReplicas || !isMap(applied.spec) ? applied : { ...applied, spec: { ...applied.spec, replicas: undefined } };
  return { object: object as KubeObject, isServerSide: applier.operation === 'Apply' || undefined };
}

function lastAppliedOf(live: KubeObject): Fields | undefined {
  try {
    const value: unknown = JSON.parse(live.metadata?.annotations?.[LAST_APPLIED] ?? 'null');
    return isMap(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Removes what the field sets `theirs` have and the field sets `own` lack. */
function withoutFieldsOf(value: unknown, theirs: readonly Fields[], own: readonly Fields[]): unknown {
  if (theirs.length === 0) return value;
  if (own.length === 0 && !theirs.every((set) => Object.keys(set).length > 0 && !('.' in set))) return undefined;
  const child = (member: unknown, isMember: (key: string) => boolean): unknown => {
    const below = (sets: readonly Fields[]): Fields[] =>
      sets.flatMap((set) => Object.keys(set).flatMap((key) => (isMember(key) ? [fieldsOf(set[key])] : [])));
    return withoutFieldsOf(member, below(theirs), below(own));
  };
  if (Array.isArray(value)) return value.flatMap((item) => child(item, (key) => identifies(key, item)) ?? []);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([name, member]) => [name, child(member, (key) => key === `f:${name}`)]);
  return Object.fromEntries(entries.filter(([, member]) => member !== undefined));
}

/** A field set names a list's item by its keys, as in `k:{"name":"app"}`. */
function identifies(key: string, item: unknown): boolean {
  if (!key.startsWith('k:{')) return false;
  const pairs = key.slice('k:{'.length, -1).split(',');
  return pairs.every((pair) =>
    Object.entries(fieldsOf(item)).some(
      ([name, value]) => typeof value !== 'object' && pair === `"${name}":${JSON.stringify(value)}`,
    ),
  );
}
