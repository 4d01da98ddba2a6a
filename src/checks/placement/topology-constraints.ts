// Rules that limit a batch across nodes: one pod per domain, all pods in one domain, or a fixed total.

import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import type { NodeCapacity, TopologyConstraint } from './filter.js';

/** The pod capacity of each domain. Nodes without a domain are counted under `undefined`. */
export function podCapacityByDomain<Domain>(
  nodeCapacities: readonly NodeCapacity[],
  domainOf: (node: NodeInfo) => Domain,
): Map<Domain, number> {
  const capacities = new Map<Domain, number>();
  for (const { node, podCapacity } of nodeCapacities) {
    const domain = domainOf(node);
    capacities.set(domain, (capacities.get(domain) ?? 0) + podCapacity);
  }
  return capacities;
}

/** At most one pod in each domain. The rule does not apply to nodes without a domain. */
export function apart(domainOf: (node: NodeInfo) => string | undefined): TopologyConstraint {
  return {
    most(nodeCapacities) {
      const capacities = podCapacityByDomain(nodeCapacities, domainOf);
      return capacities.size + (capacities.get(undefined) ?? 1) - 1;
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

/** All pods must be in the domain where the first one is scheduled. */
export function together(domainOf: (node: NodeInfo) => string): TopologyConstraint {
  const capacities = (nodeCapacities: readonly NodeCapacity[]): number[] => [
    ...podCapacityByDomain(nodeCapacities, domainOf).values(),
  ];
  return {
    most: (nodeCapacities) => capacities(nodeCapacities).reduce((a, b) => Math.max(a, b), 0),
    fewest: (nodeCapacities) =>
      nodeCapacities.length ? capacities(nodeCapacities).reduce((a, b) => Math.min(a, b)) : 0,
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

export function atMost(limit: number): TopologyConstraint {
  return {
    most: () => limit,
    track() {
      let placed = 0;
      return { allows: () => placed < limit, add: () => void placed++ };
    },
  };
}
