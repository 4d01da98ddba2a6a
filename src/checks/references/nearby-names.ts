// Finds candidates for a mistyped name. A typo leaves either the start or the end of a name intact. So names are sorted
// twice, from the start and from the end, and the intended name is close to the typo in one of the two lists. This
// keeps a lookup cheap in a namespace with 20,000 Secrets.

import type { CustomFact } from '../../cluster/facts/custom.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { type IndexDefinition, nestedIndex } from '../../cluster/indexes/definition.js';
import type { ClusterView } from '../../cluster/view.js';
import { BUILT_IN_PRODUCERS, PRODUCT_KINDS } from '../../knowledge/producers.js';
import type { ReferencedObject } from './source.js';

type Order = (a: string, b: string) => number;
type SortedNames = Map<string, string[][]>;

const NAMED_BY_PODS = [...PRODUCT_KINDS, 'PersistentVolumeClaim'] as const;
const NEIGHBOURS_EACH_WAY = 16;

const fromStart: Order = (a, b) => (a < b ? -1 : Number(a > b));

const fromEnd: Order = (a, b) => {
  for (let back = 1; back <= a.length && back <= b.length; back++) {
    const difference = a.charCodeAt(a.length - back) - b.charCodeAt(b.length - back);
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
};

const ORDERS = [fromStart, fromEnd];

function binarySearch(sorted: readonly string[], name: string, order: Order): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (order(sorted[middle] as string, name) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

function sortedNames<F extends Fact>(
  kinds: IndexDefinition<SortedNames, F>['kinds'],
  groupOf: (fact: F) => string,
  namesOf: (fact: F) => readonly string[],
): IndexDefinition<SortedNames, F> {
  const edit = (state: SortedNames, fact: F, change: (list: string[], at: number, name: string) => void): void => {
    const lists = state.get(groupOf(fact)) ?? ORDERS.map((): string[] => []);
    for (const name of namesOf(fact)) {
      for (const [which, list] of lists.entries()) change(list, binarySearch(list, name, ORDERS[which] as Order), name);
    }
    if (lists[0]?.length) state.set(groupOf(fact), lists);
    else state.delete(groupOf(fact));
  };
  return {
    kinds,
    create: () => new Map(),
    add: (state, fact) => edit(state, fact, (list, at, name) => list.splice(at, 0, name)),
    remove: (state, fact) => edit(state, fact, (list, at) => list.splice(at, 1)),
  };
}

const existing = sortedNames<Fact>(
  NAMED_BY_PODS,
  ({ kind, namespace }) => `${kind}/${namespace}`,
  ({ name }) => [name],
);

const producedSecrets = sortedNames<CustomFact>(
  'custom',
  ({ namespace }) => `Secret/${namespace}`,
  (fact) => {
    const producer = BUILT_IN_PRODUCERS.find(({ kind, makes }) => kind === fact.kind && makes === 'Secret');
    return producer ? (fact.secretNames ?? (producer.name ? [fact.name] : [])) : [];
  },
);

/**
 * The names that the reference may have meant. They are of the same kind and namespace, and exist or will be created.
 */
export function nearbyNames(view: ClusterView, { kind, namespace, name }: ReferencedObject): Set<string> {
  const names = new Set<string>();
  for (const index of [view.index(existing), view.index(producedSecrets)]) {
    for (const [which, list] of index.get(`${kind}/${namespace}`)?.entries() ?? []) {
      const at = binarySearch(list, name, ORDERS[which] as Order);
      for (const near of list.slice(Math.max(0, at - NEIGHBOURS_EACH_WAY), at + NEIGHBOURS_EACH_WAY)) names.add(near);
    }
  }
  return names;
}

const byName = nestedIndex(NAMED_BY_PODS, ({ kind, name }) => [[kind, '', name]]);

/** The namespaces that have an object of this kind and name. */
export function namespacesWith(view: ClusterView, { kind, name }: ReferencedObject): string[] {
  return [...view.index(byName).get(kind, '', name)].map(({ namespace }) => namespace).sort();
}
