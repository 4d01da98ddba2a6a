// Applies one entry of the producers' data to one custom resource.

import { type CustomFact, fieldHolds, hasField, isUnreadable } from '../../cluster/facts/custom.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { CustomKind } from '../../cluster/kind-names.js';
import { shortKind } from '../../cluster/kind-names.js';
import { isNamespaced } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Conditional, ConditionalKeys, Conditions, Producer } from '../../knowledge/producers.js';
import { fitsWildcards } from '../../util/wildcards.js';
import type { ChangeContext } from '../context.js';
import { appliedByKey } from '../per-change.js';
import { selectorMayMatch } from './namespace-match.js';
import type { ReferencedObject, Source } from './source.js';
import { findUsers, SECRET_PROVIDER_CLASS } from './users.js';

export const OWN_NAME = '{name}';

/** A condition on a field that cannot be read counts as `ifUnreadable`. */
function results(fact: CustomFact, conditions: Conditions = {}, ifUnreadable = false): boolean[] {
  return Object.entries(conditions).map(([path, values]) => {
    if (values.length === 0) return hasField(fact, path);
    return isUnreadable(fact, path) ? ifUnreadable : values.some((value) => fieldHolds(fact, path, value));
  });
}

function applies({ onlyIf, exceptIf }: Conditional, fact: CustomFact): boolean {
  return !results(fact, onlyIf, true).includes(false) && !results(fact, exceptIf).includes(true);
}

function servesNamespace(view: ClusterView, producer: Producer, fact: CustomFact, namespace: string): boolean {
  if (!producer.namespaceFields) return true;
  const paths = producer.namespaceFields.filter((path) => fact.namespaceSelectors?.[path] || hasField(fact, path));
  if (paths.length === 0) return producer.everywhereByDefault ?? false;
  return paths.some((path) => {
    const selectors = fact.namespaceSelectors?.[path];
    if (selectors) return selectors.some((selector) => selectorMayMatch(view, selector, namespace));
    // An older snapshot shows that a selector is set, but not what it selects.
    return /Selectors?$/.test(path) || isUnreadable(fact, path) || fieldHolds(fact, path, namespace);
  });
}

/** Whether the producer refers to an object of the view that has the field. */
function refersTo(view: ClusterView, by: CustomFact, target: ConditionalKeys['exceptIfRefersTo']): boolean {
  if (!target) return false;
  const { kinds, kindField, nameField } = target;
  const named = hasField(by, kindField) ? kinds.find((kind) => fieldHolds(by, kindField, shortKind(kind))) : kinds[0];
  const kind = named as CustomKind | undefined;
  const objects: CustomFact[] = kind ? view.list(kind, isNamespaced(kind) ? by.namespace : '') : [];
  return objects.some((object) => fieldHolds(by, nameField, object.name) && hasField(object, target.with));
}

function keysGiven(view: ClusterView, producer: Producer, by: CustomFact, name: string): Source['gives'] {
  if (!producer.keys && !producer.keyFields && !producer.moreKeys) return () => 'maybe';
  return (key) => {
    const more = (producer.moreKeys ?? []).filter(
      (part) => applies(part, by) && !refersTo(view, by, part.exceptIfRefersTo),
    );
    const parts = [producer, ...more];
    const keyFields = parts.flatMap((part) => part.keyFields ?? []);
    if (keyFields.some((path) => fieldHolds(by, path, key, name))) return 'yes';
    const mayGive =
      keyFields.some((path) => isUnreadable(by, path)) ||
      parts.some(
        ({ keys, unknownKeysWith }) => keys?.includes(key) || unknownKeysWith?.some((path) => hasField(by, path)),
      );
    return mayGive ? 'maybe' : 'no';
  };
}

/** What the custom resource does for the object, by this entry. Undefined if it does nothing. */
export function sourceFrom(
  context: ChangeContext,
  producer: Producer,
  by: CustomFact,
  { namespace, name }: ReferencedObject,
): Source | undefined {
  const { view } = context;
  const { nameField, name: pattern, removesKeysUnless } = producer;
  if (by.kind !== producer.kind || by.deleting || !applies(producer, by)) return undefined;
  const hasNameField = nameField !== undefined && hasField(by, nameField);
  const isNamed = hasNameField
    ? fieldHolds(by, nameField, name)
    : pattern !== undefined && fitsWildcards(pattern.replaceAll(OWN_NAME, by.name), name);
  const isNameUnreadable = !isNamed && hasNameField && isUnreadable(by, nameField);
  if (!(isNamed || isNameUnreadable) || !servesNamespace(view, producer, by, namespace)) return undefined;
  if (producer.onlyWhileMounted && findUsers(view, SECRET_PROVIDER_CLASS, by.namespace, by.name).length === 0) {
    return undefined;
  }
  const gives = keysGiven(view, producer, by, name);
  return {
    by,
    creates: !results(by, producer.unless).includes(true) && !results(by, producer.createsIf, true).includes(false),
    isNameUnreadable,
    gives,
    removes(key) {
      if (!removesKeysUnless || results(by, removesKeysUnless, true).includes(true) || gives(key) !== 'no')
        return false;
      const before = appliedByKey(context).get(refKey(by))?.previous as CustomFact | undefined;
      return before !== undefined && keysGiven(view, producer, before, name)(key) !== 'no';
    },
  };
}

/** The source for an entry that has no kind, and only a well-known name. */
export function wellKnownSource({ keys }: Producer): Source {
  return { creates: true, gives: (key) => (!keys || keys.includes(key) ? 'maybe' : 'no') };
}
