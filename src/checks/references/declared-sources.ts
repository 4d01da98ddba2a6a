// Finds the known producers, such as a cert-manager Certificate, that will create or fill a referenced object.

import { type CustomFact, fieldHolds, hasField } from '../../cluster/facts/custom.js';
import { digestOf } from '../../cluster/facts/mentions.js';
import { type Group, groupedIndex, type IndexDefinition } from '../../cluster/indexes/definition.js';
import type { CustomKind } from '../../cluster/kind-names.js';
import { isOperatorKind } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Producer } from '../../knowledge/producers.js';
import { BUILT_IN_PRODUCERS, producersOf } from '../../knowledge/producers.js';
import { fitsWildcards } from '../../util/wildcards.js';
import type { ChangeContext } from '../context.js';
import { annotatedSources, isIssuedFor } from './annotated-sources.js';
import type { ReferencedObject, Source } from './source.js';
import { findUsers, SECRET_PROVIDER_CLASS } from './users.js';

const OWN_NAME = '{name}';

const byMention = groupedIndex<CustomKind>('custom', ({ namespace, name, mentions }) => [
  `${namespace}=${name}`,
  ...(mentions?.split(' ') ?? []).map((digest) => `${namespace} ${digest}`),
]);

export function mentioning(view: ClusterView, namespace: string, name: string): CustomFact[] {
  const index = view.index(byMention);
  return index.size === 0 ? [] : [...(index.get(`${namespace} ${digestOf(name)}`) ?? [])];
}

/** Finds everything in the change or the cluster that is declared to create or fill the object. */
export function declaredSources(context: ChangeContext, referenced: ReferencedObject): Source[] {
  const { view } = context;
  const { namespace, name } = referenced;
  const nearby = [...mentioning(view, namespace, name), ...mentioning(view, '', name)];
  const sources = annotatedSources(view, referenced);
  for (const producer of producersOf(context.declared)) {
    if (producer.makes !== referenced.kind) continue;
    if (producer.namespaces && !producer.namespaces.some((pattern) => fitsWildcards(pattern, namespace))) continue;
    if (!producer.kind) {
      if (fitsWildcards(producer.name ?? '', name)) sources.push(sourceOf(producer));
      continue;
    }
    for (const fact of candidates(view, producer, referenced, nearby)) {
      if (fact.kind === producer.kind && makes(view, producer, fact, name)) sources.push(sourceOf(producer, fact));
    }
  }
  const issued = referenced.kind === 'Secret' ? nearby.find((fact) => isIssuedFor(fact, name)) : undefined;
  return issued ? [...sources, { by: issued, creates: true, gives: () => 'maybe' }] : sources;
}

export function isDeclared(context: ChangeContext, referenced: ReferencedObject): boolean {
  return declaredSources(context, referenced).some(({ creates }) => creates);
}

/**
 * Indexes for producers that create their object in other namespaces. A kind gets an index only if a policy declares
 * such a producer for it.
 */
const byMentionAnywhere = new Map<CustomKind, IndexDefinition<Map<string, Group<CustomFact>>, CustomFact>>();

function mentioningAnywhere(view: ClusterView, kind: CustomKind, name: string): CustomFact[] {
  const definition = byMentionAnywhere.get(kind) ?? groupedIndex([kind], (fact) => fact.mentions?.split(' ') ?? []);
  byMentionAnywhere.set(kind, definition);
  return [...(view.index(definition).get(digestOf(name)) ?? [])];
}

/**
 * The custom resources that may produce the object. All objects of the kind are listed only if the name pattern does
 * not reveal the producer's own name.
 */
function candidates(
  view: ClusterView,
  producer: Producer,
  referenced: ReferencedObject,
  nearby: CustomFact[],
): CustomFact[] {
  const kind = producer.kind as CustomKind;
  const { name: pattern = OWN_NAME, namespaces } = producer;
  if (pattern === OWN_NAME && !namespaces) return nearby;
  const [before = '', after, ...more] = pattern.split(OWN_NAME);
  if (after === undefined || more.length > 0 || pattern.includes('*')) {
    if (!producer.nameField && !fitsWildcards(pattern.replaceAll(OWN_NAME, '*'), referenced.name)) return [];
    return namespaces ? view.list(kind) : [...view.list(kind, referenced.namespace), ...view.list(kind, '')];
  }
  const names = [referenced.name, referenced.name.slice(before.length, referenced.name.length - after.length)];
  return names.flatMap((name) =>
    namespaces
      ? mentioningAnywhere(view, kind, name)
      : [...mentioning(view, referenced.namespace, name), ...mentioning(view, '', name)],
  );
}

function makes(
  view: ClusterView,
  { nameField, name: pattern, onlyWhileMounted }: Producer,
  fact: CustomFact,
  name: string,
): boolean {
  if (fact.deleting) return false;
  if (onlyWhileMounted && findUsers(view, SECRET_PROVIDER_CLASS, fact.namespace, fact.name).length === 0) return false;
  if (nameField && hasField(fact, nameField)) return fieldHolds(fact, nameField, name);
  return pattern !== undefined && fitsWildcards(pattern.replaceAll(OWN_NAME, fact.name), name);
}

function sourceOf({ keys, keyFields, unknownKeysWith, unless = {} }: Producer, by?: CustomFact): Source {
  const holds = (path: string, text: string): boolean => !!by && fieldHolds(by, path, text);
  return {
    by,
    creates: !Object.entries(unless).some(([path, values]) => values.some((value) => holds(path, value))),
    gives(key) {
      if (keyFields?.some((path) => holds(path, key))) return 'yes';
      const hasUnknownKeys = (!keys && !keyFields) || unknownKeysWith?.some((path) => by && hasField(by, path));
      return hasUnknownKeys || keys?.includes(key) ? 'maybe' : 'no';
    },
  };
}

/**
 * Finds a custom resource whose operator may create the object. The resource mentions the object's name, or its own
 * name is a prefix of that name.
 */
export function likelyOperator(
  context: ChangeContext,
  { namespace, name }: Omit<ReferencedObject, 'kind'>,
): CustomFact | undefined {
  const index = context.view.index(byMention);
  const related = mentioning(context.view, namespace, name);
  for (let length = name.length; length > 0 && index.size > 0; length--) {
    related.push(...(index.get(`${namespace}=${name.slice(0, length)}`) ?? []));
  }
  // Leave out the built-in producers: podflight knows exactly what they create.
  const isOpaque = ({ kind, deleting }: CustomFact): boolean =>
    isOperatorKind(kind) && !deleting && !BUILT_IN_PRODUCERS.some((producer) => producer.kind === kind);
  return related.filter(isOpaque).sort(byKindAndName)[0];
}

export function byKindAndName(a: { kind: string; name: string }, b: { kind: string; name: string }): number {
  return `${a.kind} ${a.name}` < `${b.kind} ${b.name}` ? -1 : 1;
}
