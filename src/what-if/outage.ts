// Models what happens to the pods of unreachable nodes: pkg/controller/nodelifecycle and pkg/controller/tainteviction in
// kubernetes/kubernetes.

import type { Finding } from '../checks/finding.js';
import type { PodFact } from '../cluster/facts/pod.js';
import { nodeTable } from '../cluster/indexes/node-table.js';
import { claimNamesOf } from '../cluster/indexes/storage.js';
import type { ClusterView } from '../cluster/view.js';
import { ZONE } from '../kube/node-requirements.js';
import { tolerates } from '../kube/taints.js';
import type { Taint } from '../kube/types.js';
import { grouped } from '../util/grouped.js';
import { evaluateMoves, heldBack, NOT_RECREATED, namePods, notRecreated, podsToMove, tainting } from './moves.js';
import type { Scenario, ScenarioContext, Simulated } from './types.js';

const UNREACHABLE = 'node.kubernetes.io/unreachable';
const EVICTING: Taint = { key: UNREACHABLE, effect: 'NoExecute' };

/** Admission gives a pod 300 seconds, unless the pod has a toleration of its own. */
function staysForEver({ spec }: PodFact): boolean {
  const matching = spec.tolerations?.filter((toleration) => tolerates(toleration, EVICTING)) ?? [];
  return matching.length > 0 && matching.every(({ tolerationSeconds }) => tolerationSeconds === undefined);
}

function hasExclusiveClaim(view: ClusterView, pod: PodFact): boolean {
  return claimNamesOf(pod).some((name) =>
    view.getCached('PersistentVolumeClaim', pod.namespace, name)?.spec.accessModes?.includes('ReadWriteOncePod'),
  );
}

/** The zones that lose all their nodes. A zone with one node is lost only if the scenario names it as a zone. */
function lostZones({ name, nodes }: Scenario, view: ClusterView): string[] {
  const byZone = view.index(nodeTable).byLabel.get(ZONE)?.byValue;
  return [...grouped(nodes, ({ labels }) => labels[ZONE] ?? '')]
    .filter(([zone, lost]) => byZone?.get(zone)?.size === lost.length && (lost.length > 1 || name.includes(ZONE)))
    .map(([zone]) => zone);
}

export function simulateOutage(scenario: Scenario, { view, options }: ScenarioContext): Simulated {
  const zones = lostZones(scenario, view);
  const declared = { ...options.declared, lostZones: zones.length > 0 ? zones : undefined };
  return view.trial(() => {
    for (const node of scenario.nodes.map(tainting({ ...EVICTING, effect: 'NoSchedule' }, EVICTING))) view.put(node);
    const leaving = podsToMove(view, scenario.nodes);
    const fates = grouped(leaving, (pod) => {
      if (!pod.controller) return 'lost';
      return staysForEver(pod) ? 'tolerates' : pod.controller.kind === 'StatefulSet' ? 'terminating' : 'replaced';
    });
    const replaced = fates.get('replaced') ?? [];
    // No kubelet confirms the end of these pods. So they still count for anti-affinity, and hold ReadWriteOncePod claims.
    const lingering = replaced.filter((pod) => pod.spec.affinity?.podAntiAffinity || hasExclusiveClaim(view, pod));
    for (const pod of lingering) view.put({ ...pod, name: `${pod.name} (terminating)`, deleting: true });
    const { findings, notChecked } = evaluateMoves(replaced, { view, options: { ...options, declared } });
    const notReplaced = (pods: readonly PodFact[] = [], why: string, fix: string): Finding[] =>
      heldBack(view, pods, (own) => ({
        field: 'spec.template',
        cause: NOT_RECREATED,
        message: `${namePods(own)} will not be replaced: ${why}`,
        symptom: 'no new pod appears until the node returns',
        fix,
      }));
    return {
      findings: [
        ...findings,
        ...notRecreated(view, fates.get('lost') ?? [], 'the pod is gone for good'),
        ...notReplaced(
          fates.get('terminating'),
          'a StatefulSet waits until the kubelet confirms the end of the old pod',
          'once the node is really off, delete it or taint it node.kubernetes.io/out-of-service; run replicas on other nodes too',
        ),
        ...notReplaced(
          fates.get('tolerates'),
          `it tolerates ${UNREACHABLE} without a time limit`,
          'give the toleration a tolerationSeconds',
        ),
      ],
      notChecked,
      leaving,
    };
  });
}
