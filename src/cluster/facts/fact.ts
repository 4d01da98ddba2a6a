import type { WorkloadDescriptor } from '../../knowledge/workloads.js';
import { workloadDescriptorOf } from '../../knowledge/workloads.js';
import type { KubeObject, ObjectMeta } from '../../kube/types.js';
import { projectPodSets } from '../custom-workloads/project.js';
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
 * facts. No fact holds a value of a Secret, a ConfigMap or an env variable. `declared` are the policy's own descriptors.
 */
export function toFact(raw: KubeObject, defaultNamespace = 'default', declared?: readonly WorkloadDescriptor[]): Fact {
  const kind = kindOf(raw);
  const namespace = isNamespaced(kind) ? raw.metadata?.namespace || defaultNamespace : '';
  const meta = projectMeta(kind, raw, namespace);
  const fact = descriptorOf(kind)?.project(meta, raw) as Fact | undefined;
  if (fact) return fact;
  const custom = meta as FactMeta<CustomKind>;
  const descriptor = workloadDescriptorOf(kind, declared);
  return descriptor
    ? { ...projectCustom(custom, raw), ...projectPodSets(custom, raw, descriptor) }
    : projectCustom(custom, raw);
}

/** The built-in workloads that a custom object behaves like. */
export function podSetsOf(fact: Fact | undefined): readonly WorkloadFact[] {
  return (fact && 'podSets' in fact && fact.podSets) || [];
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
