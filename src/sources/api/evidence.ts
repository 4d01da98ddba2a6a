import { isDeepStrictEqual } from 'node:util';
import type { Evidence } from '../../checks/observation.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { type ObjectRef, refKey } from '../../cluster/facts/meta.js';
import { nodesLabelled } from '../../cluster/indexes/node-queries.js';
import { nodeTable } from '../../cluster/indexes/node-table.js';
import { shortKind } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';
import { parseLabelSelector } from '../../kube/label-selector.js';
import { requirementsOf, selects } from '../../kube/selectors.js';
import type { LabelSelector } from '../../kube/types.js';
import { ApiError } from './api-error.js';
import type { ApiClient } from './client.js';
import { discover } from './discovery.js';
import { factOfItem, fieldSelectorOf } from './followed-kinds.js';

// A longer list, such as a large cluster's Nodes, cannot be read for every denial. It is only counted.
const LONGEST_LIST = 200;
const NOTHING: LiveRead = { present: [], absent: [], differsFromCache: false };

/** What the API server says now, as corrections to the view. */
export interface LiveRead {
  present: readonly Fact[];
  absent: readonly ObjectRef[];
  /** The API server's answer differs from what the view held. */
  differsFromCache: boolean;
}

/** The objects that the view holds for this evidence. */
export function heldFor(view: ClusterView, { kind, namespace, name, labelSelector }: Evidence): Fact[] {
  if (name !== undefined) {
    const fact = view.getCached(kind, namespace, name);
    return fact ? [fact] : [];
  }
  if (!labelSelector) return view.list(kind, namespace || undefined);
  try {
    const selector = parseLabelSelector(labelSelector);
    const all = (kind === 'Node' && candidateNodes(view, selector)) || view.list(kind, namespace || undefined);
    return all.filter(({ labels }) => selects(selector, labels));
  } catch {
    // A node affinity may hold a value that no label can have. The API server then refuses the list.
    return [];
  }
}

/** The nodes that meet one of the selector's requirements, where the index can tell. */
function candidateNodes(view: ClusterView, selector: LabelSelector): Fact[] | undefined {
  const { key, values = [] } = requirementsOf(selector).find(({ operator }) => operator === 'In') ?? {};
  return key ? [...nodesLabelled(view.index(nodeTable), key, values)].flatMap(({ fact }) => fact ?? []) : undefined;
}

/** Reads evidence directly from the API server, not from the watch cache. Throws if it cannot be read. */
export async function readEvidence(
  client: ApiClient,
  { kind, namespace, name, labelSelector }: Evidence,
  held: readonly Fact[],
  signal: AbortSignal,
): Promise<LiveRead> {
  const resource = await discover(client, kind, { signal });
  if (!resource) return NOTHING;
  if (name !== undefined) {
    const object = await client.get(resource, namespace, name, { signal });
    return compared(object ? [factOfItem(kind, resource, object)] : [], held);
  }
  const options = { namespace, labelSelector, fieldSelector: fieldSelectorOf(kind), signal };
  if (held.length > LONGEST_LIST) {
    // The API server gives no count for a list with a selector.
    const { remainingItemCount } = await client.listPage(resource, { ...options, limit: 1 }, () => {});
    if (remainingItemCount === undefined || remainingItemCount + 1 === held.length) return NOTHING;
    throw new ApiError(`the view of the kind ${shortKind(kind)} is behind`);
  }
  const present: Fact[] = [];
  await client.listEach(resource, options, (item) => present.push(factOfItem(kind, resource, item)));
  return compared(present, held);
}

function compared(present: readonly Fact[], held: readonly Fact[]): LiveRead {
  const listed = new Map(present.map((fact) => [refKey(fact), fact]));
  const differsFromCache =
    present.length !== held.length || held.some((fact) => !isDeepStrictEqual(fact, listed.get(refKey(fact))));
  return { present, absent: held.filter((fact) => !listed.has(refKey(fact))), differsFromCache };
}

/** Call it inside `view.trial`. */
export function applyLiveRead(view: ClusterView, { present, absent }: LiveRead): void {
  for (const ref of absent) view.remove(ref);
  for (const fact of present) view.put(fact);
}
