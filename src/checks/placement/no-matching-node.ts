// Models the scheduler's NodeName and NodeAffinity plugins, and the kubelet's check of os.name.
// See pkg/scheduler/framework/plugins/{nodename,nodeaffinity} and pkg/kubelet/lifecycle/predicate.go in
// kubernetes/kubernetes.

import { narrowedNodes, nodesNamed } from '../../cluster/indexes/node-queries.js';
import { platformsList } from '../../knowledge/platforms.js';
import { podNodeRequirements } from '../../kube/node-requirements.js';
import { requiredNodeAffinity, wantsNode } from '../../kube/selectors.js';
import type { Requirement } from '../../kube/types.js';
import { similarName } from '../../util/similar-names.js';
import { defineCheck } from '../check.js';
import { doubtIf } from '../doubt.js';
import { exampleNode, examplePod } from '../examples.js';
import { nodeSelectionFields } from '../field-patterns.js';
import { mayAddDevicePlugin } from './device-plugins.js';
import { type FilterContext, type NodeFilter, type PodBatch, UNLIMITED } from './filter.js';
import { doubtsFromPresentNodes } from './present-pods.js';
import { explainRequirement, explainRuntimeClass } from './unmatched-selector.js';

export const noMatchingNode = defineCheck({
  id: 'no-matching-node',
  family: 'placement',
  reads: ['Node'],
  blocksAt: ['scheduling', 'rejected'],
  filtersAfterBinding: true,
  readsFields: nodeSelectionFields(),
  restsOn: ['selectors'],
  doc: {
    summary: 'No node matches the node selector, node affinity, node name or operating system',
    symptom: `The pod is Pending: "didn't match Pod's node affinity/selector".`,
    cause:
      'A label is misspelt or no longer used, its node pool is gone, or the selector and the affinity match different nodes.',
    fix: 'Select a label that nodes have, or label the nodes.',
    cluster: exampleNode('n1', { labels: 'pool: general' }),
    failing: examplePod('web', { spec: 'nodeSelector: {pool: genral}' }),
    passing: examplePod('web', { spec: 'nodeSelector: {pool: general}' }),
  },
  filters(batch, context) {
    const { spec } = batch.pod;
    const filters: NodeFilter[] = [];
    if (spec.nodeName) filters.push(nameFilter(spec.nodeName, batch, context));
    if (batch.isBound) return filters;
    if (spec.nodeSelector || requiredNodeAffinity(spec)) filters.push(selectorFilter(batch, context));
    if (spec.os) filters.push(osFilter(spec.os.name, batch));
    return filters;
  },
});

function nameFilter(name: string, { subject }: PodBatch, { table }: FilterContext): NodeFilter {
  return {
    shortReason: 'with another name',
    podCapacity: (node) => (node.name === name ? UNLIMITED : 0),
    candidates: nodesNamed(table, [name]),
    requirements: () => [[{ key: 'metadata.name', operator: 'In', values: [name] }]],
    explain() {
      const similar = similarName(name, table.byName.keys());
      return {
        field: `${subject.specPath}.nodeName`,
        cause: `node ${name}`,
        message: `there is no node named ${name}`,
        schedulerMessage: '',
        shownAs: 'Pending with no event, then deleted as an orphan',
        fix: similar ? `did you mean ${similar}?` : 'remove nodeName, and choose nodes with a nodeSelector',
        newNodes: 'no-help',
      };
    },
  };
}

function selectorFilter(batch: PodBatch, context: FilterContext): NodeFilter {
  const { table } = context;
  const { spec } = batch.pod;
  const affinity = requiredNodeAffinity(spec);
  const candidates = narrowedNodes(table, affinity, spec.nodeSelector);
  // For a single label the index gives the exact set of nodes, so there is no need to read each node's labels.
  const matching = !affinity && Object.keys(spec.nodeSelector ?? {}).length === 1 ? candidates : undefined;
  return {
    shortReason: 'not matching its node selector or affinity',
    podCapacity: (node) => (matching?.has(node) || wantsNode(spec, node) ? UNLIMITED : 0),
    candidates,
    requirements: () => podNodeRequirements(spec),
    explain(_, where) {
      const explained = batch.targets ? explainRuntimeClass(batch, where) : explainRequirement(batch, table);
      const isDiscovered = ({ key }: Requirement): boolean =>
        explained.cause.includes(key) && platformsList(context.declared, 'discoveredLabels', key);
      const mayBeLabelled =
        podNodeRequirements(spec).flat().some(isDiscovered) && mayAddDevicePlugin(batch.subject, context);
      return {
        ...explained,
        schedulerMessage: "didn't match Pod's node affinity/selector",
        doubts: [
          ...doubtsFromPresentNodes(batch.subject, table, (template, node) => !wantsNode(template, node)),
          ...doubtIf(mayBeLabelled, 'may-be-created', 'this change may install a program that adds the label to nodes'),
        ],
        newNodes: 'help',
      };
    },
  };
}

function osFilter(os: string, { subject }: PodBatch): NodeFilter {
  return {
    shortReason: `not running ${os}`,
    unknownToScheduler: true,
    podCapacity: (node) => ((node.fact?.os ?? os) === os ? UNLIMITED : 0),
    explain: (_, where) => ({
      field: `${subject.specPath}.os.name`,
      cause: `os ${os}`,
      message: `the pod is for ${os}, which does not run on ${where}, and the scheduler ignores os.name`,
      schedulerMessage: 'PodOSNotSupported',
      shownAs: 'Failed',
      fix: `add the nodeSelector kubernetes.io/os: ${os}, and have a node that matches`,
      newNodes: 'may-help',
    }),
  };
}
