// Models which nodes Karpenter can provision from a NodePool: pkg/controllers/provisioning/scheduling/scheduler.go in
// kubernetes-sigs/karpenter.

import { UNLIMITED } from '../../checks/placement/filter.js';
import type { NodePoolFact } from '../../cluster/facts/node-pool.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import { both, HOSTNAME, type NodeRequirements, ZONE } from '../../kube/node-requirements.js';
import { thousandths } from '../../kube/quantity.js';
import { schedulerRequests } from '../../kube/resources.js';
import { labelRequirements } from '../../kube/selectors.js';
import { isUntolerated } from '../../kube/taints.js';
import type { PodSpec, ResourceList } from '../../kube/types.js';
import type { Framework } from '../scheduler/framework.js';
import { canProvide } from './karpenter-labels.js';

/**
 * `now`: the NodePool can provision a node for the pod. `later`: it is at its limits or dormant. `unsure`: it can only
 * if it has a label or a resource that podflight does not know of.
 */
export type PoolOffer = 'now' | 'later' | 'unsure';

/** Undefined if the NodePool can never provision a node for the pod. */
export function poolOffer(
  pool: NodePoolFact,
  spec: PodSpec,
  wanted: NodeRequirements,
  framework: Framework,
): PoolOffer | undefined {
  if (pool.deleting || pool.taints.some((taint) => isUntolerated(taint, spec.tolerations))) return undefined;
  const answers = wanted.map((requirements) => canProvide(pool, requirements, schedulerRequests(spec), framework));
  if (answers.every((answer) => answer === false) || podsWithin(pool.limits, undefined, spec) === 0) return undefined;
  if (!answers.includes(true)) return 'unsure';
  return podsWithinLimits(pool, spec) === 0 || pool.isDormant ? 'later' : 'now';
}

/** The most pods for which the NodePool can still add nodes before it reaches its limits. */
export function podsWithinLimits({ limits, used }: NodePoolFact, spec: PodSpec): number {
  return podsWithin(limits, used, spec);
}

function podsWithin(limits: ResourceList = {}, used: ResourceList | undefined, spec: PodSpec): number {
  const counts = Object.entries(limits).map(([resource, limit]) => {
    const left = thousandths(limit) - thousandths(used?.[resource]);
    const need = schedulerRequests(spec).get(resource);
    if (need) return Math.max(0, Number(left / need));
    // Every new node counts against these limits, whatever the pod requests.
    return left <= 0n && ['cpu', 'memory', 'nodes'].includes(resource) ? 0 : UNLIMITED;
  });
  return Math.min(...counts);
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
export function templateNodes(spec: PodSpec, wanted: NodeRequirements, framework: Framework): NodeInfo[] {
  const { view, table } = framework;
  const pools = view.list(NODE_POOL);
  const [sample] = table.nodes;
  const present = table.byLabel.get(ZONE)?.byValue;
  const named = pools.flatMap((pool) => zonesNamed(pool) ?? []);
  return [...new Set([...(present?.keys() ?? []), ...named])].flatMap((zone) => {
    const inZone = both(wanted, [labelRequirements({ [ZONE]: zone })]);
    if (!sample || !pools.some((pool) => poolOffer(pool, spec, inZone, framework) === 'now')) return [];
    const name = `new node in ${zone}`;
    return [
      ...(present?.get(zone) ?? [{ ...sample, name, labels: { ...sample.labels, [ZONE]: zone, [HOSTNAME]: name } }]),
    ];
  });
}
