import type { NodeState } from '../../cluster/indexes/node-table.js';
import type { Coupling, Slot } from './filter.js';

/** The room in each domain. Nodes that are in none come under `undefined`. */
export function roomByDomain<Domain>(
  slots: readonly Slot[],
  domainOf: (node: NodeState) => Domain,
): Map<Domain, number> {
  const rooms = new Map<Domain, number>();
  for (const { node, room } of slots) {
    const domain = domainOf(node);
    rooms.set(domain, (rooms.get(domain) ?? 0) + room);
  }
  return rooms;
}

/** At most one pod in each domain. Nodes in none are free of the rule. */
export function apart(domainOf: (node: NodeState) => string | undefined): Coupling {
  return {
    most(slots) {
      const rooms = roomByDomain(slots, domainOf);
      return rooms.size + (rooms.get(undefined) ?? 1) - 1;
    },
    track() {
      const taken = new Set<string | undefined>();
      return {
        allows: (node) => domainOf(node) === undefined || !taken.has(domainOf(node)),
        add: (node) => void taken.add(domainOf(node)),
      };
    },
  };
}

/** All pods in the domain where the first one lands. */
export function together(domainOf: (node: NodeState) => string): Coupling {
  const rooms = (slots: readonly Slot[]): number[] => [...roomByDomain(slots, domainOf).values()];
  return {
    most: (slots) => rooms(slots).reduce((a, b) => Math.max(a, b), 0),
    fewest: (slots) => (slots.length ? rooms(slots).reduce((a, b) => Math.min(a, b)) : 0),
    track() {
      let chosen: string | undefined;
      return {
        allows: (node) => chosen === undefined || chosen === domainOf(node),
        add(node) {
          chosen = domainOf(node);
        },
      };
    },
  };
}

export function atMost(limit: number): Coupling {
  return {
    most: () => limit,
    track() {
      let placed = 0;
      return { allows: () => placed < limit, add: () => void placed++ };
    },
  };
}
