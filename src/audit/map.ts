import { describeRef } from '../cluster/facts/meta.js';
import { addTo } from '../cluster/indexes/definition.js';
import type { ClusterView } from '../cluster/view.js';
import type { OwnerAudit } from './types.js';

/** For each node, the workloads that have a stuck pod on it. */
export function stuckByNode(audits: readonly OwnerAudit[], view: ClusterView): Map<string, Set<string>> {
  const stuck = new Map<string, Set<string>>();
  for (const { owner, findings } of audits) {
    for (const name of findings.flatMap(({ action, stuckPods = [] }) => (action === 'off' ? [] : stuckPods))) {
      const nodeName = view.getCached('Pod', owner.namespace, name)?.nodeName;
      if (nodeName) addTo(stuck, nodeName, describeRef(owner));
    }
  }
  return stuck;
}
