// Decides whether a referenced object is really missing, or whether something will create it.

import { describeRef, refKey } from '../../cluster/facts/meta.js';
import type { Gap } from '../../cluster/gap.js';
import { gapAbout, gapOf } from '../../cluster/gap.js';
import type { Kind } from '../../cluster/kinds.js';
import { producersOf } from '../../knowledge/producers.js';
import { listed } from '../../util/phrases.js';
import { isTypoOf, similarName, withoutHash } from '../../util/similar-names.js';
import type { ChangeContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import { NO_DOUBTS } from '../doubt.js';
import type { Observation } from '../observation.js';
import { deletedKeys, isApplied } from '../per-change.js';
import type { Subject } from '../subject.js';
import { runsAtInstall } from './apply-steps.js';
import { creatorsIn } from './creators.js';
import { declaredSources, isDeclared, likelyOperator } from './declared-sources.js';
import { namespacesWith, nearbyNames } from './nearby-names.js';
import type { ReferencedObject } from './source.js';
import { findUsers } from './users.js';

/** An object that does not exist, and that nothing is known to create. */
export interface Absence extends Required<Pick<Observation, 'doubts' | 'cause' | 'curable'>> {
  /** Goes after the object's name and a comma: `which does not exist; ...`. */
  explanation: string;
  /** The name that was probably meant. */
  similar?: string;
}

export function isUnresolved(text: string): boolean {
  return text.includes('${');
}

export function unresolvedVariable(what: string): Gap {
  return gapOf('unresolved-variable', `${what} has an unresolved variable`);
}

/**
 * Whether the subject is a hook that runs later, such as a test or delete hook. If so, it is reported as not checked,
 * because the cluster can change a lot before the hook runs.
 */
export function skipIfLaterHook({ object }: Subject, context: ChangeContext): boolean {
  if (runsAtInstall(object)) return false;
  context.notChecked(
    gapOf(
      'not-modelled',
      'it is a hook that does not run at install, and the objects that it needs may exist when it runs',
    ),
  );
  return true;
}

/** Undefined if the object exists or will be created, or if the view cannot tell. */
export function findAbsence(context: ChangeContext, referenced: ReferencedObject): Absence | undefined {
  const { kind, namespace, name } = referenced;
  const found = context.view.get(kind, namespace, name);
  if (found.state === 'present') return undefined;
  if (isUnresolved(name)) return void context.notChecked(unresolvedVariable(`the name of ${describeRef(referenced)}`));
  if (isDeclared(context, referenced)) return undefined;
  const unknown = (gap: Gap): undefined =>
    void context.notChecked(gapAbout(`whether ${describeRef(referenced)} exists is unknown`, gap));
  // If RBAC hides the kind, every admission request gets here, so return early. A near miss needs a second object in
  // the change.
  if (found.state === 'unknown' && context.change.applied.length < 2) return unknown(found.gap);
  if (isMadeByWorkload(context, referenced)) return undefined;
  const isDeleted = deletedKeys(context).has(refKey(referenced));
  const similar = similarName(name, nearbyNames(context.view, referenced));
  const absence = (doubts: readonly Doubt[], ...notes: (string | undefined)[]): Absence => ({
    doubts,
    explanation: notes.filter(Boolean).join('; '),
    similar,
    cause: `${kind}/${name}`,
    curable: true,
  });
  if (found.state === 'unknown') {
    const nearMiss = context.view.unreadInputFor(kind, namespace, name)
      ? undefined
      : findNearMiss(context, referenced, similar);
    if (!nearMiss) return unknown(found.gap);
    const text = `it may exist in the cluster: ${found.gap.reason}`;
    return absence([{ code: 'incomplete-view', text }], `which is not in the change, though ${nearMiss}`);
  }
  const creator = possibleCreator(context, referenced, similar);
  return absence(
    creator ? [{ code: 'may-be-created', text: creator }] : NO_DOUBTS,
    isDeleted ? 'which this change deletes' : 'which does not exist',
    similar && `${similar} has a similar name`,
    describeOtherNamespaces(context, referenced),
  );
}

/** Whether a declared producer, or a workload that mentions the object's name, will create the object. */
export function willBeCreated(context: ChangeContext, referenced: ReferencedObject): boolean {
  return isDeclared(context, referenced) || isMadeByWorkload(context, referenced);
}

function isMadeByWorkload(context: ChangeContext, { kind, namespace, name }: ReferencedObject): boolean {
  if (kind !== 'Secret' && kind !== 'ConfigMap') return false;
  return creatorsIn(context).findWriterOf({ kind, namespace, name }, 'create') !== undefined;
}

/**
 * Finds the object in the change that the reference probably meant. It has a similar name, or it has the same name and
 * is in a namespace where no pod uses it.
 */
function findNearMiss(
  context: ChangeContext,
  referenced: ReferencedObject,
  similar: string | undefined,
): string | undefined {
  const { kind, name } = referenced;
  // Manifests do not show who calls a Service, so a Service never counts as unused.
  const isUnused = (namespace: string, other: string): boolean =>
    kind !== 'Service' && findUsers(context.view, kind, namespace, other).length === 0;
  const isLikely = similar && (isTypoOf(name, similar) || isUnused(referenced.namespace, similar));
  if (isLikely && isInChange(context, { ...referenced, name: similar })) return `${similar} is`;
  // kustomize stops adding the hash to a reference once its generator is renamed or removed.
  const generated = context.change.deleted.find(
    (fact) => refKey({ ...fact, name: withoutHash(fact.name) }) === refKey(referenced),
  );
  if (generated) return `${generated.name} was, and this change deletes it`;
  if (likelyOperator(context, referenced)) return undefined;
  const stray = namespacesWith(context.view, referenced).find(
    (namespace) => isApplied(context, { kind, namespace, name }) && isUnused(namespace, name),
  );
  return stray && `there is one in namespace ${stray}, where no pod needs it`;
}

function isInChange(context: ChangeContext, referenced: ReferencedObject): boolean {
  return (
    isApplied(context, referenced) ||
    declaredSources(context, referenced).some(({ by }) => by && isApplied(context, by))
  );
}

/** Why the object may still appear. */
function possibleCreator(
  context: ChangeContext,
  referenced: ReferencedObject,
  similar: string | undefined,
): string | undefined {
  const operator = likelyOperator(context, referenced);
  if (operator) return `the operator of ${describeRef(operator)} may create it`;
  const creator =
    referenced.kind === 'Secret' && !similar && creatorsIn(context).findSecretCreator(referenced.namespace);
  if (creator) return `${describeRef(creator)} may create Secrets, but does not name this one`;
  for (const { makes, kind } of producersOf(context.declared)) {
    const coverageGap = makes === referenced.kind && kind && context.view.coverage.trouble(kind as Kind);
    if (coverageGap) return `a ${kind} may create it (${coverageGap.reason})`;
  }
  return undefined;
}

function describeOtherNamespaces({ view, reveal }: ChangeContext, referenced: ReferencedObject): string | undefined {
  const isConfidential = referenced.kind === 'Secret' || referenced.kind === 'ConfigMap';
  if (isConfidential && !reveal.secretsAndConfigMaps) return undefined;
  const namespaces = namespacesWith(view, referenced);
  if (namespaces.length === 0) return undefined;
  return `there is one in ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${listed(namespaces)}`;
}
