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
import { usersOf } from './users.js';

/** An object that is not there, and that nothing is known to make. */
export interface Absence extends Required<Pick<Observation, 'doubts' | 'cause' | 'curable' | 'evidence'>> {
  /** Goes after the object's name and a comma: `which does not exist; ...`. */
  explanation: string;
  /** The name that was probably meant. */
  similar?: string;
}

export function isUnresolved(text: string): boolean {
  return text.includes('${');
}

export function unresolvedVariable(holder: string): Gap {
  return gapOf('unresolved-variable', `${holder} has an unresolved variable`);
}

/** Says so, if the subject is a test or delete hook: much can change before it runs. */
export function isLeftForLater({ object }: Subject, context: ChangeContext): boolean {
  if (runsAtInstall(object)) return false;
  context.notChecked(
    gapOf(
      'not-modelled',
      'it is a hook that does not run at install, and the objects that it needs may exist when it runs',
    ),
  );
  return true;
}

/** Undefined if the object exists, will be made, or cannot be known. */
export function absenceOf(context: ChangeContext, referenced: ReferencedObject): Absence | undefined {
  const { kind, namespace, name } = referenced;
  const found = context.view.get(kind, namespace, name);
  if (found.state === 'present') return undefined;
  if (isUnresolved(name)) return void context.notChecked(unresolvedVariable(`the name of ${describeRef(referenced)}`));
  if (isDeclared(context, referenced)) return undefined;
  const unknown = (gap: Gap): undefined =>
    void context.notChecked(gapAbout(`whether ${describeRef(referenced)} exists is unknown`, gap));
  // Where a kind is hidden, every admission comes here. One object alone has no near miss.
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
    evidence: [{ kind, namespace, name }],
  });
  if (found.state === 'unknown') {
    const nearMiss = context.view.unreadInputFor(kind, namespace, name)
      ? undefined
      : nearMissOf(context, referenced, similar);
    if (!nearMiss) return unknown(found.gap);
    const text = `it may exist in the cluster: ${found.gap.reason}`;
    return absence([{ code: 'incomplete-view', text }], `which is not in the change, though ${nearMiss}`);
  }
  const creator = possibleCreator(context, referenced, similar);
  return absence(
    creator ? [{ code: 'may-be-created', text: creator }] : NO_DOUBTS,
    isDeleted ? 'which this change deletes' : 'which does not exist',
    similar && `${similar} has a similar name`,
    elsewhere(context, referenced),
  );
}

/** Whether a declared producer, or a workload that names the object, will make it. */
export function isComing(context: ChangeContext, referenced: ReferencedObject): boolean {
  return isDeclared(context, referenced) || isMadeByWorkload(context, referenced);
}

function isMadeByWorkload(context: ChangeContext, { kind, namespace, name }: ReferencedObject): boolean {
  if (kind !== 'Secret' && kind !== 'ConfigMap') return false;
  return creatorsIn(context).naming({ kind, namespace, name }, 'create') !== undefined;
}

/** What in the change was probably meant: a similar name, or the same name in a namespace where nothing needs it. */
function nearMissOf(
  context: ChangeContext,
  referenced: ReferencedObject,
  similar: string | undefined,
): string | undefined {
  const { kind, name } = referenced;
  // Nothing here shows who calls a Service.
  const isUnused = (namespace: string, other: string): boolean =>
    kind !== 'Service' && usersOf(context.view, kind, namespace, other).length === 0;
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
  const creator = referenced.kind === 'Secret' && !similar && creatorsIn(context).ofSecretsIn(referenced.namespace);
  if (creator) return `${describeRef(creator)} may create Secrets, but does not name this one`;
  for (const { makes, kind } of producersOf(context.declared)) {
    const trouble = makes === referenced.kind && kind && context.view.coverage.trouble(kind as Kind);
    if (trouble) return `a ${kind} may create it (${trouble.reason})`;
  }
  return undefined;
}

function elsewhere({ view, reveal }: ChangeContext, referenced: ReferencedObject): string | undefined {
  const isConfidential = referenced.kind === 'Secret' || referenced.kind === 'ConfigMap';
  if (isConfidential && !reveal.secretsAndConfigMaps) return undefined;
  const namespaces = namespacesWith(view, referenced);
  if (namespaces.length === 0) return undefined;
  return `there is one in ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${listed(namespaces)}`;
}
