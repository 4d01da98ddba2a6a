// Models which devices a node can use, and which of them are allocated: structured/internal/stable/pools_stable.go in
// kubernetes/dynamic-resource-allocation.

import type { ResourceClaimFact } from '../../cluster/facts/devices.js';
import { deviceId } from '../../cluster/facts/devices.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { isFinished } from '../../cluster/facts/pod.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { nodeOf } from '../../cluster/indexes/node-table.js';
import { RESOURCE_CLAIM, RESOURCE_SLICE } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';
import { selectsNode } from '../../kube/selectors.js';
import { grouped } from '../../util/grouped.js';
import type { FilterContext } from '../placement/filter.js';
import type { OfferedDevice } from './allocator.js';

/** The key is empty for slices that are not on a single node. */
const slicesByNode = groupedIndex([RESOURCE_SLICE], ({ nodeName = '' }) => [nodeName]);
const claimsByDevice = groupedIndex([RESOURCE_CLAIM], ({ allocation }) => allocation?.devices ?? []);

export const hasSharedPools = (view: ClusterView): boolean => view.index(slicesByNode).has('');

/** An incomplete pool gives nothing now. Its driver is about to publish the rest, so it counts in the end. */
export function devicesOn(node: NodeInfo, { view, mode }: FilterContext): OfferedDevice[] {
  const index = view.index(slicesByNode);
  const shared = [...(index.get('') ?? [])].filter(
    ({ nodeSelector }) => !nodeSelector || selectsNode(nodeSelector, node),
  );
  const slices = [...(index.get(node.name) ?? []), ...shared].sort((a, b) => (a.name < b.name ? -1 : 1));
  return [...grouped(slices, ({ driver, pool }) => `${driver}/${pool.name}`).values()].flatMap((all) => {
    const newest = Math.max(...all.map(({ pool }) => pool.generation ?? 0));
    const current = all.filter(({ pool }) => (pool.generation ?? 0) === newest);
    if (current.length < (current[0]?.pool.resourceSliceCount ?? 1) && mode.name !== 'unresolvable') return [];
    return current.flatMap(({ driver, pool, nodeName, devices }) =>
      devices.map((device) => ({ id: deviceId(driver, pool.name, device.name), driver, device, isShared: !nodeName })),
    );
  });
}

export function usersOf({ namespace, reservedFor }: ResourceClaimFact, { view }: FilterContext): PodFact[] {
  return reservedFor.flatMap((name) => view.getCached('Pod', namespace, name) ?? []).filter((pod) => !isFinished(pod));
}

/** A claim gives its devices back when its last pod is gone. Preemption frees no device. */
export function isHeld(claim: ResourceClaimFact, context: FilterContext): boolean {
  const { mode, table, view } = context;
  const users = usersOf(claim, context);
  if (mode.name !== 'unresolvable')
    return users.length > 0 || claim.reservedFor.length === 0 || view.gap('Pod', claim.namespace) !== undefined;
  return users.some((pod) => {
    const node = nodeOf(table, pod);
    return !!node && [...mode.podsOn(node)].includes(pod);
  });
}

export function claimsHolding({ id }: OfferedDevice, context: FilterContext): ResourceClaimFact[] {
  return [...(context.view.index(claimsByDevice).get(id) ?? [])].filter((claim) => isHeld(claim, context));
}
