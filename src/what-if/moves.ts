// What all scenarios share: which pods leave a node, and what becomes of their replacements.

import type { Doubt } from '../checks/doubt.js';
import type { Finding } from '../checks/finding.js';
import { findingOf, findingWithDoubt } from '../checks/finding.js';
import type { Observation } from '../checks/observation.js';
import { evictionBlocked } from '../checks/placement/eviction-blocked.js';
import { isDaemon } from '../checks/placement/holders.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import { refKey, refOf } from '../cluster/facts/meta.js';
import type { NodeFact } from '../cluster/facts/node.js';
import type { PodFact } from '../cluster/facts/pod.js';
import { nodeTable } from '../cluster/indexes/node-table.js';
import type { Kind } from '../cluster/kinds.js';
import { isOwnerGoing, topOwner } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { evaluate } from '../engine/evaluate.js';
import { replacing } from '../engine/replacements.js';
import type { Taint } from '../kube/types.js';
import { grouped } from '../util/grouped.js';
import { listed } from '../util/phrases.js';
import type { ScenarioContext, Simulated } from './types.js';

const UNKNOWN_CONTROLLER: Doubt = {
  code: 'unseen-config',
  text: 'podflight does not know its controller, and has judged a copy of the present pod',
};

/** The pods that a drain would evict. DaemonSets' pods and static pods belong to their node. */
export function podsToMove(view: ClusterView, nodes: readonly NodeFact[]): PodFact[] {
  const { byName } = view.index(nodeTable);
  return nodes
    .flatMap(({ name }) => [...(byName.get(name)?.pods ?? [])])
    .filter((pod) => !pod.deleting && !isDaemon(pod) && !('kubernetes.io/config.mirror' in pod.annotations))
    .sort((a, b) => (refKey(a) < refKey(b) ? -1 : 1));
}

/** Returns the function that adds the taints to a node. Equal nodes share the new list, so a filter tests it only once. */
export function tainting(...taints: readonly Taint[]): (node: NodeFact) => NodeFact {
  const added = taints.map((taint): Taint => ({ ...taint, isLasting: true }));
  const lists = new Map<string, Taint[]>();
  return (node) => {
    const key = JSON.stringify(node.taints);
    const list = lists.get(key) ?? [
      ...added,
      ...node.taints.filter((own) => !taints.some((taint) => taint.key === own.key)),
    ];
    lists.set(key, list);
    return { ...node, taints: list };
  };
}

export function ownerOf(view: ClusterView, { kind, namespace, name }: ObjectRef): ObjectRef {
  const fact = view.getCached(kind as Kind, namespace, name);
  return refOf(fact ? topOwner(view, fact) : { kind, namespace, name });
}

/** Evaluates the replacements of the pods, with every check. */
export function evaluateMoves(
  pods: readonly PodFact[],
  { view, options }: ScenarioContext,
  placesPods = false,
): Omit<Simulated, 'leaving'> & { placed: PodFact[] } {
  // The controller of a pod that is surplus makes no other.
  const replaced = pods.filter((pod) => pod.controller && !isOwnerGoing(view, pod));
  const change = { ...replacing(view, replaced), deleted: pods };
  const { findings, notChecked, workloads } = evaluate(change, view, { ...options, placesPods });
  // The view may no longer hold a pod that has waited for a node. Most scenarios have no entry about a pod.
  let podsByKey: Map<string, PodFact> | undefined;
  const owned = <T extends { object?: ObjectRef }>(entry: T): T => {
    if (!entry.object) return entry;
    if (entry.object.kind === 'Pod') podsByKey ??= new Map(pods.map((pod) => [refKey(pod), pod]));
    const pod = podsByKey?.get(refKey(entry.object));
    return { ...entry, object: pod ? refOf(topOwner(view, pod)) : ownerOf(view, entry.object) };
  };
  return {
    findings: findings.map((finding) =>
      owned(finding.object.kind === 'Pod' ? findingWithDoubt(finding, UNKNOWN_CONTROLLER) : finding),
    ),
    notChecked: notChecked.map(owned),
    placed: workloads.flatMap(({ placed = [] }) => placed),
  };
}

/** One `eviction-blocked` finding for each workload among the pods. */
export function heldBack(
  view: ClusterView,
  pods: readonly PodFact[],
  describe: (own: readonly PodFact[]) => Omit<Observation, 'pods'>,
): Finding[] {
  return [...grouped(pods, (pod) => refKey(topOwner(view, pod))).values()].map((own) =>
    findingOf(evictionBlocked.id, topOwner(view, own[0] as PodFact), own.length, describe(own)),
  );
}

export function namePods(pods: readonly PodFact[]): string {
  return `${pods.length === 1 ? 'pod' : 'pods'} ${listed(pods.map(({ name }) => name))}`;
}

export function notRecreated(view: ClusterView, pods: readonly PodFact[], symptom: string): Finding[] {
  return heldBack(
    view,
    pods.filter(({ controller }) => !controller),
    ([pod]) => ({
      field: 'metadata.ownerReferences',
      cause: NOT_RECREATED,
      message: `it runs on ${pod?.nodeName} and has no controller, so nothing will recreate it`,
      symptom,
      fix: 'run it under a Deployment, a StatefulSet or a Job, or create it again on another node',
    }),
  );
}

/** The cause of the `eviction-blocked` findings whose pods are lost. The pods of the others keep running. */
export const NOT_RECREATED = 'not recreated';
