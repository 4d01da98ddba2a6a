// Models `kubectl drain`, which cordons every node first and then evicts their pods:
// staging/src/k8s.io/kubectl/pkg/cmd/drain/drain.go in kubernetes/kubernetes.

import { CORDON } from '../kube/taints.js';
import { evict, withSpentBudgets } from './budgets.js';
import { evaluateMoves, notRecreated, podsToMove, tainting } from './moves.js';
import type { Scenario, ScenarioContext, Simulated } from './types.js';

export const NEEDS_FORCE = 'kubectl drain refuses to start without --force, and with it the pod is gone for good';

export function simulateDrain({ nodes }: Scenario, context: ScenarioContext): Simulated {
  const { view } = context;
  return view.trial(() => {
    for (const node of nodes.map(tainting(CORDON))) view.put(node);
    const leaving = podsToMove(view, nodes);
    const { evicted, findings: refused } = evict(view, leaving);
    const { findings: stalls, notChecked } = evaluateMoves(evicted, context);
    const findings = [
      ...refused,
      ...notRecreated(view, evicted, NEEDS_FORCE),
      ...withSpentBudgets(view, evicted, stalls),
    ];
    return { findings, notChecked, leaving };
  });
}
