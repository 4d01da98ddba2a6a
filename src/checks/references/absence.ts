// Decides whether a referenced object is really missing, or whether something will create it.

import { describeRef, refKey } from '../../cluster/facts/meta.js';
import type { Gap } from '../../cluster/gap.js';
import { gapAbout, gapOf } from '../../cluster/gap.js';
import type { Kind } from '../../cluster/kinds.js';
import { producersOf } from '../../knowledge/producers.js';
import { listed } from '../../util/phrases.js';
import type { ChangeContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import { deletedKeys } from '../per-change.js';
import type { Subject } from '../subject.js';
import { runsAtInstall } from './apply-steps.js';
import { creatorsIn } from './creators.js';
import { isDeclared, likelyOperator, unreadableProducer } from './declared-sources.js';
import type { SimilarNames } from './near-miss.js';
import { findNearMiss, isLeftUnused, similarNames } from './near-miss.js';
import { namespacesWith } from './nearby-names.js';
import type { ReferencedObject } from './source.js';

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
  const absence = judgeAbsence(context, referenced, found.state === 'unknown' ? found.gap : undefined);
  if (absence || found.state === 'absent' || isMadeByWorkloadOfChange(context, referenced)) return absence;
  return void context.notChecked(gapAbout(`whether ${describeRef(referenced)} exists is unknown`, found.gap));
}

/** If RBAC hides a kind, every admission request lacks its objects. Those requests must not search for creators. */
function isMadeByWorkloadOfChange(context: ChangeContext, referenced: ReferencedObject): boolean {
  return context.change.applied.length > 1 && isMadeByWorkload(context, referenced);
}

/**
 * Judges an object that the view lacks and that no known producer makes. `gap` says why it may exist all the same. A
 * release that was not rendered gives only a doubt. Any other gap leaves no finding, unless there is a near miss.
 */
export function judgeAbsence(context: ChangeContext, referenced: ReferencedObject, gap?: Gap): Absence | undefined {
  const { kind, namespace, name } = referenced;
  const isUnseen = gap !== undefined && gap.cause !== 'not-rendered';
  // A near miss needs a second object in the change.
  if (isUnseen && context.change.applied.length < 2) return undefined;
  if (isMadeByWorkload(context, referenced)) return undefined;
  const mayList = context.reveal.holders || context.change.applied.some(({ fact }) => fact.namespace === namespace);
  const names = mayList ? similarNames(context, referenced) : {};
  const similar = names.alike ?? names.unused;
  const absence = (doubts: readonly Doubt[], ...notes: (string | undefined)[]): Absence => ({
    doubts,
    explanation: notes.filter(Boolean).join('; '),
    similar,
    cause: `${kind}/${name}`,
    curable: true,
  });
  if (isUnseen) {
    const isUnread = context.view.unreadInputFor(kind, namespace, name)?.cause === 'unread-input';
    const nearMiss = isUnread ? undefined : findNearMiss(context, referenced, names);
    if (!nearMiss) return undefined;
    const text = `it may exist in the cluster: ${gap.reason}`;
    return absence([{ code: 'incomplete-view', text }], `which is not in the change, though ${nearMiss}`);
  }
  const creator = possibleCreator(context, referenced, names);
  return absence(
    [...doubtIf(creator, 'may-be-created', `${creator}`), ...unrenderedDoubts(gap)],
    deletedKeys(context).has(refKey(referenced)) ? 'which this change deletes' : 'which does not exist',
    similar && `${similar} has a similar name`,
    describeOtherNamespaces(context, referenced),
  );
}

export function unrenderedDoubts(gap: Gap | undefined): readonly Doubt[] {
  return doubtIf(gap, 'may-be-created', `${gap?.reason}, and may create it`);
}

/** Whether a declared producer, or a workload that mentions the object's name, will create the object. */
export function willBeCreated(context: ChangeContext, referenced: ReferencedObject): boolean {
  return isDeclared(context, referenced) || isMadeByWorkload(context, referenced);
}

function isMadeByWorkload(context: ChangeContext, { kind, namespace, name }: ReferencedObject): boolean {
  if (kind !== 'Secret' && kind !== 'ConfigMap') return false;
  return creatorsIn(context).findWriterOf({ kind, namespace, name }, 'create') !== undefined;
}

/** Why the object may still appear. */
function possibleCreator(
  context: ChangeContext,
  referenced: ReferencedObject,
  { alike: similar, unused }: SimilarNames,
): string | undefined {
  const meant = similar ?? unused;
  const isNearMiss = meant !== undefined && isLeftUnused(context, { ...referenced, name: meant });
  // What the repository supplied until now was not an operator's to create.
  const operator = !deletedKeys(context).has(refKey(referenced)) && likelyOperator(context, referenced, isNearMiss);
  if (operator) return `the operator of ${describeRef(operator)} may create it`;
  const producer = unreadableProducer(context, referenced);
  if (producer) return `${describeRef(producer)} may create it: the name in it is encrypted or not filled in`;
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
  // Even without a name, this note would tell the requester that such an object exists.
  if (!(isConfidential ? reveal.secretsAndConfigMaps : reveal.holders)) return undefined;
  const namespaces = namespacesWith(view, referenced);
  if (namespaces.length === 0) return undefined;
  return `there is one in ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${listed(namespaces)}`;
}
