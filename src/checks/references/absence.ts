import { describeRef, refKey } from '../../cluster/facts/meta.js';
import type { Kind } from '../../cluster/kinds.js';
import { listed } from '../../util/phrases.js';
import { isSlipFor, similarName, withoutHash } from '../../util/similar-names.js';
import type { ChangeContext, Observation } from '../check.js';
import type { Certainty } from '../finding.js';
import { deletedKeys, isApplied } from '../per-change.js';
import type { Subject } from '../subject.js';
import { runsAtInstall } from './apply-steps.js';
import { creatorsIn } from './creators.js';
import { declaredSources, isDeclared, likelyOperator, producersOf } from './declared-sources.js';
import { namespacesWith, nearbyNames } from './nearby-names.js';
import type { Product } from './source.js';
import { usersOf } from './users.js';

/** An object that is not there, and that nothing is known to make. */
export interface Absence extends Required<Pick<Observation, 'certainty' | 'cause' | 'curable' | 'evidence'>> {
  /** Goes after the object's name and a comma: `which does not exist; ...`. */
  explanation: string;
  /** The name that was probably meant. */
  similar?: string;
}

export function isUnresolved(text: string): boolean {
  return text.includes('${');
}

/** Says so, if the subject is a test or delete hook: much can change before it runs. */
export function isLeftForLater({ object }: Subject, context: ChangeContext): boolean {
  if (runsAtInstall(object)) return false;
  context.notChecked('it is a hook that does not run at install, and what it lacks may exist by then');
  return true;
}

/** Undefined if the object exists, will be made, or cannot be known. */
export function absenceOf(context: ChangeContext, product: Product): Absence | undefined {
  const { kind, namespace, name } = product;
  const found = context.view.get(kind, namespace, name);
  if (found.state === 'present') return undefined;
  if (isUnresolved(name))
    return void context.notChecked(`the name of ${describeRef(product)} has an unresolved variable`);
  if (isDeclared(context, product)) return undefined;
  const unknown = (reason: string): undefined =>
    void context.notChecked(`whether ${describeRef(product)} exists is unknown: ${reason}`);
  // Where a kind is hidden, every admission comes here. One object alone has no near miss.
  if (found.state === 'unknown' && context.change.applied.length < 2) return unknown(found.reason);
  if (isMadeByWorkload(context, product)) return undefined;
  const isDeleted = deletedKeys(context).has(refKey(product));
  const similar = similarName(name, nearbyNames(context.view, product));
  const absence = (certainty: Certainty, ...notes: (string | undefined)[]): Absence => ({
    certainty,
    explanation: notes.filter(Boolean).join('; '),
    similar,
    cause: `${kind}/${name}`,
    curable: true,
    evidence: [{ kind, namespace, name }],
  });
  if (found.state === 'unknown') {
    const nearMiss = context.view.doubted(kind, namespace, name) ? undefined : nearMissOf(context, product, similar);
    return nearMiss ? absence('possible', `which is not in the change, though ${nearMiss}`) : unknown(found.reason);
  }
  const hope = hopeFor(context, product, similar);
  return absence(
    hope ? 'possible' : 'certain',
    isDeleted ? 'which this change deletes' : 'which does not exist',
    similar && `${similar} has a similar name`,
    elsewhere(context, product),
    hope,
  );
}

/** Whether a declared producer, or a workload that names the object, will make it. */
export function isComing(context: ChangeContext, product: Product): boolean {
  return isDeclared(context, product) || isMadeByWorkload(context, product);
}

function isMadeByWorkload(context: ChangeContext, { kind, namespace, name }: Product): boolean {
  if (kind !== 'Secret' && kind !== 'ConfigMap') return false;
  return creatorsIn(context).naming({ kind, namespace, name }, 'create') !== undefined;
}

/** What in the change was probably meant: a similar name, or the same name in a namespace where nothing needs it. */
function nearMissOf(context: ChangeContext, product: Product, similar: string | undefined): string | undefined {
  const { kind, name } = product;
  // Nothing here shows who calls a Service.
  const isUnused = (namespace: string, other: string): boolean =>
    kind !== 'Service' && usersOf(context.view, kind, namespace, other).length === 0;
  const isLikely = similar && (isSlipFor(name, similar) || isUnused(product.namespace, similar));
  if (isLikely && isInChange(context, { ...product, name: similar })) return `${similar} is`;
  // kustomize stops adding the hash to a reference once its generator is renamed or removed.
  const generated = context.change.deleted.find(
    (fact) => refKey({ ...fact, name: withoutHash(fact.name) }) === refKey(product),
  );
  if (generated) return `${generated.name} was, and this change deletes it`;
  if (likelyOperator(context, product)) return undefined;
  const stray = namespacesWith(context.view, product).find(
    (namespace) => isApplied(context, { kind, namespace, name }) && isUnused(namespace, name),
  );
  return stray && `there is one in namespace ${stray}, where no pod needs it`;
}

function isInChange(context: ChangeContext, product: Product): boolean {
  return (
    isApplied(context, product) || declaredSources(context, product).some(({ by }) => by && isApplied(context, by))
  );
}

/** Why the object may still appear. */
function hopeFor(context: ChangeContext, product: Product, similar: string | undefined): string | undefined {
  const operator = likelyOperator(context, product);
  if (operator) return `the operator of ${describeRef(operator)} may create it`;
  const creator = product.kind === 'Secret' && !similar && creatorsIn(context).ofSecretsIn(product.namespace);
  if (creator) return `${describeRef(creator)} may create Secrets, but does not name this one`;
  for (const { makes, kind } of producersOf(context)) {
    const trouble = makes === product.kind && kind && context.view.coverage.trouble(kind as Kind);
    if (trouble) return `a ${kind} may create it (${trouble})`;
  }
  return undefined;
}

function elsewhere({ view, reveal }: ChangeContext, product: Product): string | undefined {
  const isConfidential = product.kind === 'Secret' || product.kind === 'ConfigMap';
  if (isConfidential && !reveal.secretsAndConfigMaps) return undefined;
  const namespaces = namespacesWith(view, product);
  if (namespaces.length === 0) return undefined;
  return `there is one in ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${listed(namespaces)}`;
}
