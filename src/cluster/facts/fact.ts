import type { KubeObject, ObjectMeta } from '../../kube/types.js';
import type { CustomKind, OwnerKind, WorkloadKind } from '../kind-names.js';
import { WORKLOAD_KINDS } from '../kind-names.js';
import type { DescribedKinds } from '../kinds.js';
import { descriptorOf, isNamespaced, type Kind, kindOf } from '../kinds.js';
import { keptAnnotations } from './annotations.js';
import { type CustomFact, projectCustom } from './custom.js';
import type { Controller } from './meta.js';
import { type FactMeta, NO_LABELS } from './meta.js';
import type { WorkloadFact } from './workload.js';

export type FactOf<K extends Kind> = K extends keyof DescribedKinds
  ? ReturnType<DescribedKinds[K]['project']>
  : CustomFact;
export type Fact = FactOf<keyof DescribedKinds> | CustomFact;

/**
 * Reduces a validated object to what checks read. Every source calls this function, so all entry points see the same
 * facts. No fact holds a value of a Secret, a ConfigMap or an env variable.
 */
export function toFact(raw: KubeObject, defaultNamespace = 'default'): Fact {
  const kind = kindOf(raw);
  const namespace = isNamespaced(kind) ? raw.metadata?.namespace || defaultNamespace : '';
  const meta = projectMeta(kind, raw, namespace);
  return (
    (descriptorOf(kind)?.project(meta, raw) as Fact | undefined) ?? projectCustom(meta as FactMeta<CustomKind>, raw)
  );
}

export function isWorkload(fact: Fact): fact is WorkloadFact {
  return WORKLOAD_KINDS.includes(fact.kind as WorkloadKind);
}

function controllerOf(metadata: ObjectMeta): Controller | undefined {
  const owner = metadata.ownerReferences?.find((reference) => reference.controller);
  return owner && { kind: kindOf(owner) as OwnerKind, name: owner.name, uid: owner.uid };
}

function projectMeta(kind: Kind, raw: KubeObject, namespace: string): FactMeta {
  const metadata = raw.metadata ?? {};
  return {
    kind,
    namespace,
    name: metadata.name || metadata.generateName || '',
    uid: metadata.uid,
    labels: metadata.labels ?? NO_LABELS,
    annotations: keptAnnotations(metadata.annotations) ?? NO_LABELS,
    controller: controllerOf(metadata),
    deleting: metadata.deletionTimestamp ? true : undefined,
    createdAt: metadata.creationTimestamp ?? undefined,
  };
}
