import { labelRequirements } from '../../kube/selectors.js';
import type { NodeSelector, PodSpec, Requirement } from '../../kube/types.js';
import { countedIndex } from './definition.js';
import type { NodeInfo, NodeTable } from './node-table.js';

/** How many nodes have a taint with each key. */
export const taintKeys = countedIndex(['Node'], ({ taints }) => taints.map(({ key }) => key));

/** The nodes whose label has one of the values. */
export function nodesLabelled(table: NodeTable, key: string, values: readonly string[]): ReadonlySet<NodeInfo> {
  const byValue = table.byLabel.get(key)?.byValue;
  const only = values.length === 1 ? byValue?.get(values[0] ?? '') : undefined;
  if (only) return only;
  const nodes = new Set<NodeInfo>();
  for (const value of values) for (const node of byValue?.get(value) ?? []) nodes.add(node);
  return nodes;
}

export function nodesNamed(table: NodeTable, names: readonly string[]): Set<NodeInfo> {
  return new Set(names.flatMap((name) => table.byName.get(name) ?? []).filter((node) => node.fact));
}

function nodesMeeting(table: NodeTable, requirements: readonly Requirement[]): ReadonlySet<NodeInfo> | undefined {
  let fewest: ReadonlySet<NodeInfo> | undefined;
  for (const { key, operator, values = [] } of requirements) {
    if (operator !== 'In') continue;
    const nodes = key === 'metadata.name' ? nodesNamed(table, values) : nodesLabelled(table, key, values);
    if (!fewest || nodes.size < fewest.size) fewest = nodes;
  }
  return fewest;
}

/**
 * Uses the label index to find a superset of the nodes that the selector matches. Undefined if the index cannot narrow
 * the search.
 */
export function narrowedNodes(
  table: NodeTable,
  selector: NodeSelector | undefined,
  labels?: PodSpec['nodeSelector'],
): ReadonlySet<NodeInfo> | undefined {
  const [term, ...others] = selector?.nodeSelectorTerms ?? [];
  const fromTerm = term && others.length === 0 ? [...(term.matchExpressions ?? []), ...(term.matchFields ?? [])] : [];
  return nodesMeeting(table, [...labelRequirements(labels), ...fromTerm]);
}
