// Models which controller replaces a pod that is evicted or lost: pkg/controller/replicaset, pkg/controller/statefulset
// and pkg/controller/job in kubernetes/kubernetes.

import type { Applied, Change } from '../cluster/change.js';
import { isWorkload, podSetsOf } from '../cluster/facts/fact.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { WorkloadFact } from '../cluster/facts/workload.js';
import type { Kind } from '../cluster/kinds.js';
import { topOwner } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { grouped } from '../util/grouped.js';

/** The workload whose template the replacement would have. Undefined if the view has none. */
export function replacerOf(view: ClusterView, pod: PodFact): WorkloadFact | undefined {
  const { controller, namespace } = pod;
  const direct = controller && view.getCached(controller.kind, namespace, controller.name);
  const top = direct ? undefined : topOwner(view, pod);
  const owner = direct ?? (top && view.getCached(top.kind as Kind, namespace, top.name));
  if (owner && isWorkload(owner)) return owner.template ? owner : undefined;
  // An operator's pods that have claims of their own are copied, because only the pod names them.
  const [set, second] = podSetsOf(owner);
  return set?.template && !second && !set.podSetOf?.buildsPods && !set.claimTemplates?.length ? set : undefined;
}

/** The change in which these pods are gone and their controllers replace them. A pod of an unknown controller is copied. */
export function replacing(view: ClusterView, pods: readonly PodFact[]): Change {
  const byReplacer = grouped(pods, (pod) => replacerOf(view, pod));
  const applied = [...byReplacer].flatMap(([fact, replaces]): Applied[] =>
    fact
      ? [{ fact, previous: fact, replaces }]
      : replaces.map((pod) => ({
          fact: { ...pod, nodeName: undefined, deleting: undefined, status: { phase: 'Pending', ready: false } },
          previous: null,
          replaces: [pod],
        })),
  );
  return { applied, deleted: pods };
}
