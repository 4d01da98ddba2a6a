import type { Subject } from '../../checks/subject.js';
import { grouped } from '../../util/grouped.js';
import { batchesOf } from './batches.js';
import { CURRENT } from './filter-modes.js';
import type { Framework } from './framework.js';

export interface RuledOutNodes {
  /** Each completes "3 nodes ...". Empty for the nodes that can take the pod. */
  reasons: string[];
  nodes: string[];
}

/** Groups all nodes by what keeps the subject's next pod off them. The groups with the fewest reasons come first. */
export function ruledOutNodes(subject: Subject, framework: Framework): RuledOutNodes[] {
  const [first] = framework.gap() ? [] : batchesOf(subject, framework);
  if (!first) return [];
  const filters = framework.filters({ ...first, count: 1 }, CURRENT);
  const failures = framework.sortedNodes().map((node) => ({
    name: node.name,
    reasons: [
      ...new Set(
        filters
          .filter((filter) => filter.podCapacity(node) === 0)
          .map((filter) => filter.reasonOn?.(node) ?? filter.shortReason),
      ),
    ],
  }));
  return [...grouped(failures, ({ reasons }) => reasons.join()).values()]
    .map((alike) => ({ reasons: alike[0]?.reasons ?? [], nodes: alike.map(({ name }) => name) }))
    .sort((a, b) => a.reasons.length - b.reasons.length || b.nodes.length - a.nodes.length);
}
