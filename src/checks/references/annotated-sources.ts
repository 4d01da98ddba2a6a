// Reads the annotations that ask a controller to create, copy or fill a Secret or ConfigMap.

import { allKeysOf, type ConfigMapFact, type SecretFact } from '../../cluster/facts/config.js';
import { type CustomFact, fieldHolds } from '../../cluster/facts/custom.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import type { ClusterView } from '../../cluster/view.js';
import type { ProducerAnnotations } from '../../knowledge/producers.js';
import { BUILT_IN_PRODUCERS, PRODUCER_ANNOTATIONS } from '../../knowledge/producers.js';
import { listMayMatch } from './name-pattern.js';
import type { ReferencedObject, Source } from './source.js';

const copyRules = (): NonNullable<ProducerAnnotations['copies']> =>
  PRODUCER_ANNOTATIONS.flatMap(({ copies = [] }) => copies);

/** Whether the Secret that this producer creates will have an annotation that asks for copies. */
function passesOnCopyRule(fact: CustomFact): boolean {
  const path = BUILT_IN_PRODUCERS.find(({ kind }) => kind === fact.kind)?.annotationsField;
  return path !== undefined && copyRules().some(({ when }) => fieldHolds(fact, path, when));
}

const copied = groupedIndex(['Secret', 'ConfigMap'], ({ kind, name, annotations }) =>
  copyRules().some(({ when }) => when in annotations) ? [`${kind}/${name}`] : [],
);

const copiedOnceMade = groupedIndex<CustomFact['kind']>('custom', (fact) =>
  passesOnCopyRule(fact) ? (fact.secretNames ?? [fact.name]) : [],
);

const servingCertificates = groupedIndex(['Service'], ({ namespace, annotations }) =>
  PRODUCER_ANNOTATIONS.flatMap(({ servingCertificate = [] }) => servingCertificate).flatMap((key) =>
    annotations[key] ? [`${namespace}/${annotations[key]}`] : [],
  ),
);

function isCopiedTo({ annotations }: Fact, namespace: string): boolean {
  return copyRules().some(
    ({ when, namespaceLists = [] }) =>
      when in annotations &&
      annotations[when]?.toLowerCase() !== 'false' &&
      namespaceLists.every((list) => listMayMatch(annotations[list], namespace)),
  );
}

/**
 * Finds the originals that the object would be copied from, and the Services whose serving certificate it would hold.
 */
export function annotatedSources(view: ClusterView, { kind, namespace, name }: ReferencedObject): Source[] {
  const sources: Source[] = [];
  for (const original of view.index(copied).get(`${kind}/${name}`) ?? []) {
    if (original.namespace === namespace || !isCopiedTo(original, namespace)) continue;
    const keys = allKeysOf(original);
    sources.push({
      by: original,
      creates: true,
      gives: (key) => (keys.includes(key) ? 'yes' : keys.length ? 'no' : 'maybe'),
    });
  }
  if (kind !== 'Secret') return sources;
  for (const by of view.index(copiedOnceMade).get(name) ?? []) {
    if (by.namespace !== namespace) sources.push({ by, creates: true, gives: () => 'maybe' });
  }
  for (const by of view.index(servingCertificates).get(`${namespace}/${name}`) ?? []) {
    sources.push({ by, creates: true, gives: (key) => (key === 'tls.crt' || key === 'tls.key' ? 'yes' : 'no') });
  }
  return sources;
}

/** Whether the object's annotations ask for a certificate in this Secret. */
export function isIssuedFor(fact: CustomFact, secretName: string): boolean {
  return PRODUCER_ANNOTATIONS.some(
    ({ issues }) =>
      issues?.kind === fact.kind &&
      issues.when.some((key) => key in fact.annotations) &&
      fieldHolds(fact, issues.nameField, secretName),
  );
}

/** Whether something else, such as a controller, will write the object's keys later. */
export function isFilledLater(fact: SecretFact | ConfigMapFact): boolean {
  if (fact.kind === 'Secret' && fact.keys.length === 0) return true;
  return PRODUCER_ANNOTATIONS.some(({ fills }) =>
    fills?.some((key) => key in fact.annotations || fact.labels[key] === 'true'),
  );
}
