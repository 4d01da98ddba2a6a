import data from '../../policies/knowledge/producers.json' with { type: 'json' };
import { fitsWildcards } from '../util/wildcards.js';
import type { Entry } from './entry.js';
import { withDeclared } from './entry.js';

export const PRODUCT_KINDS = ['Secret', 'ConfigMap', 'Service', 'ServiceAccount'] as const;

export type ProductKind = (typeof PRODUCT_KINDS)[number];

/** For each field, the values that meet the condition. An empty list is met by any value. */
export type Conditions = Readonly<Record<string, readonly string[]>>;

/** Limits an entry, or a part of it, to some objects of the kind. */
export interface Conditional {
  /** All of these conditions must be met. */
  onlyIf?: Conditions;
  /** None of these conditions may be met. */
  exceptIf?: Conditions;
}

export interface Keys {
  /** Keys that the created object may have. */
  keys?: readonly string[];
  /** Fields that hold the created object's keys, as values or as the keys of a map. */
  keyFields?: readonly string[];
  /** If one of these fields is set, the created object's keys are unknown. */
  unknownKeysWith?: readonly string[];
}

export interface ConditionalKeys extends Keys, Conditional {
  /** The keys are left out if the producer refers to an object that has the field `with`. */
  exceptIfRefersTo?: { kinds: readonly string[]; kindField: string; nameField: string; with: string };
}

/**
 * Something that creates an object at run time. With `kind`, every object of that custom kind creates one. Without
 * `kind`, the entry describes an object with a well-known `name`. A field is a dotted path without list positions, such
 * as `spec.data.secretKey`. Without `keys`, `keyFields` and `moreKeys`, the created object's keys are unknown.
 */
export interface Producer extends Entry, Keys, Conditional {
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
  /** Fields that choose the namespaces, by name or by label selector. A namespace must match one of them. */
  namespaceFields?: readonly string[];
  /** If none of `namespaceFields` is set, the object is created in every namespace, and not in none. */
  everywhereByDefault?: boolean;
  /** Keys that only some objects of the kind give. */
  moreKeys?: readonly ConditionalKeys[];
  /** If one of these conditions is met, the producer creates nothing and only fills an existing object. */
  unless?: Conditions;
  /** The same, if one of these conditions is not met. */
  createsIf?: Conditions;
  /** When the producer is edited, it removes the keys that it no longer gives, unless one of these conditions is met. */
  removesKeysUnless?: Conditions;
  /** The plural name of `kind` in the API. */
  resource?: string;
  /** The field that holds the annotations for the created object. */
  annotationsField?: string;
  /** The object exists only while a pod mounts the producer through a CSI volume. */
  onlyWhileMounted?: boolean;
}

/** Kinds whose controllers make nothing that a pod could need. */
export interface NonProducer extends Entry {
  /** Kinds with their groups. `*` stands for any text. */
  kinds: readonly string[];
  /** Names of objects that they may make after all. `*` stands for any text. */
  exceptNames?: readonly string[];
}

export interface CopyRule {
  kinds?: readonly ProductKind[];
  when: string;
  alsoNeeds?: string;
  namespaces?: readonly { list?: string; selector?: string }[];
}

/** The annotations by which one controller is asked to make, copy or fill an object. knowledge.schema.json has details. */
export interface ProducerAnnotations extends Entry {
  copies?: readonly CopyRule[];
  fills?: readonly string[];
  addsKeys?: readonly string[];
  namesSecret?: { kind: string; annotations: readonly string[]; keys?: readonly string[] };
  issues?: { kind: string; when: readonly string[]; nameField: string };
}

export interface DeclaredProducers {
  producers?: readonly Producer[];
  nonProducers?: readonly NonProducer[];
}

export const BUILT_IN_PRODUCERS = data.producers as readonly Producer[];
export const PRODUCER_ANNOTATIONS = data.annotations as readonly ProducerAnnotations[];
export const COPY_RULES: readonly CopyRule[] = PRODUCER_ANNOTATIONS.flatMap(({ copies = [] }) => copies);

export function producersOf({ producers }: DeclaredProducers): readonly Producer[] {
  return withDeclared(BUILT_IN_PRODUCERS, producers);
}

/**
 * Whether podflight knows all that the kind's controller makes. With a name, whether it knows if the controller makes an
 * object of that name.
 */
export function isKnownKind({ nonProducers }: DeclaredProducers, kind: string, name?: string): boolean {
  const fits = (patterns: readonly string[] = [], text = ''): boolean =>
    patterns.some((pattern) => fitsWildcards(pattern, text));
  return (
    BUILT_IN_PRODUCERS.some((producer) => producer.kind === kind) ||
    withDeclared<NonProducer>(data.nonProducers, nonProducers).some(
      ({ kinds, exceptNames }) => fits(kinds, kind) && (name === undefined || !fits(exceptNames, name)),
    )
  );
}

/** The annotations that say whether an object is copied, and where to. */
export const COPY_ANNOTATION_KEYS: readonly string[] = COPY_RULES.flatMap(({ when, alsoNeeds, namespaces = [] }) =>
  [when, alsoNeeds, ...namespaces.flatMap(({ list, selector }) => [list, selector])].filter((key) => key !== undefined),
);

/** Every annotation that the entries name. Facts keep these annotations. */
export function producerAnnotationKeys(): string[] {
  return [
    ...COPY_ANNOTATION_KEYS,
    ...PRODUCER_ANNOTATIONS.flatMap(({ fills = [], addsKeys = [], namesSecret, issues }) => [
      ...fills,
      ...addsKeys,
      ...(namesSecret?.annotations ?? []),
      ...(issues?.when ?? []),
    ]),
  ];
}
