import data from '../../policies/knowledge/references.json' with { type: 'json' };
import type { Entry } from './entry.js';

/** A further kind of object that a pod can name. policies/knowledge/knowledge.schema.json describes each field. */
export interface NamedKind extends Entry {
  kind: `${string}.${string}`;
  resource: string;
  field?: string;
  csiAttribute?: string;
  projectedSource?: string;
  networksAnnotation?: string;
  ignoredWithout?: string;
  symptom: string;
}

export const NAMED_KINDS = data.references as readonly NamedKind[];

/** The attributes of an inline CSI volume that name an object. Facts keep only these. */
export const NAMING_ATTRIBUTES = NAMED_KINDS.flatMap(({ csiAttribute }) => csiAttribute ?? []);

/** The annotations of a pod that name an object. Facts keep these. */
export const NAMING_ANNOTATIONS = NAMED_KINDS.flatMap(({ networksAnnotation }) => networksAnnotation ?? []);
