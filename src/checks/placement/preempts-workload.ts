// The engine finds these, by following the scheduler's preemption: see engine/preempted-workloads.ts.

import { defineCheck } from '../check.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';

const BIG = 'resources: {requests: {cpu: 3}}';
const OWNED = `apiVersion: v1
kind: Pod
metadata:
  name: db-0
  namespace: shop
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
spec:
  nodeName: n1
  containers: [{name: app, image: "registry.example/app:1", ${BIG}}]
`;
const web = (container: string): string =>
  exampleWorkload('Deployment', 'web', { spec: 'priorityClassName: urgent', container });

export const preemptsWorkload = defineCheck({
  id: 'preempts-workload',
  family: 'placement',
  reads: ['Node', 'Pod', 'PriorityClass'],
  blocksAt: [],
  growsWithReplicas: true,
  doc: {
    summary: 'The pods get their nodes by evicting others, which then have none',
    symptom: 'The new pods start. Pods of another workload are preempted, and their replacements stay Pending.',
    cause:
      'The new pods have a higher priority, and the nodes have no room for both. The scheduler may choose other victims, so the finding is never certain.',
    fix: 'Add nodes first, request less, or lower the priority.',
    cluster: documents(
      exampleNode('n1'),
      'apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: urgent}\nvalue: 1000',
      exampleWorkload('StatefulSet', 'db', { container: BIG }),
      OWNED,
    ),
    failing: web(BIG),
    passing: web('resources: {requests: {cpu: 1}}'),
  },
});
