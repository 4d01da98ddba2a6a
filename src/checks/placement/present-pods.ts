import type { NodeInfo, NodeTable } from '../../cluster/indexes/node-table.js';
import { nodeOf } from '../../cluster/indexes/node-table.js';
import type { PodSpec } from '../../kube/types.js';
import type { Doubt } from '../doubt.js';
import { doubtIf } from '../doubt.js';
import { presentPods, type Subject } from '../subject.js';

/** If a pod runs on a node that its own template forbids, something must be changing these pods at admission. */
export function doubtsFromPresentNodes(
  subject: Subject,
  table: NodeTable,
  forbids: (template: PodSpec, node: NodeInfo) => boolean,
): readonly Doubt[] {
  const { object, previous = object } = subject;
  const spec = previous.kind === 'Pod' ? undefined : previous.template?.spec;
  const nodes = presentPods(subject).flatMap((pod) => nodeOf(table, pod) ?? []);
  const text = 'its current pods run on such nodes, so a webhook may be changing them';
  return doubtIf(spec && nodes.some((node) => forbids(spec, node)), 'admission', text);
}
