// Reads the annotations that ask a controller to create, copy or fill an object.

import { allKeysOf, type ConfigMapFact, type SecretFact } from '../../cluster/facts/config.js';
import { type CustomFact, fieldHolds } from '../../cluster/facts/custom.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { CopyRule, ProducerAnnotations, ProductKind } from '../../knowledge/producers.js';
import { BUILT_IN_PRODUCERS, COPY_RULES, PRODUCER_ANNOTATIONS } from '../../knowledge/producers.js';
import { parseLabelSelector } from '../../kube/label-selector.js';
import type { Labels } from '../../kube/types.js';
import { listMayMatch, selectorMayMatch } from './namespace-match.js';
import type { ReferencedObject, Source } from './source.js';

type NamingRule = NonNullable<ProducerAnnotations['namesSecret']>;

const COPIED_BY_DEFAULT: readonly ProductKind[] = ['Secret', 'ConfigMap'];
const NAMING_RULES = PRODUCER_ANNOTATIONS.flatMap(({ namesSecret }) => namesSecret ?? []);

/** Whether the Secret that this producer creates will have an annotation that asks for copies. */
function passesOnCopyRule(fact: CustomFact): boolean {
  const path = BUILT_IN_PRODUCERS.find(({ kind }) => kind === fact.kind)?.annotationsField;
  return path !== undefined && COPY_RULES.some(({ when }) => fieldHolds(fact, path, when));
}

const copied = groupedIndex(['Secret', 'ConfigMap', 'ServiceAccount'], ({ kind, name, annotations }) =>
  COPY_RULES.some(({ when }) => when in annotations) ? [`${kind}/${name}`] : [],
);

const copiedOnceMade = groupedIndex<CustomFact['kind']>('custom', (fact) =>
  passesOnCopyRule(fact) ? (fact.secretNames ?? [fact.name]) : [],
);

/** The Secrets that the annotations of an object, or of its pod template, name. */
function namedSecrets(fact: Fact, { kind, annotations }: NamingRule): string[] {
  if (kind !== fact.kind) return [];
  const inTemplate = 'template' in fact ? fact.template?.annotations : undefined;
  return annotations.flatMap((key) => fact.annotations[key] || inTemplate?.[key] || []);
}

const namingSecret = groupedIndex([...new Set(NAMING_RULES.map(({ kind }) => kind as Kind))], (fact) =>
  NAMING_RULES.flatMap((rule) => namedSecrets(fact, rule)).map((name) => `${fact.namespace}/${name}`),
);

function isCopiedTo(view: ClusterView, annotations: Labels, { kind, namespace }: ReferencedObject): boolean {
  const isOn = (key: string): boolean => key in annotations && annotations[key]?.toLowerCase() !== 'false';
  const allows = (scope: NonNullable<CopyRule['namespaces']>[number]): boolean => {
    const [list, selector] = [scope.list, scope.selector].map((key) => key && annotations[key]?.trim());
    if (list && (list.includes('${') || listMayMatch(list, namespace))) return true;
    return selector ? textMayMatch(view, selector, namespace) : !list;
  };
  // An older snapshot has the annotation that asks for copies, but not all that limit them.
  const isPartlyKnown = view.coverage.fieldGap('copyAnnotations') !== undefined;
  return COPY_RULES.some(
    ({ kinds = COPIED_BY_DEFAULT, when, alsoNeeds, namespaces = [] }) =>
      kinds.some((one) => one === kind) &&
      isOn(when) &&
      (!alsoNeeds || isPartlyKnown || isOn(alsoNeeds)) &&
      namespaces.every(allows),
  );
}

/** A selector that cannot be parsed here may still mean something to its controller. */
function textMayMatch(view: ClusterView, selector: string, namespace: string): boolean {
  try {
    return selectorMayMatch(view, parseLabelSelector(selector), namespace);
  } catch {
    return true;
  }
}

/** Finds the originals that the object would be copied from, and the objects whose annotations name it. */
export function annotatedSources(view: ClusterView, referenced: ReferencedObject): Source[] {
  const { kind, namespace, name } = referenced;
  const sources: Source[] = [];
  for (const original of view.index(copied).get(`${kind}/${name}`) ?? []) {
    if (original.namespace === namespace || !isCopiedTo(view, original.annotations, referenced)) continue;
    const gives: Source['gives'] = (key) => {
      if (original.kind === 'ServiceAccount' || isFilledLater(original) || isKeyAddedLater(original, key))
        return 'maybe';
      return allKeysOf(original).includes(key) ? 'yes' : allKeysOf(original).length ? 'no' : 'maybe';
    };
    sources.push({ by: original, creates: true, gives });
  }
  if (kind !== 'Secret') return sources;
  for (const by of view.index(copiedOnceMade).get(name) ?? []) {
    const isCopied = !by.copyAnnotations || isCopiedTo(view, by.copyAnnotations, referenced);
    if (by.namespace !== namespace && isCopied) sources.push({ by, creates: true, gives: () => 'maybe' });
  }
  for (const by of view.index(namingSecret).get(`${namespace}/${name}`) ?? []) {
    const keys = NAMING_RULES.find((rule) => namedSecrets(by, rule).includes(name))?.keys;
    sources.push({ by, creates: true, gives: (key) => (keys ? (keys.includes(key) ? 'yes' : 'no') : 'maybe') });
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
  const generates = PRODUCER_ANNOTATIONS.some(({ addsKeys }) => addsKeys?.some((key) => key in fact.annotations));
  if (fact.kind === 'Secret' && fact.keys.length === 0 && !generates) return true;
  return PRODUCER_ANNOTATIONS.some(({ fills }) =>
    fills?.some((key) => key in fact.annotations || fact.labels[key] === 'true'),
  );
}

/** Whether an annotation asks a controller to add this key to the object. */
export function isKeyAddedLater({ annotations }: SecretFact | ConfigMapFact, key: string): boolean {
  return PRODUCER_ANNOTATIONS.some(({ addsKeys }) =>
    addsKeys?.some((annotation) => annotations[annotation]?.split(',').some((item) => item.trim() === key)),
  );
}
