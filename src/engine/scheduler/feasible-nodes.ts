import type { Batch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import type { NodeFact } from '../../cluster/facts/node.js';
import type { NodeState } from '../../cluster/indexes/node-table.js';
import { daemonTargets } from '../subject/demand.js';
import { lastingLens } from './filter-modes.js';
import { candidatesOf, roomOn } from './fit.js';
import type { Stage } from './framework.js';

/** The nodes that selectors, lasting taints and volumes leave to at least one of the subject's pods. */
export function eligibleNodes(subject: Subject, stage: Stage): NodeFact[] | undefined {
  if (stage.gap()) return undefined;
  const found = new Set<NodeState>(subject.object.kind === 'DaemonSet' ? daemonTargets(stage.view, subject) : []);
  const groups = subject.newPods.length > 0 ? subject.newPods : [{ claims: [] }];
  for (const { claims } of subject.object.kind === 'DaemonSet' ? [] : groups) {
    const batch: Batch = { subject, pod: subject.pod, count: 1, claims };
    const filters = stage
      .filters(batch, lastingLens(batch, stage))
      .filter(
        ({ check, requirements, isLocalVolume }) =>
          requirements || isLocalVolume || check === 'untolerated-taint' || check === 'unbound-claim',
      );
    for (const node of candidatesOf(batch, filters, stage)) if (roomOn(node, filters, 1) > 0) found.add(node);
  }
  return [...found].flatMap(({ fact }) => fact ?? []);
}
