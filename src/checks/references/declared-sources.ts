// Finds the known producers, such as a cert-manager Certificate, that will create or fill a referenced object.

import { type CustomFact, isUnreadable } from '../../cluster/facts/custom.js';
import { digestOf } from '../../cluster/facts/mentions.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { groupedIndex, type IndexDefinition } from '../../cluster/indexes/definition.js';
import type { Group } from '../../cluster/indexes/groups.js';
import type { CustomKind } from '../../cluster/kind-names.js';
import { isOperatorKind } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Producer } from '../../knowledge/producers.js';
import { isKnownKind, producersOf } from '../../knowledge/producers.js';
import { fitsWildcards } from '../../util/wildcards.js';
import type { ChangeContext } from '../context.js';
import { annotatedSources, isIssuedFor } from './annotated-sources.js';
import { OWN_NAME, sourceFrom, wellKnownSource } from './producer-entry.js';
import type { ReferencedObject, Source } from './source.js';

const byMention = groupedIndex<CustomKind>('custom', ({ namespace, name, mentions, references }) => [
  `${namespace}=${name}`,
  ...(mentions?.split(' ') ?? []).map((digest) => `${namespace} ${digest}`),
  ...(references?.split(' ') ?? []),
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
      if (fitsWildcards(producer.name ?? '', name)) sources.push(wellKnownSource(producer));
      continue;
    }
    for (const fact of candidates(view, producer, referenced, nearby)) {
      const source = sourceFrom(context, producer, fact, referenced);
      if (source && !source.isNameUnreadable) sources.push(source);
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

/** Finds a known producer that may create the object, but whose field for the name is encrypted or not filled in yet. */
export function unreadableProducer(context: ChangeContext, referenced: ReferencedObject): CustomFact | undefined {
  const { view, declared } = context;
  for (const producer of producersOf(declared)) {
    const { makes, kind, nameField } = producer;
    if (makes !== referenced.kind || !kind || !nameField || !view.kinds().includes(kind as CustomKind)) continue;
    const nearby: CustomFact[] = [referenced.namespace, ''].flatMap((where) => view.list(kind as CustomKind, where));
    const found = nearby.find(
      (fact) => isUnreadable(fact, nameField) && sourceFrom(context, producer, fact, referenced)?.creates,
    );
    if (found) return found;
  }
  return undefined;
}

/**
 * Finds a custom resource whose operator may create the object. The resource is in the same namespace or cluster-wide
 * and mentions the object's name, or it refers to the object from anywhere, or its own name is a prefix of that name. The
 * prefix is weak evidence, and does not count if `needsMention`.
 */
export function likelyOperator(
  { view, declared }: ChangeContext,
  { namespace, name }: Omit<ReferencedObject, 'kind'>,
  needsMention = false,
): CustomFact | undefined {
  const index = view.index(byMention);
  if (index.size === 0) return undefined;
  const related = [namespace, ''].flatMap((where) => mentioning(view, where, name));
  related.push(...(index.get(digestOf(`${namespace}/${name}`)) ?? []));
  for (let length = needsMention ? 0 : name.length; length > 0; length--) {
    related.push(...(index.get(`${namespace}=${name.slice(0, length)}`) ?? []));
  }
  // An operator that only runs the templates it is given makes nothing else.
  const runsTemplates = ({ podSetOf }: WorkloadFact): boolean => !podSetOf?.buildsPods && !podSetOf?.isGuessed;
  const isOpaque = ({ kind, deleting, podSets }: CustomFact): boolean =>
    isOperatorKind(kind) && !podSets?.some(runsTemplates) && !deleting && !isKnownKind(declared, kind, name);
  return related.filter(isOpaque).sort(byKindAndName)[0];
}

export function byKindAndName(a: { kind: string; name: string }, b: { kind: string; name: string }): number {
  return `${a.kind} ${a.name}` < `${b.kind} ${b.name}` ? -1 : 1;
}
