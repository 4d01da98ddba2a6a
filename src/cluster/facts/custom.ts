import { BUILT_IN_PRODUCERS, COPY_ANNOTATION_KEYS, PRODUCER_ANNOTATIONS } from '../../knowledge/producers.js';
import { holdsCredential } from '../../kube/credentials.js';
import { labelSelector } from '../../kube/schema/common.js';
import { list, map, stringMap, strings } from '../../kube/schema/schema.js';
import type { KubeObject, LabelSelector, Labels } from '../../kube/types.js';
import { type Fields, fieldsOf, isMap, mapsOf, textOf, textsOf, valueAt } from '../../util/json.js';
import { factSchema } from '../kind-descriptor.js';
import type { CustomKind } from '../kind-names.js';
import { isOperatorKind } from '../kind-names.js';
import { digestOf, isObjectName, joinDigests, type Mentions, mentions } from './mentions.js';
import { type FactMeta, withMeta } from './meta.js';
import type { WorkloadFact } from './workload.js';
import { WORKLOAD_DESCRIPTORS } from './workload-kinds.js';

/**
 * An object of a kind that podflight has no rules for. The policy decides which fields matter, but the policy is not
 * known when the fact is made. So the fact keeps digests of all fields.
 */
export interface CustomFact extends FactMeta<CustomKind> {
  /** Digests of the values that could be an object's name. */
  mentions?: Mentions;
  /** Digests of the fields. Read them with `hasField` and `fieldHolds`. */
  fields?: Mentions;
  /** The values of the fields that usually name a Secret that the object creates. They are used for suggestions. */
  secretNames?: readonly string[];
  /** Digests of `namespace/name`, for each reference that states both. */
  references?: Mentions;
  /** The fields named `namespaceSelector` or `namespaceSelectors`, by path. */
  namespaceSelectors?: Readonly<Record<string, readonly LabelSelector[]>>;
  /** The annotations that ask for copies of the Secret that the object creates. */
  copyAnnotations?: Labels;
  /** For a kind that makes pods: the built-in workloads that the object behaves like. The view holds these too. */
  podSets?: readonly WorkloadFact[];
  /** Why the object does not fit its kind's descriptor. */
  misfit?: string;
}

const UNREAD_FIELDS = new Set(['apiVersion', 'kind', 'metadata', 'status', 'sops']);
const SECRET_NAME_FIELDS = new Set(
  BUILT_IN_PRODUCERS.flatMap(({ makes, nameField }) => (makes === 'Secret' && nameField) || []),
);
const NAME_OR_KEY = /^[\w.-]{1,253}$/;
// A value that SOPS encrypted, or that holds a variable or a template.
const UNREADABLE = /^ENC\[|\$\{|\{\{/;
const UNREADABLE_MARK = '?';
// A field named `key` or `secret` usually names something, so only the clear cases count.
const CREDENTIAL_FIELD = /(?:pass(?:word|wd|phrase)?|pwd|token|(?:api|access|license)_?key|client_?secret)$/i;
const DEEPEST_FIELD = 12;
const MOST_DIGESTS = 8192;

interface Digests {
  mentions: Set<string>;
  fields: Set<string>;
  references: Set<string>;
  secretNames: string[];
  namespaceSelectors?: Record<string, LabelSelector[]>;
}

export function projectCustom(meta: FactMeta<CustomKind>, raw: KubeObject): CustomFact {
  if (!isOperatorKind(meta.kind) && !PRODUCER_ANNOTATIONS.some(({ issues }) => issues?.kind === meta.kind)) return meta;
  const found: Digests = { mentions: new Set(), fields: new Set(), references: new Set(), secretNames: [] };
  collect('metadata.name', meta.name, 0, found);
  for (const key of Object.keys(raw).sort()) if (!UNREAD_FIELDS.has(key)) collect(key, raw[key], 0, found);
  return withMeta(meta, {
    mentions: joinDigests(found.mentions),
    fields: joinDigests(found.fields),
    secretNames: found.secretNames.length ? found.secretNames : undefined,
    references: joinDigests(found.references),
    namespaceSelectors: found.namespaceSelectors,
    copyAnnotations: copyAnnotationsOf(meta.kind, raw),
  });
}

/** `item` is the name of the Secret that the enclosing list item describes, if it describes one. */
function collect(path: string, value: unknown, depth: number, found: Digests, item?: string): void {
  if (value === null || value === undefined || value === '') return;
  if (depth > DEEPEST_FIELD || found.fields.size > MOST_DIGESTS) return;
  if (Array.isArray(value)) {
    for (const child of value) collect(path, child, depth + 1, found, item ?? secretNamedBy(path, child));
    return;
  }
  const hold = (text: string): void => {
    const held = UNREADABLE.test(text) ? UNREADABLE_MARK : text;
    found.fields.add(digestOf(`${path}=${held}`));
    if (item) found.fields.add(digestOf(`${item} `)).add(digestOf(`${item} ${path}=${held}`));
  };
  if (isMap(value)) {
    collectReference(path, value, found);
    const isCredentialVariable = typeof value.name === 'string' && holdsCredential('', value.name);
    for (const [key, child] of Object.entries(value)) {
      found.fields.add(digestOf(path));
      hold(key);
      if (key === 'value' && isCredentialVariable && typeof child === 'string') continue;
      collect(`${path}.${key}`, child, depth + 1, found, item);
    }
    return;
  }
  found.fields.add(digestOf(path));
  const text = String(value);
  if (CREDENTIAL_FIELD.test(path) && typeof value !== 'boolean' && !UNREADABLE.test(text)) return;
  if (NAME_OR_KEY.test(text) || UNREADABLE.test(text)) hold(text);
  if (!isObjectName(text)) return;
  found.mentions.add(digestOf(text));
  if (SECRET_NAME_FIELDS.has(path)) found.secretNames.push(text);
}

function secretNamedBy(path: string, item: unknown): string | undefined {
  const key = Object.keys(fieldsOf(item)).find((field) => SECRET_NAME_FIELDS.has(`${path}.${field}`));
  return key && textOf(valueAt(item, key));
}

function collectReference(path: string, value: Fields, found: Digests): void {
  const [namespace, name] = [textOf(value.namespace), textOf(value.name) ?? textOf(value.secretName)];
  if (namespace && name) found.references.add(digestOf(`${namespace}/${name}`));
  if (!/\.namespaceSelectors?$/.test(path)) return;
  const matchLabels = textsByKey(value.matchLabels);
  const matchExpressions = mapsOf(value.matchExpressions).map(({ key, operator, values }) => ({
    key: String(key),
    operator: String(operator),
    values: textsOf(values),
  }));
  found.namespaceSelectors ??= {};
  found.namespaceSelectors[path] = [...(found.namespaceSelectors[path] ?? []), { matchLabels, matchExpressions }];
}

function textsByKey(value: unknown, isKept: (key: string) => boolean = () => true): Labels {
  const kept = Object.entries(fieldsOf(value)).filter(([key]) => isKept(key));
  return Object.fromEntries(kept.map(([key, text]) => [key, String(text ?? '')]));
}

function copyAnnotationsOf(kind: string, raw: KubeObject): Labels | undefined {
  const path = BUILT_IN_PRODUCERS.find((producer) => producer.kind === kind)?.annotationsField;
  const annotations = path && textsByKey(valueAt(raw, ...path.split('.')), (key) => COPY_ANNOTATION_KEYS.includes(key));
  return annotations && Object.keys(annotations).length > 0 ? annotations : undefined;
}

/** `path` is dotted, and leaves out list positions. An empty text, list or map does not count. */
export function hasField(fact: CustomFact, path: string): boolean {
  return mentions(fact.fields, path);
}

/**
 * Whether the field has this value, or is a map with this key. If the object describes several Secrets in a list,
 * `secret` limits the answer to the item for that Secret.
 */
export function fieldHolds(fact: CustomFact, path: string, text: string, secret?: string): boolean {
  const item = secret !== undefined && mentions(fact.fields, `${secret} `) ? `${secret} ` : '';
  return mentions(fact.fields, `${item}${path}=${text}`);
}

/** Whether a value or key of the field is encrypted, or holds a variable or a template. */
export function isUnreadable(fact: CustomFact, path: string): boolean {
  return fieldHolds(fact, path, UNREADABLE_MARK);
}

export const CUSTOM_FACT_SCHEMA = factSchema({
  secretNames: strings,
  namespaceSelectors: map(list(labelSelector)),
  copyAnnotations: stringMap,
  podSets: list(WORKLOAD_DESCRIPTORS.Deployment.factSchema),
});
