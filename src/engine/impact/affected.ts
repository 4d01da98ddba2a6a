// Picks the running workloads that a change to the cluster itself can affect.

import { findUsers } from '../../checks/references/users.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { isWorkload, podSetsOf } from '../../cluster/facts/fact.js';
import type { FactMeta } from '../../cluster/facts/meta.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { NodeFact } from '../../cluster/facts/node.js';
import type { NodePoolFact } from '../../cluster/facts/node-pool.js';
import type { VolumeFact } from '../../cluster/facts/storage.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import { nodesLabelled } from '../../cluster/indexes/node-queries.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { nodeTable } from '../../cluster/indexes/node-table.js';
import { claimUsers } from '../../cluster/indexes/storage.js';
import { NODE_POOL, WORKLOAD_KINDS } from '../../cluster/kind-names.js';
import { ownerChain } from '../../cluster/owners.js';
import { isActive, ownTemplate } from '../../cluster/pod-or-workload.js';
import { olderReplicaSets } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';
import { NAMED_KINDS } from '../../knowledge/references.js';
import { podNodeRequirements } from '../../kube/node-requirements.js';
import { enforcedStandard } from '../../kube/pod-security.js';
import { describeTaint } from '../../kube/taints.js';
import type { Labels, Taint } from '../../kube/types.js';
import { POOL_LABEL } from '../autoscaler/karpenter-labels.js';

// Nearly every workload selects these, and nearly every node has them.
const COMMON_LABELS = new Set(['kubernetes.io/os', 'kubernetes.io/arch']);

/** Workloads by each label that they require of a node. */
export const byNodeLabel = groupedIndex(WORKLOAD_KINDS, (workload) => {
  const spec = ownTemplate(workload)?.spec;
  if (!spec?.nodeSelector && !spec?.affinity?.nodeAffinity) return [];
  const required = podNodeRequirements(spec)
    .flat()
    .filter(({ key, operator }) => operator === 'In' && !COMMON_LABELS.has(key));
  return new Set(required.flatMap(({ key, values = [] }) => values.map((value) => `${key}=${value}`)));
});

/** Workloads by the classes that their pods and claim templates name. An empty name is the default StorageClass. */
export const byClass = groupedIndex(WORKLOAD_KINDS, (workload) => {
  const { priorityClassName, runtimeClassName, volumes = [] } = ownTemplate(workload)?.spec ?? {};
  const claims = [
    ...(workload.claimTemplates ?? []),
    ...volumes.flatMap(({ ephemeral }) => ephemeral?.volumeClaimTemplate ?? []),
  ];
  return new Set([
    ...(priorityClassName ? [`PriorityClass/${priorityClassName}`] : []),
    ...(runtimeClassName ? [`RuntimeClass/${runtimeClassName}`] : []),
    ...claims.map(({ spec }) => `StorageClass/${spec?.storageClassName ?? ''}`),
  ]);
});

const differ = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);

function onNodes(view: ClusterView, nodes: Iterable<NodeInfo | undefined>, labels: Labels): FactMeta[] {
  const selecting = Object.entries(labels).flatMap((label) => [
    ...(view.index(byNodeLabel).get(label.join('=')) ?? []),
  ]);
  return [...[...nodes].flatMap((node) => [...(node?.pods ?? [])]), ...selecting];
}

function byNode(view: ClusterView, before: NodeFact, after: NodeFact | undefined): FactMeta[] {
  const isNew = (taint: Taint): boolean =>
    taint.effect !== 'PreferNoSchedule' && !before.taints.some((old) => describeTaint(old) === describeTaint(taint));
  const isClosed = !after || after.taints.some(isNew);
  const lost = Object.entries(before.labels).filter(([key, value]) => isClosed || after.labels[key] !== value);
  if (!isClosed && !differ(Object.entries(before.labels).sort(), Object.entries(after.labels).sort())) return [];
  return onNodes(view, [view.index(nodeTable).byName.get(before.name)], Object.fromEntries(lost));
}

function claimUsersOf(view: ClusterView, namespace = '', name = ''): FactMeta[] {
  return [
    ...findUsers(view, 'PersistentVolumeClaim', namespace, name),
    ...(view.index(claimUsers).get(`${namespace}/${name}`) ?? []),
  ];
}

/** `before` is absent for a new object, and `after` for a deleted one. Undefined if podflight does not follow such a change. */
function candidates(view: ClusterView, before: Fact | undefined, after: Fact | undefined): FactMeta[] | undefined {
  const fact = (after ?? before) as Fact;
  const inNamespace = (namespace: string): FactMeta[] => WORKLOAD_KINDS.flatMap((kind) => view.list(kind, namespace));
  switch (fact.kind) {
    case 'Node':
      return before ? byNode(view, before as NodeFact, after as NodeFact | undefined) : [];
    case 'ResourceQuota':
    case 'LimitRange':
      return inNamespace(fact.namespace);
    case 'Namespace':
      return before && after && differ(enforcedStandard(before.labels), enforcedStandard(after.labels))
        ? inNamespace(fact.name)
        : [];
    case NODE_POOL: {
      const labels = { ...(before as NodePoolFact | undefined)?.nodeLabels, [POOL_LABEL]: fact.name };
      return before ? onNodes(view, nodesLabelled(view.index(nodeTable), POOL_LABEL, [fact.name]), labels) : [];
    }
  }
  if (after) return undefined;
  switch (fact.kind) {
    case 'PriorityClass':
    case 'RuntimeClass':
    case 'StorageClass':
      return [fact.name, ''].flatMap((name) => [...(view.index(byClass).get(`${fact.kind}/${name}`) ?? [])]);
    case 'PersistentVolumeClaim':
      return claimUsersOf(view, fact.namespace, fact.name);
    case 'PersistentVolume':
      return claimUsersOf(view, (fact as VolumeFact).claimRef?.namespace, (fact as VolumeFact).claimRef?.name);
  }
  return NAMED_KINDS.some(({ kind }) => kind === fact.kind)
    ? findUsers(view, fact.kind, fact.namespace, fact.name)
    : undefined;
}

/** The outermost workloads above the objects, and the older ReplicaSets of their unfinished rollouts. */
export function affectedWorkloads(
  view: ClusterView,
  before: Fact | undefined,
  after: Fact | undefined,
): WorkloadFact[] | undefined {
  const found = candidates(view, before, after);
  if (!found) return undefined;
  const tops = new Set(
    found.flatMap(
      (fact) =>
        (ownerChain(view, fact) as Fact[])
          .map((one) => (isWorkload(one) ? [one] : podSetsOf(one)))
          .findLast(({ length }) => length > 0) ?? [],
    ),
  );
  return [...tops]
    .filter((workload) => workload.template && isActive(workload))
    .sort((a, b) => (refKey(a) < refKey(b) ? -1 : 1))
    .flatMap((workload) => [workload, ...olderReplicaSets(view, workload)]);
}
