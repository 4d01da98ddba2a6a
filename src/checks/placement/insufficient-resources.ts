// Models the scheduler's NodeResourcesFit plugin: pkg/scheduler/framework/plugins/noderesources/fit.go in
// kubernetes/kubernetes.

import type { PodFact } from '../../cluster/facts/pod.js';
import { gapOf } from '../../cluster/gap.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { containersOf } from '../../kube/containers.js';
import { formatQuantity, roundedUp, thousandths } from '../../kube/quantity.js';
import { type Amounts, isExtendedResource, schedulerRequests } from '../../kube/resources.js';
import { grouped } from '../../util/grouped.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import { deviceFilters, isSuppliedByClass } from '../devices/device-filter.js';
import { exampleNode, examplePod } from '../examples.js';
import { capacityFields } from '../field-patterns.js';
import { fieldPath } from '../observation.js';
import type { Subject } from '../subject.js';
import { isServedByExtender, supplyDoubts } from './extended-resources.js';
import {
  type FilterContext,
  type FilterFailure,
  type FilterMode,
  type NodeFilter,
  type PodBatch,
  UNLIMITED,
} from './filter.js';
import { isDaemon } from './holders.js';

export const insufficientResources = defineCheck({
  id: 'insufficient-resources',
  family: 'placement',
  reads: ['Node', 'Pod'],
  blocksAt: ['scheduling', 'rejected'],
  growsWithReplicas: true,
  readsFields: capacityFields(/\.resources|overhead/),
  restsOn: ['resources'],
  doc: {
    summary: 'The pods request more than the nodes have',
    symptom:
      'The pod is Pending: "Insufficient cpu", "Insufficient memory", "Too many pods" or "cannot allocate all claims".',
    cause:
      'If the request is larger than every node, the finding is certain. If the nodes are only too busy now, it is possible. A container with a limit and no request gets a request equal to the limit. Devices that are claimed through resourceClaims count too.',
    fix: 'Request less, run fewer replicas, or add larger nodes.',
    cluster: exampleNode('n1'),
    failing: examplePod('web', { container: 'resources: {limits: {memory: 64Gi}}' }),
    passing: examplePod('web', { container: 'resources: {limits: {memory: 4Gi}}' }),
  },
  filters: (batch, context) => [resourceFilter(batch, context), ...deviceFilters(batch, context)],
});

function leftAfter(node: NodeInfo, resource: string, pods: Iterable<PodFact>): bigint {
  let left = node.allocatable.get(resource) ?? 0n;
  for (const pod of pods) left -= schedulerRequests(pod.spec).get(resource) ?? 0n;
  return left;
}

/** One node for each set of nodes that have the same amounts left, and the size of that set. */
function alikeNodes(nodes: readonly NodeInfo[], mode: FilterMode): { node: NodeInfo; count: number }[] {
  const sets = grouped(nodes, (node) => {
    const [pod] = mode.podsOn(node);
    return pod ? node : node.allocatable;
  });
  return [...sets.values()].map((set) => ({ node: set[0] as NodeInfo, count: set.length }));
}

function isLeftToExtender(resource: string, context: FilterContext): boolean {
  if (!isExtendedResource(resource) || !isServedByExtender(resource, context)) return false;
  context.notChecked(gapOf('not-modelled', `a scheduler extender decides whether a node has enough ${resource}`));
  return true;
}

function resourceFilter(batch: PodBatch, context: FilterContext): NodeFilter {
  const { mode } = context;
  const requests = [...schedulerRequests(batch.pod.spec)]
    .filter(([resource]) => !isLeftToExtender(resource, context))
    .map(([resource, amount]) => ({ resource, amount }));
  const available = (node: NodeInfo, resource: string): bigint =>
    mode.name === 'current' ? (node.free.get(resource) ?? 0n) : leftAfter(node, resource, mode.podsOn(node));
  const fromClasses = requests
    .map(({ resource }) => resource)
    .filter((resource) => resource.includes('/') && isSuppliedByClass(resource, context.view));
  for (const resource of fromClasses)
    context.notChecked(
      gapOf('not-modelled', `a DeviceClass supplies ${resource}, and podflight does not count those devices`),
    );
  // The kubelet ignores an extended resource that it does not know. A node without a status cannot be checked.
  const isChecked = (node: NodeInfo, resource: string): boolean =>
    node.allocatable.size > 0 &&
    (!fromClasses.includes(resource) || !!node.allocatable.get(resource)) &&
    (!batch.pod.spec.nodeName || node.allocatable.has(resource) || !isExtendedResource(resource));
  const podCapacityFor = (node: NodeInfo, resource: string, amount: bigint): number => {
    const left = available(node, resource);
    if (left < amount) return isChecked(node, resource) ? 0 : UNLIMITED;
    return batch.count === 1 ? UNLIMITED : Number(left / amount);
  };
  // Nodes of one size share `allocatable`, so the pod is compared with each size once.
  const exceededSizes = new Map<Amounts, boolean>();
  const exceedsSize = (node: NodeInfo): boolean =>
    requests.some(
      ({ resource, amount }) => (node.allocatable.get(resource) ?? 0n) < amount && isChecked(node, resource),
    );
  const isTooSmall = (node: NodeInfo): boolean => {
    if (!exceededSizes.has(node.allocatable)) exceededSizes.set(node.allocatable, exceedsSize(node));
    return !!exceededSizes.get(node.allocatable);
  };
  const podCapacity = (node: NodeInfo): number => {
    let least = isTooSmall(node) ? 0 : UNLIMITED;
    for (const { resource, amount } of requests) {
      if (least === 0) break;
      least = Math.min(least, podCapacityFor(node, resource, amount));
    }
    return least;
  };
  const podCapacityOfCopy = (node: NodeInfo): number => {
    const daemons = [...node.pods].filter(isDaemon);
    return Math.min(...requests.map(({ resource, amount }) => Number(leftAfter(node, resource, daemons) / amount)));
  };
  return {
    dependsOn: 'size',
    shortReason: 'without enough resources',
    reasonOn: (node) =>
      `with too little ${listed(requests.filter(({ resource, amount }) => podCapacityFor(node, resource, amount) === 0).map(({ resource }) => (resource === 'pods' ? 'room for pods' : resource)))}`,
    podCapacity,
    admitsCopyOf: (node) => podCapacityOfCopy(node) > 0,
    podCapacityOfCopy,
    explain(nodes, where) {
      const alike = alikeNodes(nodes, mode);
      const capacities = alike.map(({ node }) => podCapacity(node));
      const limitedBy = ({ resource, amount }: (typeof requests)[number]): number =>
        alike.reduce(
          (sum, { node, count }, index) =>
            sum + (podCapacityFor(node, resource, amount) === capacities[index] ? count : 0),
          0,
        );
      const counts = requests.map(limitedBy);
      const { resource = 'pods', amount = 0n } = requests[counts.lastIndexOf(Math.max(...counts))] ?? {};
      const largest = (amountOf: (node: NodeInfo) => bigint): bigint =>
        alike.map(({ node }) => amountOf(node)).reduce((most, amount) => (amount - most > 0n ? amount : most), 0n);
      const size = largest((node) => node.allocatable.get(resource) ?? 0n);
      const free = size < amount ? 0n : largest((node) => available(node, resource));
      return {
        ...explainShortage(
          { resource, amount, size, free, isOnlyOne: Math.max(...counts) === nodes.length },
          where,
          batch,
        ),
        doubts: supplyDoubts(resource, nodes, batch, context),
      };
    },
  };
}

interface Shortage {
  resource: string;
  amount: bigint;
  /** The largest allocatable amount on any of the nodes. `free` is the largest amount that is not yet requested. */
  size: bigint;
  free: bigint;
  /** This resource is the limit on every one of the nodes. */
  isOnlyOne: boolean;
}

function explainShortage(
  { resource, amount, size, free, isOnlyOne }: Shortage,
  where: string,
  { subject }: PodBatch,
): FilterFailure {
  const shown = (value: bigint): string => formatQuantity(resource, value);
  const shared = {
    field: requestField(subject, resource),
    cause: resource,
    schedulerMessage: `Insufficient ${resource}`,
    newNodes: 'help',
  } as const;
  if (resource === 'pods') {
    return {
      ...shared,
      message: `no more pods are allowed on ${where}`,
      schedulerMessage: 'Too many pods',
      fix: 'run fewer pods, or add nodes',
    };
  }
  const asks = `each pod requests ${shown(amount)} of ${resource}`;
  if (size === 0n) {
    const fix = `select nodes that have ${resource}, or ${isExtendedResource(resource) ? 'install its device plugin' : 'request none'}`;
    return {
      ...shared,
      message: `${asks}, and there is none on ${where}`,
      fix,
      curable: isExtendedResource(resource),
      remedy: 'add-hardware',
    };
  }
  if (size < amount) {
    const fix = `request at most ${shown(size)} of ${resource}, minus what DaemonSets request, or add larger nodes`;
    return {
      ...shared,
      message: `${asks}, which is more than ${where} can ever give; the most allocatable is ${shown(size)}`,
      fix,
    };
  }
  const left = isOnlyOne
    ? `other pods have taken too much of it on ${where}${free > 0n ? `; at most ${shown(roundedUp(resource, free))} is free` : ''}`
    : `that or another request exceeds what is free on ${where}`;
  return {
    ...shared,
    message: `${asks}, and ${free < amount || !isOnlyOne ? left : `the pods that fit use up what is free on ${where}`}`,
    fix:
      free < amount
        ? `move other pods off those nodes, request less ${resource}, or add a node like them`
        : `request less ${resource}, run fewer pods, or add nodes`,
    remedy: free < amount ? 'move-pods' : 'change-pod',
  };
}

/** The path of the field that holds the largest part of the request. */
function requestField({ object, pod, specPath }: Subject, resource: string): string {
  const written = (object.kind === 'Pod' ? object : object.template)?.spec;
  const sideOf = (resources: PodFact['spec']['resources']): string | undefined =>
    (['requests', 'limits'] as const).find((side) => resources?.[side]?.[resource] !== undefined);
  const podSide = sideOf(written?.resources);
  if (podSide) return fieldPath(`${specPath}.resources.${podSide}`, resource);
  const own = containersOf(pod.spec).filter(({ container }) => !container.isInjected);
  const amounts = own.map(({ container }) => thousandths(container.resources?.requests?.[resource]));
  const index = amounts.reduce((best, amount, at) => (amount > (amounts[best] ?? 0n) ? at : best), 0);
  const largest = written && containersOf(written)[index];
  const side = sideOf(largest?.container.resources);
  return largest && side ? fieldPath(`${specPath}.${largest.path}.resources.${side}`, resource) : specPath;
}
