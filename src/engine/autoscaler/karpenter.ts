// Models which nodes Karpenter can provision from a NodePool: pkg/controllers/provisioning/scheduling/scheduler.go in
// kubernetes-sigs/karpenter.

import type { NodePoolFact } from '../../cluster/facts/node-pool.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import { effectiveTolerations } from '../../kube/admitted-pod.js';
import { both, canBeMet, canonicalLabel, HOSTNAME, type NodeRequirements, ZONE } from '../../kube/node-requirements.js';
import { thousandths } from '../../kube/quantity.js';
import { ONE, schedulerRequests } from '../../kube/resources.js';
import { labelRequirements, valueMeets } from '../../kube/selectors.js';
import { isUntolerated } from '../../kube/taints.js';
import type { PodSpec, Requirement } from '../../kube/types.js';
import type { Framework } from '../scheduler/framework.js';

export const POOL_LABEL = 'karpenter.sh/nodepool';

// Karpenter, its providers or the kubelet set these labels, so a NodePool that does not mention one may give it any
// value. The labels of a cloud's own node groups are excluded.
const PROVIDED_LABELS = [
  /^kubernetes\.io\/(arch|os|hostname)$/,
  /^topology\.kubernetes\.io\/(zone|region)$/,
  /^node\.kubernetes\.io\/(instance-type|windows-build)$/,
  /^topology\.k8s\.aws\//,
  /^karpenter\.[\w.-]+\//,
  /^(eks\.amazonaws\.com|kubernetes\.azure\.com|cloud\.google\.com)\/(?!nodegroup|capacityType|agentpool|gke-nodepool)/,
];

/**
 * When the NodePool can provision a node for the pod. `later` means that it is at its limits or dormant. Undefined
 * means never.
 */
export function poolOffer(pool: NodePoolFact, spec: PodSpec, wanted: NodeRequirements): 'now' | 'later' | undefined {
  const tolerations = effectiveTolerations(spec);
  if (pool.deleting || pool.taints.some((taint) => isUntolerated(taint, tolerations))) return undefined;
  const offered = [...pool.requirements, ...labelRequirements({ ...pool.nodeLabels, [POOL_LABEL]: pool.name })];
  if (!wanted.some((requirements) => canOffer(offered, requirements))) return undefined;

  const needs = new Map([...schedulerRequests(spec), ['nodes', ONE]]);
  let isFull = false;
  for (const [resource, quantity] of Object.entries(pool.limits ?? {})) {
    const limit = thousandths(quantity);
    // Every new node counts against the CPU and memory limits, whatever the pod requests.
    const need = needs.get(resource) ?? (resource === 'cpu' || resource === 'memory' ? 1n : 0n);
    if (need > limit) return undefined;
    isFull ||= need > 0n && thousandths(pool.used?.[resource]) + need > limit;
  }
  return isFull || pool.isDormant ? 'later' : 'now';
}

function zonesNamed({ requirements }: NodePoolFact): readonly string[] | undefined {
  return requirements.find(({ key, operator }) => key === ZONE && operator === 'In')?.values;
}

export function poolsMayOpenZone({ view, table }: Framework): boolean {
  const present = table.byLabel.get(ZONE)?.byValue;
  return view.list(NODE_POOL).some((pool) => zonesNamed(pool)?.some((zone) => !present?.has(zone)) ?? true);
}

/**
 * Templates for the nodes that NodePools could add. In each zone that they allow, the existing nodes serve as
 * templates. An allowed zone without nodes gets one made-up node.
 */
export function templateNodes(spec: PodSpec, wanted: NodeRequirements, { view, table }: Framework): NodeInfo[] {
  const pools = view.list(NODE_POOL);
  const [sample] = table.nodes;
  const present = table.byLabel.get(ZONE)?.byValue;
  const named = pools.flatMap((pool) => zonesNamed(pool) ?? []);
  return [...new Set([...(present?.keys() ?? []), ...named])].flatMap((zone) => {
    const inZone = both(wanted, [labelRequirements({ [ZONE]: zone })]);
    if (!sample || !pools.some((pool) => poolOffer(pool, spec, inZone) === 'now')) return [];
    const name = `new node in ${zone}`;
    return [
      ...(present?.get(zone) ?? [{ ...sample, name, labels: { ...sample.labels, [ZONE]: zone, [HOSTNAME]: name } }]),
    ];
  });
}

function canOffer(offered: readonly Requirement[], wanted: readonly Requirement[]): boolean {
  const mentioned = new Set(offered.map(({ key }) => canonicalLabel(key)));
  const mayBeSet = (key: string): boolean => mentioned.has(key) || PROVIDED_LABELS.some((pattern) => pattern.test(key));
  return (
    wanted.every((requirement) => mayBeSet(canonicalLabel(requirement.key)) || valueMeets(undefined, requirement)) &&
    canBeMet([...offered.map(withoutNewOperators), ...wanted])
  );
}

/**
 * Karpenter has operators that Kubernetes lacks, such as Gte. Treating them as Exists is safe: it can only allow more
 * nodes.
 */
function withoutNewOperators(requirement: Requirement): Requirement {
  return /^(Gte|Lte)$/.test(requirement.operator) ? { key: requirement.key, operator: 'Exists' } : requirement;
}
