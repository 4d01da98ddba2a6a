// Models the scheduler's DynamicResources plugin: pkg/scheduler/framework/plugins/dynamicresources in kubernetes/kubernetes.

import type { DeviceClaim, ResourceClaimFact } from '../../cluster/facts/devices.js';
import { gapAbout } from '../../cluster/gap.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { DEVICE_CLASS, RESOURCE_CLAIM, RESOURCE_CLAIM_TEMPLATE, RESOURCE_SLICE } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';
import { isExtendedResource } from '../../kube/resources.js';
import { selectsNode } from '../../kube/selectors.js';
import type { PodSpec } from '../../kube/types.js';
import { listed } from '../../util/phrases.js';
import { doubtIf } from '../doubt.js';
import { isStarting, mayAddDevicePlugin } from '../placement/device-plugins.js';
import type { FilterContext, FilterFailure, NodeFilter, PodBatch, TopologyConstraint } from '../placement/filter.js';
import { NO_FILTERS, UNLIMITED } from '../placement/filter.js';
import { nameHolders, onePerController } from '../placement/holders.js';
import { together } from '../placement/topology-constraints.js';
import type { OfferedDevice } from './allocator.js';
import { Allocator, Undecided } from './allocator.js';
import { claimsHolding, devicesOn, hasSharedPools, isHeld, usersOf } from './pools.js';
import { sharingDevices } from './shared-devices.js';

const CLASS_RESOURCE = 'deviceclass.resource.kubernetes.io/';

/** Whether a DeviceClass supplies the extended resource on the nodes that do not list it. */
export function isSuppliedByClass(resource: string, view: ClusterView): boolean {
  if (resource.startsWith(CLASS_RESOURCE))
    return view.get(DEVICE_CLASS, '', resource.slice(CLASS_RESOURCE.length)).state !== 'absent';
  return (
    isExtendedResource(resource) &&
    view.list(DEVICE_CLASS).some(({ extendedResourceName }) => extendedResourceName === resource)
  );
}

export interface PodDeviceClaims {
  /** From templates, so that each pod has its own. */
  own: DeviceClaim[];
  shared: ResourceClaimFact[];
}

/** `missing-object` reports the claims and templates that are absent. */
export function deviceClaimsOf(
  { resourceClaims = [] }: PodSpec,
  namespace: string,
  view: ClusterView,
): PodDeviceClaims {
  return {
    own: resourceClaims.flatMap(({ resourceClaimTemplateName: name }) => {
      const claim = name && view.getCached(RESOURCE_CLAIM_TEMPLATE, namespace, name)?.claim;
      // Each use of a template is a claim of its own.
      return claim ? { ...claim } : [];
    }),
    shared: resourceClaims.flatMap(
      ({ resourceClaimName: name }) => (name && view.getCached(RESOURCE_CLAIM, namespace, name)) || [],
    ),
  };
}

export function classNamesOf({ own, shared }: PodDeviceClaims): string[] {
  const unallocated = shared.flatMap(({ allocation, claim }) => (allocation ? [] : claim));
  return [
    ...new Set(
      [...own, ...unallocated].flatMap(({ requests }) => requests.flat().map(({ deviceClassName }) => deviceClassName)),
    ),
  ];
}

export function deviceFilters(batch: PodBatch, context: FilterContext): readonly NodeFilter[] {
  const { view, mode } = context;
  const { spec } = batch.pod;
  if (!spec.resourceClaims?.length || spec.nodeName) return NO_FILTERS;
  const claims = deviceClaimsOf(spec, batch.subject.object.namespace, view);
  const classes = classNamesOf(claims);
  // `missing-class` reports a class that is absent.
  if (classes.some((name) => view.get(DEVICE_CLASS, '', name).state !== 'present')) return NO_FILTERS;
  const gap = view.gap(RESOURCE_SLICE);
  if (gap) context.notChecked(gapAbout('the devices of the nodes are unknown', gap));
  if (gap || claims.own.length + claims.shared.length === 0) return NO_FILTERS;
  const allocator = new Allocator(view);
  const isInUse = (claim: ResourceClaimFact): boolean =>
    !!claim.allocation && (usersOf(claim, context).length > 0 || isHeld(claim, context));
  const placed = claims.shared.filter(isInUse);
  const toAllocate = claims.shared.filter((claim) => !isInUse(claim)).map(({ claim }) => claim);

  function take(wanted: readonly DeviceClaim[], node: NodeInfo, taken: Set<string>): boolean {
    const ids = allocator.allocate(wanted, devicesOn(node, context), taken);
    for (const id of ids ?? []) taken.add(id);
    return ids !== undefined;
  }
  function takenOn(node: NodeInfo): Set<string> {
    const taken = new Set(
      devicesOn(node, context)
        .filter((offer) => claimsHolding(offer, context).length > 0)
        .map(({ id }) => id),
    );
    // The pods that a simulation has placed have no claims yet.
    for (const pod of mode.podsOn(node)) {
      if (pod.uid === undefined && pod.spec.resourceClaims)
        take(deviceClaimsOf(pod.spec, pod.namespace, view).own, node, taken);
    }
    return taken;
  }
  function capacityWith(node: NodeInfo, countsHolders: boolean): number {
    if (placed.some(({ allocation }) => allocation?.nodeSelector && !selectsNode(allocation.nodeSelector, node)))
      return 0;
    const taken = countsHolders ? takenOn(node) : new Set<string>();
    let count = Number(take([...toAllocate, ...claims.own], node, taken));
    while (count > 0 && count < batch.count && take(claims.own, node, taken)) count++;
    return count;
  }
  function unlessUndecided<T>(work: () => T, fallback: T): T {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      context.notChecked(error.gap);
      return fallback;
    }
  }
  const capacity = (node: NodeInfo, countsHolders = true): number =>
    unlessUndecided(() => capacityWith(node, countsHolders), UNLIMITED);
  function constraint(): TopologyConstraint | undefined {
    if (batch.count === 1) return undefined;
    if (hasSharedPools(view)) {
      const offeredOn = (node: NodeInfo): OfferedDevice[] => devicesOn(node, context);
      return sharingDevices({
        allocator,
        count: batch.count,
        own: claims.own,
        shared: toAllocate,
        offeredOn,
        takenOn,
        unlessUndecided,
      });
    }
    // A claim that several pods share gets the devices of the first pod's node.
    return toAllocate.length > 0 ? together((node) => node.name) : undefined;
  }
  const filter: NodeFilter = {
    shortReason: 'without the devices that it claims',
    podCapacity: (node) => capacity(node),
    admitsCopyOf: (node) => capacity(node, false) > 0,
    podCapacityOfCopy: (node) => capacity(node, false),
    topologyConstraint: constraint(),
    explain: (nodes, where) => ({
      ...explainDevices(
        nodes,
        where,
        listed(classes),
        nodes.some((node) => capacity(node, false) > 0),
        batch,
        context,
      ),
      doubts: [
        ...doubtIf(
          mayAddDevicePlugin(batch.subject, context),
          'may-be-created',
          'this change may install a driver that publishes devices',
        ),
        ...doubtIf(
          nodes.some((node) => isStarting(node, context.declared)),
          'may-clear',
          'a node that is still starting may publish devices',
        ),
        ...doubtIf(placed.length > 0, 'may-clear', 'a claim that it shares is allocated again once its pods are gone'),
        ...doubtIf(
          claims.own.flatMap(({ requests }) => requests.flat()).length > 1 && nodes.some((node) => capacity(node) > 0),
          'scheduler-choice',
          'it depends on which devices the first pods get',
        ),
      ],
    }),
  };
  return [filter];
}

function explainDevices(
  nodes: readonly NodeInfo[],
  where: string,
  classes: string,
  exist: boolean,
  batch: PodBatch,
  context: FilterContext,
): FilterFailure {
  const holding = nodes.flatMap((node) => devicesOn(node, context).flatMap((offer) => claimsHolding(offer, context)));
  const holders = exist ? onePerController(holding.flatMap((claim) => usersOf(claim, context))) : [];
  const wanted = `the devices that its claims ask for${classes && ` (class ${classes})`}`;
  return {
    field: `${batch.subject.specPath}.resourceClaims`,
    cause: `devices ${classes}`,
    message: exist
      ? `${wanted} are taken on ${where}, by ${nameHolders(holders, batch, context) || 'its own pods'}`
      : `${wanted} are lacking on ${where}: too few devices there match`,
    schedulerMessage: 'cannot allocate all claims',
    fix: exist
      ? 'run fewer pods, or add nodes with such devices'
      : 'ask for fewer devices, correct the selectors, or add a node with such devices',
    holders,
    curable: !exist && context.view.list(RESOURCE_SLICE).length === 0,
    remedy: exist ? 'wait' : 'add-hardware',
    newNodes: 'may-help',
  };
}
