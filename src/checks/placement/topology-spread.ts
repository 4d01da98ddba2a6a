// Models the scheduler's PodTopologySpread plugin: pkg/scheduler/framework/plugins/podtopologyspread in
// kubernetes/kubernetes.

import { isEmptySelector, labelValue } from '../../kube/selectors.js';
import type { SpreadConstraint } from '../../kube/types.js';
import { defineCheck } from '../check.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';
import { type FilterContext, NO_FILTERS, type NodeFilter, type PodBatch, UNLIMITED } from './filter.js';
import { Skew, SPREAD_MESSAGE } from './skew.js';

const spreadExample = (policy: string): string =>
  exampleWorkload('Deployment', 'web', {
    fields: 'replicas: 2',
    spec: `topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: DoNotSchedule
    labelSelector: {matchLabels: {app: web}}
    ${policy}`,
  });

export const topologySpread = defineCheck({
  id: 'topology-spread',
  family: 'placement',
  reads: ['Node', 'Pod'],
  blocksAt: ['scheduling', 'rejected'],
  growsWithReplicas: true,
  restsOn: ['selectors'],
  doc: {
    summary: 'A hard topology spread constraint cannot be met',
    symptom: `The pod is Pending: "${SPREAD_MESSAGE}".`,
    cause:
      'Nodes lack the topology label, there are fewer domains than minDomains, or a domain is tainted or full. Such a domain still counts, so the other domains can have at most maxSkew more pods than it has.',
    fix: 'Set nodeTaintsPolicy: Honor, raise maxSkew, or use whenUnsatisfiable: ScheduleAnyway.',
    cluster: documents(exampleNode('n1'), exampleNode('n2', { spec: 'taints: [{key: team, effect: NoSchedule}]' })),
    failing: spreadExample(''),
    passing: spreadExample('nodeTaintsPolicy: Honor'),
  },
  filters(batch, context) {
    const { nodeName, topologySpreadConstraints: all } = batch.pod.spec;
    if (!all || nodeName) return NO_FILTERS;
    const hard = all.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule');
    const keys = hard.map(({ topologyKey }) => topologyKey);
    return hard.flatMap((constraint) => {
      const field = `${batch.subject.specPath}.topologySpreadConstraints[${all.indexOf(constraint)}]`;
      const label = labelFilter(constraint.topologyKey, field, context);
      const skew = isSkewKnown(constraint, batch, context)
        ? [new Skew(constraint, keys, batch, context).filter(field)]
        : [];
      return [...label, ...skew];
    });
  },
});

function labelFilter(key: string, field: string, { table }: FilterContext): NodeFilter[] {
  if (table.byLabel.get(key)?.nodeCount === table.nodes.size) return [];
  const filter: NodeFilter = {
    dependsOn: 'topology',
    shortReason: `without the label ${key}`,
    podCapacity: (node) => (labelValue(node.labels, key) === undefined ? 0 : UNLIMITED),
    requirements: () => [[{ key, operator: 'Exists' }]],
    explain: (_, where) => ({
      field: `${field}.topologyKey`,
      cause: `label ${key}`,
      message: `it must spread over ${key}, and that label is missing from ${where}`,
      schedulerMessage: `${SPREAD_MESSAGE} (missing required label)`,
      fix: 'label the nodes, spread over another key, or use whenUnsatisfiable: ScheduleAnyway',
      newNodes: 'help',
    }),
  };
  return [filter];
}

function isSkewKnown(
  { labelSelector, nodeAffinityPolicy, minDomains = 1 }: SpreadConstraint,
  { subject, targets, isWithoutSiblings }: PodBatch,
  context: FilterContext,
): boolean {
  if (isWithoutSiblings) return false;
  // A DaemonSet's pod is pinned to its node. That node is then its only domain, so the skew is always 0.
  if (targets && nodeAffinityPolicy !== 'Ignore' && minDomains <= 1) return false;
  // An empty selector counts no pod.
  if (!labelSelector || isEmptySelector(labelSelector)) return false;
  const { namespace } = subject.object;
  const gap = context.view.gap('Pod', namespace);
  if (gap) context.notChecked(gap);
  return !gap && !context.pendingInChange(labelSelector).some((other) => other.object.namespace === namespace);
}
