// Models the scheduler's InterPodAffinity plugin: pkg/scheduler/framework/plugins/interpodaffinity in
// kubernetes/kubernetes.

import { defineCheck } from '../check.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';
import { affinityFilters } from './affinity.js';
import { antiAffinityFilters } from './anti-affinity.js';
import { NO_FILTERS } from './filter.js';

const keptApart = (replicas: number): string =>
  exampleWorkload('Deployment', 'web', {
    fields: `replicas: ${replicas}`,
    spec: `affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}`,
  });

export const podAffinity = defineCheck({
  id: 'pod-affinity',
  family: 'placement',
  reads: ['Node', 'Pod', 'Namespace'],
  blocksAt: ['scheduling', 'rejected'],
  growsWithReplicas: true,
  restsOn: ['selectors'],
  doc: {
    summary: 'Required pod affinity or anti-affinity leaves no node',
    symptom: `The pod is Pending: "didn't match pod affinity rules" or "didn't match pod anti-affinity rules".`,
    cause:
      "No existing pod matches all the affinity terms, there are more replicas than topology domains to keep them apart, or another pod's anti-affinity excludes the pod.",
    fix: 'Run a pod that the affinity selects, run fewer replicas, or make the rule a preference.',
    cluster: documents(exampleNode('n1'), exampleNode('n2')),
    failing: keptApart(3),
    passing: keptApart(2),
  },
  filters(batch, context) {
    if (batch.pod.spec.nodeName) return NO_FILTERS;
    return [...affinityFilters(batch, context), ...antiAffinityFilters(batch, context)];
  },
});
