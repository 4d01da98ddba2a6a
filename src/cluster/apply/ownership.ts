// Works out which fields of a live object its applier has set, and which others have set.

import type { WorkloadDescriptor } from '../../knowledge/workloads.js';
import { appliedPartOf } from '../../kube/managed-fields.js';
import { fieldsBeyond } from '../../kube/strategic-merge.js';
import type { KubeObject } from '../../kube/types.js';
import type { Fields } from '../../util/json.js';
import type { Fact } from '../facts/fact.js';
import { isWorkload, toFact } from '../facts/fact.js';
import type { Ownership } from '../facts/meta.js';
import { WORKLOAD_KINDS } from '../kind-names.js';

const METADATA = ['labels', 'annotations'];
const WORKLOAD = [...METADATA, 'template', 'strategy', 'replicas', 'paused', 'suspended'];

/** The fields of each kind's fact that an apply merges. For other kinds the manifest is taken as the whole object. */
const MERGED_FIELDS: Partial<Record<string, readonly string[]>> = {
  ...Object.fromEntries(WORKLOAD_KINDS.map((kind) => [kind, WORKLOAD])),
  Secret: ['keys'],
  ConfigMap: ['keys', 'binaryKeys'],
  ServiceAccount: ['imagePullSecrets'],
  ResourceQuota: ['hard'],
  Namespace: METADATA,
  Node: [...METADATA, 'taints'],
};

function mergedFieldsOf(fact: Fact): Fields {
  return Object.fromEntries((MERGED_FIELDS[fact.kind] ?? []).map((field) => [field, fact[field as keyof Fact]]));
}

/** The ownership of a live object whose applier has set what `applied` has. */
export function ownershipFrom(live: Fact, applied: Fact): Ownership {
  return { others: fieldsBeyond(mergedFieldsOf(live), mergedFieldsOf(applied)) as Fields | undefined };
}

/** The fact of a live object, with what an apply would leave of it. */
export function withOwnership(fact: Fact, raw: KubeObject): Fact {
  const part = !fact.controller && MERGED_FIELDS[fact.kind] ? appliedPartOf(raw) : undefined;
  if (!part) return fact;
  const applied = toFact(part.object, fact.namespace);
  const fingerprint = isWorkload(applied) ? applied.fingerprint : undefined;
  return { ...fact, ownership: { ...ownershipFrom(fact, applied), fingerprint, isServerSide: part.isServerSide } };
}

/** The fact of an object from the output of `kubectl get`. */
export function toLiveFact(raw: KubeObject, defaultNamespace?: string, declared?: readonly WorkloadDescriptor[]): Fact {
  return withOwnership(toFact(raw, defaultNamespace, declared), raw);
}
