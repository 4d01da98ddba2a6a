// Decides which existing pods will go away without any further change, so that they block a new pod only for a while.

import type { PodBatch } from '../../checks/placement/filter.js';
import { haveOneController } from '../../checks/placement/holders.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { isFinished } from '../../cluster/facts/pod.js';
import type { PodTemplateFact, WorkloadFact } from '../../cluster/facts/workload.js';
import { type NodeInfo, nodeOf } from '../../cluster/indexes/node-table.js';
import { findHorizontalAutoscaler } from '../../cluster/indexes/pod-autoscalers.js';
import { isOwnerGoing, ownerChain, podsOf, topOwner } from '../../cluster/owners.js';
import { isOutdated, isOutsideOrdinals } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';
import { hostPortsOf } from '../../kube/ports.js';
import { selects, wantsNode } from '../../kube/selectors.js';
import { isConditionTaint, isDeadNodeTaint, isUntolerated } from '../../kube/taints.js';
import type { PodSpec } from '../../kube/types.js';
import type { Framework } from './framework.js';

/** `node` is the node on which the pod blocks the batch. It is absent if the pod blocks a whole topology domain. */
export function leavingPodTest(batch: PodBatch, framework: Framework): (pod: PodFact, node?: NodeInfo) => boolean {
  const { view, table, scaledDown } = framework;
  const { object, pods } = batch.subject;
  // The rollout simulation decides when the subject's own pods leave.
  const own = new Set([...pods.kept, ...pods.outdated]);
  // Caches the last answer, because the pods that hold one host port usually belong to one DaemonSet.
  let last: { pod: PodFact; isLeaving: boolean; owner?: WorkloadFact } | undefined;
  return (pod, node) => {
    if (pod.deleting || (pod.spec.restartPolicy ?? 'Always') !== 'Always' || scaledDown.has(pod)) return true;
    const home = node?.fact && node.name === pod.nodeName ? node : nodeOf(table, pod);
    if (leavesDeadNode(pod, home, node)) return true;
    if (!pod.controller) return false;
    if (!last || !areSiblings(last.pod, pod)) {
      const owner = own.has(pod) ? undefined : workloadOf(view, pod);
      last = {
        pod,
        isLeaving:
          isOwnerGoing(view, pod) ||
          isOlderSibling(view, object, pod) ||
          (!!owner && (hasSurplus(view, owner, pod) || givesUpClaim(view, owner, pod, batch.pod))),
        owner,
      };
    }
    return last.isLeaving || (!!last.owner && isUnwanted(view, last.owner, pod, home));
  };
}

function areSiblings(a: PodFact, b: PodFact): boolean {
  return haveOneController(a, b) && a.labels === b.labels;
}

/** Pods are evicted from a dead node, except a DaemonSet's. Those go only if the Node itself is deleted. */
function leavesDeadNode(pod: PodFact, home: NodeInfo | undefined, blocked: NodeInfo | undefined): boolean {
  if (!home?.taints.some(isDeadNodeTaint)) return false;
  return home !== blocked || pod.controller?.kind !== 'DaemonSet';
}

function workloadOf(view: ClusterView, pod: PodFact): WorkloadFact | undefined {
  return ownerChain(view, pod).findLast((fact): fact is WorkloadFact => 'template' in fact);
}

/** A controller's new pod is evaluated without the update strategy, which may be about to remove the old pod. */
function isOlderSibling(view: ClusterView, object: PodFact | WorkloadFact, pod: PodFact): boolean {
  return (
    object.controller !== undefined &&
    pod.namespace === object.namespace &&
    (pod.controller?.name !== (object.kind === 'Pod' ? object.controller.name : object.name) ||
      pod.labels['controller-revision-hash'] !== object.labels['controller-revision-hash']) &&
    refKey(topOwner(view, pod)) === refKey(topOwner(view, object))
  );
}

/** Whether the pod's ReplicaSet runs more pods than are wanted. Any of them may be the one that is deleted. */
function hasSurplus(view: ClusterView, owner: WorkloadFact, { controller, namespace }: PodFact): boolean {
  const set = controller?.kind === 'ReplicaSet' ? view.getCached('ReplicaSet', namespace, controller.name) : undefined;
  if (!set) return false;
  const most = findHorizontalAutoscaler(view, owner)?.maxReplicas ?? Number.POSITIVE_INFINITY;
  const running = podsOf(view, set).filter((pod) => !pod.deleting && !isFinished(pod));
  return running.length > Math.min(set.replicas ?? 1, owner.replicas ?? 1, most);
}

function exclusiveClaims(spec: PodSpec): string[] {
  const volumes = spec.volumes?.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []) ?? [];
  return [...hostPortsOf(spec).map(({ id }) => id), ...volumes];
}

/** Whether a rollout replaces the pod with one that no longer has the port, claim, labels or rule that is in the way. */
function givesUpClaim(view: ClusterView, owner: WorkloadFact, pod: PodFact, wanted: PodTemplateFact): boolean {
  const { template } = owner;
  if (!template || owner.paused || !isOutdated(view, owner, pod)) return false;
  const needed = exclusiveClaims(wanted.spec);
  const kept = exclusiveClaims(template.spec);
  if (exclusiveClaims(pod.spec).some((claim) => needed.includes(claim) && !kept.includes(claim))) return true;
  const repels = (holder: PodTemplateFact, other: PodTemplateFact): boolean =>
    (holder.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).some(
      ({ labelSelector }) => !!labelSelector && selects(labelSelector, other.labels),
    );
  const conflicts = (holder: PodTemplateFact): boolean => repels(holder, wanted) || repels(wanted, holder);
  return conflicts(pod) && !conflicts(template);
}

/** Whether the owner no longer wants this ordinal, or no longer wants a pod on this node. */
function isUnwanted(view: ClusterView, owner: WorkloadFact, pod: PodFact, home: NodeInfo | undefined): boolean {
  if (owner.kind === 'StatefulSet' && isOutsideOrdinals(owner, pod)) return true;
  const spec = owner.template?.spec;
  if (!spec || !home || owner.paused) return false;
  const isDaemonSet = owner.kind === 'DaemonSet';
  if (!wantsNode(spec, home)) return isDaemonSet || isOutdated(view, owner, pod);
  return home.taints.length > 0 && isBarredFrom(home, spec) && isOutdated(view, owner, pod);
}

function isBarredFrom({ taints }: NodeInfo, { tolerations }: PodSpec): boolean {
  return taints.some((taint) => !isConditionTaint(taint) && isUntolerated(taint, tolerations));
}
