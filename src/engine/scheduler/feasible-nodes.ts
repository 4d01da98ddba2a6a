// Models part of the scheduler's search for feasible nodes: pkg/scheduler/schedule_one.go in kubernetes/kubernetes.

import type { PodBatch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import { isBoundPod } from '../../checks/subject.js';
import type { NodeFact } from '../../cluster/facts/node.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { daemonTargets } from '../subject/demand.js';
import { unresolvableMode } from './filter-modes.js';
import { candidatesOf, podCapacityOn } from './fit.js';
import type { Framework } from './framework.js';

/**
 * The nodes on which at least one of the subject's pods could run. Only node selection, permanent taints and volumes
 * count.
 */
export function feasibleNodes(subject: Subject, framework: Framework): NodeFact[] | undefined {
  if (framework.gap()) return undefined;
  const found = new Set<NodeInfo>(subject.object.kind === 'DaemonSet' ? daemonTargets(framework.view, subject) : []);
  const groups = subject.newPods.length > 0 ? subject.newPods : [{ claims: [] }];
  for (const { claims } of subject.object.kind === 'DaemonSet' ? [] : groups) {
    const batch: PodBatch = { subject, pod: subject.pod, count: 1, claims, isBound: isBoundPod(subject) };
    const filters = framework
      .filters(batch, unresolvableMode(batch, framework))
      .filter(({ requirements, dependsOn }) => requirements || dependsOn === 'taints' || dependsOn === 'volumes');
    for (const node of candidatesOf(batch, filters, framework))
      if (podCapacityOn(node, filters, 1) > 0) found.add(node);
  }
  return [...found].flatMap(({ fact }) => fact ?? []);
}
