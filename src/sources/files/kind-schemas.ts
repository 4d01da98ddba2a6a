import { descriptorOf, type Kind } from '../../cluster/kinds.js';
import { metadata } from '../../kube/schema/common.js';
import { object, type Schema, verbatim } from '../../kube/schema/schema.js';

const schemas = new Map<string, Schema>();
const ANY_KIND = object({ metadata });
// In Helm values and in patches, a null deletes something.
const KINDS_WITH_VALUES = /^(HelmRelease|Kustomization)\.\w+\.toolkit\.fluxcd\.io$|^Application(Set)?\.argoproj\.io$/;
const KIND_WITH_VALUES = object({ metadata, spec: verbatim });

/** The types of the fields that podflight reads in an object of this kind. */
export function schemaOf(kind: Kind): Schema {
  const descriptor = descriptorOf(kind);
  if (!descriptor) return KINDS_WITH_VALUES.test(kind) ? KIND_WITH_VALUES : ANY_KIND;
  const schema = schemas.get(kind) ?? object({ metadata, ...descriptor.objectFields });
  schemas.set(kind, schema);
  return schema;
}
