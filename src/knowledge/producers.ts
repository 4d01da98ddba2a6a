import data from '../../policies/knowledge/producers.json' with { type: 'json' };
import type { Entry } from './entry.js';
import { withDeclared } from './entry.js';

export const PRODUCT_KINDS = ['Secret', 'ConfigMap', 'Service', 'ServiceAccount'] as const;

export type ProductKind = (typeof PRODUCT_KINDS)[number];

/**
 * Something that makes an object at run time: each object of a custom `kind`, or without one a well-known `name`.
 * A field is a dotted path without list positions, such as `spec.data.secretKey`.
 */
export interface Producer extends Entry {
  makes: ProductKind;
  /** With its group: `Certificate.cert-manager.io`. */
  kind?: string;
  /** The field that holds the name of what it makes. */
  nameField?: string;
  /** The name, where there is no `nameField` or it is unset. `*` is any text, `{name}` the name of the `kind`'s object. */
  name?: string;
  /** Where it appears; `*` is any text. By default beside the `kind`'s object, or else in every namespace. */
  namespaces?: readonly string[];
  /** Keys that it may have. Without these and `keyFields`, its keys are unknown. */
  keys?: readonly string[];
  /** Fields that hold its keys, as values or as the keys of a map. */
  keyFields?: readonly string[];
  /** Fields that leave its keys unknown when they are set. */
  unknownKeysWith?: readonly string[];
  /** By field, the values under which it creates nothing, and only fills what exists. */
  unless?: Readonly<Record<string, readonly string[]>>;
  /** The plural name of `kind` in the API. */
  resource?: string;
  /** The field whose annotations it puts on what it makes. */
  annotationsField?: string;
  /** It makes the object only while a pod mounts it through a CSI volume. */
  onlyWhileMounted?: boolean;
}

/** The annotations by which one controller is asked to make, copy or fill an object. knowledge.schema.json has details. */
export interface ProducerAnnotations extends Entry {
  copies?: readonly { when: string; namespaceLists?: readonly string[] }[];
  fills?: readonly string[];
  servingCertificate?: readonly string[];
  issues?: { kind: string; when: readonly string[]; nameField: string };
}

export const BUILT_IN_PRODUCERS = data.producers as readonly Producer[];
export const PRODUCER_ANNOTATIONS: readonly ProducerAnnotations[] = data.annotations;

export function producersOf({ producers }: { producers?: readonly Producer[] }): readonly Producer[] {
  return withDeclared(BUILT_IN_PRODUCERS, producers);
}

/** Every annotation that the entries name. Facts keep these. */
export function producerAnnotationKeys(): string[] {
  return PRODUCER_ANNOTATIONS.flatMap(({ copies = [], fills = [], servingCertificate = [], issues }) => [
    ...copies.flatMap(({ when, namespaceLists = [] }) => [when, ...namespaceLists]),
    ...fills,
    ...servingCertificate,
    ...(issues?.when ?? []),
  ]);
}
