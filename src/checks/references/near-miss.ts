// Finds the object that a reference to an absent one probably meant.

import type { CustomFact } from '../../cluster/facts/custom.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { ClusterView } from '../../cluster/view.js';
import { isKnownKind } from '../../knowledge/producers.js';
import { differsByLastWord, isTypoOf, similarName, withoutHash } from '../../util/similar-names.js';
import type { ChangeContext } from '../context.js';
import { isApplied } from '../per-change.js';
import { declaredSources, likelyOperator, mentioning } from './declared-sources.js';
import { namespacesWith, nearbyNames } from './nearby-names.js';
import type { ReferencedObject } from './source.js';
import { findUsers } from './users.js';

export interface SimilarNames {
  /** It differs by a typo or a generated suffix. */
  alike?: string;
  /** Nothing uses it, and it has one word more or less at its end. */
  unused?: string;
}

export function isStatefulSetClaim(view: ClusterView, { namespace, name }: Omit<ReferencedObject, 'kind'>): boolean {
  return view
    .list('StatefulSet', namespace)
    .some((set) => set.claimTemplates?.some((template) => name.startsWith(`${template.name}-${set.name}-`)));
}

/** Manifests do not show who calls a Service, so a Service never counts as unused. */
function isUnused(view: ClusterView, object: ReferencedObject): boolean {
  const { kind, namespace, name } = object;
  if (kind === 'Service' || (kind === 'PersistentVolumeClaim' && isStatefulSetClaim(view, object))) return false;
  return findUsers(view, kind, namespace, name).length === 0;
}

/** Whether the change itself holds the object or its producer, and no pod or unknown operator uses it. It was then meant for this pod. */
export function isLeftUnused(context: ChangeContext, object: ReferencedObject): boolean {
  const makers = [object, ...declaredSources(context, object).flatMap(({ by }) => by ?? [])];
  const isOperatorsInput = mentioning(context.view, object.namespace, object.name).some(
    (fact) => fact.name !== object.name && !isKnownKind(context.declared, fact.kind),
  );
  return !isOperatorsInput && isUnused(context.view, object) && makers.some((maker) => isApplied(context, maker));
}

export function similarNames(context: ChangeContext, referenced: ReferencedObject): SimilarNames {
  const { view } = context;
  const { kind, namespace, name } = referenced;
  // A claim holds its workload's data, so it is never the fix for another workload.
  const candidates = [...nearbyNames(view, referenced)].filter(
    (other) => kind !== 'PersistentVolumeClaim' || isUnused(view, { ...referenced, name: other }),
  );
  const alike = similarName(name, candidates);
  if (alike) return { alike };
  const unused = candidates.find((other) => {
    const object = { ...referenced, name: other };
    if (!differsByLastWord(name, other) || !isUnused(view, object)) return false;
    // An Ingress or a custom resource may be what uses it. Every object mentions its own name.
    const producers = declaredSources(context, object).map(({ by }) => by);
    // The known kinds are producers, monitors and the like. None of them mounts a claim.
    const mayUse = (fact: CustomFact): boolean =>
      fact.name !== other &&
      !producers.includes(fact) &&
      !(kind === 'PersistentVolumeClaim' && isKnownKind(context.declared, fact.kind));
    return !mentioning(view, namespace, other).some(mayUse);
  });
  if (!unused) return {};
  const isOwnClaim = kind === 'PersistentVolumeClaim' && isLeftUnused(context, { ...referenced, name: unused });
  return likelyOperator(context, referenced, isOwnClaim) ? {} : { unused };
}

/**
 * Describes the object in the change that the reference probably meant. It has a similar name, or it has the same name
 * and is in a namespace where no pod uses it.
 */
export function findNearMiss(
  context: ChangeContext,
  referenced: ReferencedObject,
  { alike, unused }: SimilarNames,
): string | undefined {
  const { view } = context;
  const isLikely = alike && (isTypoOf(referenced.name, alike) || isUnused(view, { ...referenced, name: alike }));
  const meant = isLikely ? alike : unused;
  if (meant && isInChange(context, { ...referenced, name: meant })) return `${meant} is`;
  // kustomize stops adding the hash to a reference once its generator is renamed or removed.
  const generated = context.change.deleted.find(
    (fact) => refKey({ ...fact, name: withoutHash(fact.name) }) === refKey(referenced),
  );
  if (generated) return `${generated.name} was, and this change deletes it`;
  if (likelyOperator(context, referenced)) return undefined;
  const stray = namespacesWith(view, referenced).find(
    (namespace) => isApplied(context, { ...referenced, namespace }) && isUnused(view, { ...referenced, namespace }),
  );
  return stray && `there is one in namespace ${stray}, where no pod needs it`;
}

function isInChange(context: ChangeContext, referenced: ReferencedObject): boolean {
  return (
    isApplied(context, referenced) ||
    declaredSources(context, referenced).some(({ by }) => by && isApplied(context, by))
  );
}
