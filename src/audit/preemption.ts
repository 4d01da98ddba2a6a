// The scheduler leaves no lasting record of a preemption. This infers one from the pods' priorities and ages.

import { isDaemon } from '../checks/placement/holders.js';
import { insufficientResources } from '../checks/placement/insufficient-resources.js';
import { describeRef } from '../cluster/facts/meta.js';
import type { PodFact } from '../cluster/facts/pod.js';
import { nodeTable } from '../cluster/indexes/node-table.js';
import { ownerChain, topOwner } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { wantsNode } from '../kube/selectors.js';
import type { DecidedFinding } from '../policy/decision.js';
import { listed } from '../util/phrases.js';

const SAME_MOMENT_MS = 60_000;

/** The finding of a Pending pod whose place a pod of higher priority took just before the pod was created. */
export function withPreemptor(finding: DecidedFinding, pod: PodFact, view: ClusterView): DecidedFinding {
  if (finding.check !== insufficientResources.id || !pod.controller) return finding;
  const { nodes, priorities } = view.index(nodeTable);
  const priority = pod.spec.priority ?? 0;
  if (![...priorities.keys()].some((other) => other > priority)) return finding;
  const createdAt = Date.parse(pod.createdAt ?? '');
  const tookItsPlace = (other: PodFact): boolean =>
    (other.spec.priority ?? 0) > priority &&
    other.spec.preemptionPolicy !== 'Never' &&
    !isDaemon(other) &&
    Math.abs(createdAt - Date.parse(other.createdAt ?? '')) <= SAME_MOMENT_MS;
  const owner = ownerChain(view, pod)[1];
  // A workload that is as new as the pod has lost nothing.
  if (!(Date.parse(owner?.createdAt ?? '') < createdAt)) return finding;
  const preemptors = [...nodes]
    .filter((node) => wantsNode(pod.spec, node))
    .flatMap((node) => [...node.pods].filter(tookItsPlace));
  if (preemptors.length === 0) return finding;
  const names = listed(preemptors.map((other) => describeRef(topOwner(view, other))).sort());
  return {
    ...finding,
    message: `it was probably preempted by ${names}, which has a higher priority and started at the same time: ${finding.message}`,
    fix: `add a node, or scale ${names} down`,
  };
}
