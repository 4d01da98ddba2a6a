// Models the scheduler's NodePorts plugin: pkg/scheduler/framework/plugins/nodeports in kubernetes/kubernetes.

import type { PodFact } from '../../cluster/facts/pod.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { addressesClash, type HostPort, hostPortsOf } from '../../kube/ports.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import { documents, exampleNode, examplePod, exampleWorkload } from '../examples.js';
import { capacityFields } from '../field-patterns.js';
import { type FilterContext, type FilterFailure, NO_FILTERS, type NodeFilter, type PodBatch } from './filter.js';
import { haveOneController, isDaemon, nameHolders, onePerController } from './holders.js';
import { loadBalancerConflicts } from './load-balancer-ports.js';

const NO_FREE_PORTS = "didn't have free ports for the requested pod ports";
const binding = (number: number): string => `ports: [{containerPort: 80, hostPort: ${number}}]`;

export const hostPortConflict = defineCheck({
  id: 'host-port-conflict',
  family: 'placement',
  reads: ['Node', 'Pod'],
  blocksAt: ['scheduling', 'rejected'],
  growsWithReplicas: true,
  readsFields: capacityFields(/\.ports|hostNetwork/),
  doc: {
    summary: 'The host port is taken on the nodes that the pod can use',
    symptom: `The pod is Pending: "${NO_FREE_PORTS}".`,
    cause:
      'Another pod binds the same port, protocol and address, or there are more replicas than nodes. With hostNetwork, every containerPort is a host port. On k3s, so is every port of a LoadBalancer Service.',
    fix: 'Use another port or a Service, remove the pod that has the port, or run fewer replicas.',
    cluster: documents(exampleNode('n1'), examplePod('ingress', { spec: 'nodeName: n1', container: binding(80) })),
    failing: exampleWorkload('DaemonSet', 'envoy', { container: binding(80) }),
    passing: exampleWorkload('DaemonSet', 'envoy', { container: binding(8080) }),
  },
  runOnChange: loadBalancerConflicts,
  filters(batch, context) {
    const ports = hostPortsOf(batch.pod.spec);
    return ports.length === 0 ? NO_FILTERS : [portFilter(ports, batch, context)];
  },
});

function isTaken(
  ports: readonly HostPort[],
  node: NodeInfo,
  counts: (holder: PodFact, node: NodeInfo) => boolean,
): boolean {
  for (const { id, address } of ports) {
    const holders = node.ports.get(id);
    if (!holders) continue;
    for (const holder of holders) if (addressesClash(address, holder.address) && counts(holder.pod, node)) return true;
  }
  return false;
}

function portFilter(ports: readonly HostPort[], batch: PodBatch, context: FilterContext): NodeFilter {
  return {
    shortReason: 'with the port taken',
    podCapacity: (node) => (isTaken(ports, node, context.mode.blocks) ? 0 : 1),
    admitsCopyOf: (node) => !isTaken(ports, node, isDaemon),
    podCapacityOfCopy: () => 1,
    explain: (nodes, where) => explainPorts(ports, nodes, where, batch, context),
  };
}

function explainPorts(
  ports: readonly HostPort[],
  nodes: readonly NodeInfo[],
  where: string,
  batch: PodBatch,
  context: FilterContext,
): FilterFailure {
  const pods: PodFact[] = [];
  const taken = new Set<HostPort>();
  // If each node would get one pod, all these nodes have a holder. So a known holder's siblings need no test.
  const mayBeFree = batch.count > 1 && !batch.targets;
  let hasFreeNode = false;
  for (const node of nodes) {
    const before = pods.length;
    for (const port of ports) {
      for (const { pod, address } of node.ports.get(port.id) ?? []) {
        if (!mayBeFree && haveOneController(pod, pods.at(-1)) && taken.has(port)) continue;
        if (!addressesClash(port.address, address) || !context.mode.blocks(pod, node)) continue;
        pods.push(pod);
        taken.add(port);
      }
    }
    hasFreeNode ||= mayBeFree && pods.length === before;
  }
  const holders = onePerController(pods);
  const reportedPorts = taken.size > 0 ? ports.filter((port) => taken.has(port)) : ports;
  const ids = [...new Set(reportedPorts.map(({ id }) => id))];
  const subject = ids.length > 1 ? `host ports ${listed(ids)} are` : `host port ${ids[0]} is`;
  const names = nameHolders(holders, batch, context);
  const isOwn = names === '' || names === 'its own pods';
  const isSharedWithOwn = !isOwn && hasFreeNode;
  const field = batch.pod.spec.hostNetwork ? 'port' : 'hostPort';
  return {
    field: `${batch.subject.specPath}.${reportedPorts[0]?.path}`,
    cause: ids.join(),
    message: `${subject} taken on ${where}, by ${names || 'its own pods'}${isSharedWithOwn ? ' or its own pods' : ''}`,
    schedulerMessage: NO_FREE_PORTS,
    fix: isOwn
      ? 'run at most one replica per node, or replace the host port with a Service'
      : `use another ${field}, or remove ${names}`,
    holders,
    exclusive: 'hostPort',
    newNodes: holders.some(isDaemon) ? 'may-help' : 'help',
  };
}
