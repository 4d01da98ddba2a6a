import data from '../../policies/knowledge/producers.json' with { type: 'json' };
import type { Entry } from './entry.js';
import { withDeclared } from './entry.js';

export const PRODUCT_KINDS = ['Secret', 'ConfigMap', 'Service', 'ServiceAccount'] as const;

export type ProductKind = (typeof PRODUCT_KINDS)[number];

/**
 * Something that creates an object at run time. With `kind`, every object of that custom kind creates one. Without
 * `kind`, the entry describes an object with a well-known `name`. A field is a dotted path without list positions, such
 * as `spec.data.secretKey`.
 */
export interface Producer extends Entry {
  makes: ProductKind;
  /** The kind with its group, such as `Certificate.cert-manager.io`. */
  kind?: string;
  /** The field that holds the name of the created object. */
  nameField?: string;
  /**
   * The created object's name, if `nameField` is absent or its field is unset. `*` stands for any text, and `{name}`
   * for the name of the producing object.
   */
  name?: string;
  /**
   * The namespaces in which the object is created. `*` stands for any text. The default is the producing object's
   * namespace, or every namespace if there is no `kind`.
   */
  namespaces?: readonly string[];
  /** Keys that the created object may have. Without `keys` and `keyFields`, its keys are unknown. */
  keys?: readonly string[];
  /** Fields that hold the created object's keys, as values or as the keys of a map. */
  keyFields?: readonly string[];
  /** If one of these fields is set, the created object's keys are unknown. */
  unknownKeysWith?: readonly string[];
  /** For each field, the values with which the producer creates nothing and only fills an existing object. */
  unless?: Readonly<Record<string, readonly string[]>>;
  /** The plural name of `kind` in the API. */
  resource?: string;
  /** The field that holds the annotations for the created object. */
  annotationsField?: string;
  /** The object exists only while a pod mounts the producer through a CSI volume. */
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

/** Every annotation that the entries name. Facts keep these annotations. */
export function producerAnnotationKeys(): string[] {
  return PRODUCER_ANNOTATIONS.flatMap(({ copies = [], fills = [], servingCertificate = [], issues }) => [
    ...copies.flatMap(({ when, namespaceLists = [] }) => [when, ...namespaceLists]),
    ...fills,
    ...servingCertificate,
    ...(issues?.when ?? []),
  ]);
}
