// Some platforms serve a LoadBalancer Service with a DaemonSet that binds its ports on every node.

import type { ObjectRef } from '../../cluster/facts/meta.js';
import { describeRef, refOf } from '../../cluster/facts/meta.js';
import { nodeTable } from '../../cluster/indexes/node-table.js';
import { topOwner } from '../../cluster/owners.js';
import type { ChangeContext } from '../context.js';
import type { Observation } from '../observation.js';
import { platformsWith } from '../platforms.js';

export function loadBalancerConflicts(context: ChangeContext): (Observation & { object: ObjectRef })[] {
  const { view, change } = context;
  return change.applied.flatMap(({ fact, previous }) => {
    if (fact.kind !== 'Service' || !fact.loadBalancerPorts) return [];
    const [platform] = platformsWith(context, 'loadBalancerPodLabels');
    const { name = '', namespace = '' } = platform?.loadBalancerPodLabels ?? {};
    const nodes = [...view.index(nodeTable).nodes];
    const served = previous?.kind === 'Service' ? (previous.loadBalancerPorts ?? []) : [];
    for (const id of platform ? fact.loadBalancerPorts.filter((one) => !served.includes(one)) : []) {
      const holders = nodes.map(({ ports }) =>
        [...(ports.get(id) ?? [])]
          .map(({ pod }) => pod)
          .find(
            ({ labels, deleting }) => !deleting && (labels[name] !== fact.name || labels[namespace] !== fact.namespace),
          ),
      );
      const [holder] = holders;
      if (!holder || holders.includes(undefined)) continue;

      return {
        object: refOf(fact),
        doubts: [
          { code: 'unseen-config', text: "another load balancer may take the place of the platform's own" },
        ] as const,
        field: 'spec.ports',
        cause: id,
        message: `the platform binds the Service's port ${id} on the nodes, and it is taken on all of them, by ${describeRef(topOwner(view, holder))}`,
        symptom: 'the external IP stays <pending>, and the pods of the load balancer are Pending',
        fix: 'use another port, or route to the Service through the ingress that has this one',
      };
    }
    return [];
  });
}
