import type { Fields, Schema } from '../kube/schema/schema.js';
import { boolean, each, object, string, stringMap } from '../kube/schema/schema.js';
import type { KubeObject } from '../kube/types.js';
import type { FactMeta } from './facts/meta.js';

/** Where the API server serves a kind. */
export interface KindInfo {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}

/**
 * Everything that podflight knows about a kind that it follows. Watches, snapshots, the file reader and the chart's
 * RBAC all use it. To follow a new kind, write a descriptor beside its fact and add it to the table in `kinds.ts`.
 */
export interface KindDescriptor<F extends FactMeta = FactMeta> extends KindInfo {
  /** Makes the fact, which keeps only what checks read. */
  project(meta: FactMeta<F['kind']>, raw: KubeObject): F;
  /** The types of the fields that `project` reads. A manifest with another type there is refused. */
  objectFields: Fields;
  /** The types that checks rely on in the fact. A snapshot with other types is refused as damaged. */
  factSchema: Schema;
}

export const namespaced = (apiVersion: string, plural: string): KindInfo => ({ apiVersion, plural, namespaced: true });
export const clusterWide = (apiVersion: string, plural: string): KindInfo => ({
  apiVersion,
  plural,
  namespaced: false,
});

export const LABELS_AND_ANNOTATIONS = each('labels annotations', stringMap);

/** The schema of a fact that has these fields in addition to those of `FactMeta`. */
export function factSchema(optional: Fields = {}, required: Fields = {}): Schema {
  const controller = object({ uid: string }, each('kind name', string));
  return object(
    {
      ...each('uid createdAt', string),
      controller,
      deleting: boolean,
      ownership: object({ others: object({}), fingerprint: string }),
      ...optional,
    },
    { ...each('kind namespace name', string), ...LABELS_AND_ANNOTATIONS, ...required },
  );
}
