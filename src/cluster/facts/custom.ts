import { BUILT_IN_PRODUCERS, PRODUCER_ANNOTATIONS } from '../../knowledge/producers.js';
import { strings } from '../../kube/schema/schema.js';
import type { KubeObject } from '../../kube/types.js';
import { extend } from '../../util/extend.js';
import { factSchema } from '../kind-descriptor.js';
import type { CustomKind } from '../kind-names.js';
import { isOperatorKind } from '../kind-names.js';
import { digestOf, isObjectName, joinDigests, type Mentions, mentions } from './mentions.js';
import type { FactMeta } from './meta.js';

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
}

const UNREAD_FIELDS = new Set(['apiVersion', 'kind', 'metadata', 'status', 'sops']);
const SECRET_NAME_FIELDS = new Set(
  BUILT_IN_PRODUCERS.flatMap(({ makes, nameField }) => (makes === 'Secret' && nameField) || []),
);
const NAME_OR_KEY = /^[\w.-]{1,253}$/;
const DEEPEST_FIELD = 12;
const MOST_DIGESTS = 8192;

interface Digests {
  mentions: Set<string>;
  fields: Set<string>;
  secretNames: string[];
}

export function projectCustom(meta: FactMeta<CustomKind>, raw: KubeObject): CustomFact {
  if (!isOperatorKind(meta.kind) && !PRODUCER_ANNOTATIONS.some(({ issues }) => issues?.kind === meta.kind)) return meta;
  const found: Digests = { mentions: new Set(), fields: new Set(), secretNames: [] };
  collect('metadata.name', meta.name, 0, found);
  for (const key of Object.keys(raw).sort()) if (!UNREAD_FIELDS.has(key)) collect(key, raw[key], 0, found);
  return extend(meta, {
    mentions: joinDigests(found.mentions),
    fields: joinDigests(found.fields),
    secretNames: found.secretNames.length ? found.secretNames : undefined,
  });
}

function collect(path: string, value: unknown, depth: number, found: Digests): void {
  if (value === null || value === undefined || value === '') return;
  if (depth > DEEPEST_FIELD || found.fields.size > MOST_DIGESTS) return;
  if (Array.isArray(value)) {
    for (const item of value) collect(path, item, depth + 1, found);
    return;
  }
  found.fields.add(digestOf(path));
  if (typeof value === 'object') {
    for (const [key, child] of Object.entries(value)) {
      found.fields.add(digestOf(`${path}=${key}`));
      collect(`${path}.${key}`, child, depth + 1, found);
    }
    return;
  }
  const text = String(value);
  if (NAME_OR_KEY.test(text)) found.fields.add(digestOf(`${path}=${text}`));
  if (!isObjectName(text)) return;
  found.mentions.add(digestOf(text));
  if (SECRET_NAME_FIELDS.has(path)) found.secretNames.push(text);
}

/** `path` is dotted, and leaves out list positions. */
export function hasField(fact: CustomFact, path: string): boolean {
  return mentions(fact.fields, path);
}

/** Whether the field has this value, or is a map with this key. */
export function fieldHolds(fact: CustomFact, path: string, text: string): boolean {
  return mentions(fact.fields, `${path}=${text}`);
}

export const CUSTOM_FACT_SCHEMA = factSchema({ secretNames: strings });
