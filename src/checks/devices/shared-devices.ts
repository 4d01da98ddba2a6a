// A pool that belongs to no single node ties replicas together: a device that one pod takes is gone on every node.

import type { DeviceClaim } from '../../cluster/facts/devices.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { distinct } from '../../util/distinct.js';
import type { NodeCapacity, TopologyConstraint } from '../placement/filter.js';
import type { Allocator, OfferedDevice } from './allocator.js';

const MOST_FIRST_NODES = 6;

export interface SharedDevices {
  allocator: Allocator;
  count: number;
  /** Each pod has these claims for itself. */
  own: readonly DeviceClaim[];
  /** The first pod allocates these for all. */
  shared: readonly DeviceClaim[];
  offeredOn(node: NodeInfo): OfferedDevice[];
  takenOn(node: NodeInfo): Set<string>;
  /** Gives what `work` gives, or `fallback` if the allocator cannot decide. */
  unlessUndecided<T>(work: () => T, fallback: T): T;
}

/** Follows one order of placement. The scheduler may try either the shared pools or the node's own first. */
function tracker(devices: SharedDevices, isSharedFirst: boolean): ReturnType<TopologyConstraint['track']> {
  const { allocator, own, shared } = devices;
  const taken = new Set<string>();
  let first: { node: NodeInfo; isPinned: boolean } | undefined;
  const rank = ({ isShared }: OfferedDevice): number => Number(isShared !== isSharedFirst);
  const offered = (node: NodeInfo): OfferedDevice[] => devices.offeredOn(node).toSorted((a, b) => rank(a) - rank(b));
  const allocate = (node: NodeInfo, claims: readonly DeviceClaim[]): string[] | undefined =>
    devices.unlessUndecided(
      () => allocator.allocate(claims, offered(node), new Set([...taken, ...devices.takenOn(node)])),
      [],
    );
  const wanted = (): readonly DeviceClaim[] => (first ? own : [...shared, ...own]);
  return {
    allows: (node) => (!first?.isPinned || first.node === node) && allocate(node, wanted()) !== undefined,
    add(node) {
      const ofShared = first ? [] : (allocate(node, shared) ?? []);
      for (const id of allocate(node, wanted()) ?? []) taken.add(id);
      first ??= { node, isPinned: offered(node).some(({ id, isShared }) => !isShared && ofShared.includes(id)) };
    },
  };
}

function placedInOrder(
  devices: SharedDevices,
  nodes: readonly NodeCapacity[],
  isSharedFirst: boolean,
  spreads: boolean,
): number {
  const { allows, add } = tracker(devices, isSharedFirst);
  const queue = nodes.map((entry) => ({ ...entry }));
  let placed = 0;
  for (let next = queue.shift(); next && placed < devices.count; next = queue.shift()) {
    if (next.podCapacity-- <= 0 || !allows(next.node)) continue;
    add(next.node);
    placed++;
    if (spreads) queue.push(next);
    else queue.unshift(next);
  }
  return placed;
}

export function sharingDevices(devices: SharedDevices): TopologyConstraint {
  const { allocator, own, shared, count } = devices;
  /** No order places more pods than one node could take if it had the devices of all. */
  const most = (nodes: readonly NodeCapacity[]): number => {
    const all = distinct(
      nodes.flatMap(({ node }) => devices.offeredOn(node)),
      ({ id }) => id,
    );
    const taken = new Set(nodes.flatMap(({ node }) => [...devices.takenOn(node)]));
    // `allocationMode: All` means all of one node's devices, which says nothing here.
    const takesAll = [...own, ...shared].some(({ requests }) =>
      requests.flat().some((choice) => choice.count === undefined),
    );
    for (let placed = 0; placed < count && !takesAll; placed++) {
      const ids = allocator.allocate(placed === 0 ? [...shared, ...own] : own, all, taken);
      if (!ids) return placed;
      for (const id of ids) taken.add(id);
    }
    return count;
  };
  return {
    most: (nodes) => devices.unlessUndecided(() => most(nodes), count),
    fewest(nodes) {
      const orders = nodes
        .slice(0, MOST_FIRST_NODES)
        .map((_, start) => [...nodes.slice(start), ...nodes.slice(0, start)]);
      const results = orders.flatMap((order) =>
        [true, false].flatMap((isSharedFirst) =>
          [true, false].map((spreads) => placedInOrder(devices, order, isSharedFirst, spreads)),
        ),
      );
      return Math.min(count, ...results);
    },
    track: () => tracker(devices, true),
  };
}
