// Models how a Deployment finds and scales its ReplicaSets: pkg/controller/deployment/deployment_controller.go and
// pkg/controller/deployment/sync.go in kubernetes/kubernetes.

import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { podsSelected } from '../../cluster/indexes/pod-labels.js';
import { childrenOf } from '../../cluster/owners.js';
import type { ClusterView } from '../../cluster/view.js';
import { selects } from '../../kube/selectors.js';

/** Whether the Deployment takes the ReplicaSet over, as it does after a restore or `delete --cascade=orphan`. */
export function adopts({ selector }: WorkloadFact, set: WorkloadFact | undefined): set is WorkloadFact {
  return !!set && !!selector && !set.controller && !set.deleting && selects(selector, set.labels);
}

/** A new Deployment that adopts a running ReplicaSet acts as if it were updated from that ReplicaSet's template. */
export function adoptedVersion(view: ClusterView, workload: WorkloadFact): WorkloadFact | undefined {
  if (workload.kind !== 'Deployment' || workload.podSetOf) return undefined;
  for (const { controller, namespace } of podsSelected(view, workload.namespace, workload.selector)) {
    const set =
      controller?.kind === 'ReplicaSet' ? view.getCached('ReplicaSet', namespace, controller.name) : undefined;
    if (!adopts(workload, set)) continue;
    const { template, fingerprint, fieldCount, restartedAt, replicas } = set;
    return { ...workload, template, fingerprint, fieldCount, restartedAt, replicas };
  }
  return undefined;
}

/**
 * A paused Deployment rolls nothing out, but it still scales. Returns the ReplicaSet that gets more replicas, if the
 * Deployment has only one that runs.
 */
export function scaledWhilePaused(view: ClusterView, workload: WorkloadFact): WorkloadFact | undefined {
  if (!workload.paused) return undefined;
  const sets = childrenOf(view, workload).flatMap((child) =>
    child.kind === 'ReplicaSet' && child.replicas ? child : [],
  );
  const [set] = sets;
  return sets.length === 1 && (set?.replicas ?? 0) < (workload.replicas ?? 1) ? set : undefined;
}
