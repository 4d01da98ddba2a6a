import type { PodFact } from '../../cluster/facts/pod.js';
import type { NodeInfo, NodeTable } from '../../cluster/indexes/node-table.js';
import { nodeOf } from '../../cluster/indexes/node-table.js';
import type { PodSpec } from '../../kube/types.js';
import type { Doubt } from '../doubt.js';
import { doubtIf } from '../doubt.js';
import { presentPods, type Subject } from '../subject.js';

/**
 * If a pod runs on a node that its template forbids and its own spec allows, something must be changing these pods at
 * admission. If its own spec forbids the node too, the node has changed since.
 */
export function doubtsFromPresentNodes(
  subject: Subject,
  table: NodeTable,
  forbids: (template: PodSpec, node: NodeInfo) => boolean,
): readonly Doubt[] {
  const { object, previous = object } = subject;
  const spec = previous.kind === 'Pod' ? undefined : previous.template?.spec;
  const isChanged = (pod: PodFact): boolean => {
    const node = nodeOf(table, pod);
    return !!spec && !!node && forbids(spec, node) && !forbids(pod.spec, node);
  };
  const text = 'its current pods run on such nodes, so a webhook may be changing them';
  return doubtIf(presentPods(subject).some(isChanged), 'admission', text);
}
