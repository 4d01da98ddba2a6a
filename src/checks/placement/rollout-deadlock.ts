// Models a rolling update that cannot make progress: pkg/controller/deployment/rolling.go in kubernetes/kubernetes.

import { defineCheck } from '../check.js';
import { quotaDeadlocks } from '../creation/quota-rollout.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';

const PORT = 'ports: [{containerPort: 80, hostPort: 80}]';
const web = (fields: string, container: string): string => exampleWorkload('Deployment', 'web', { fields, container });
const CHANGED = `${PORT}\nenv: [{name: LOG_LEVEL, value: debug}]`;

const RUNNING_POD = `apiVersion: v1
kind: Pod
metadata:
  name: web-5d4f-x2k9
  namespace: shop
  labels: {app: web, pod-template-hash: 5d4f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d4f, controller: true}]
spec:
  nodeName: n1
  containers: [{name: app, image: "registry.example/app:1", ${PORT}}]
`;

/**
 * `run` finds only deadlocks on quota. The engine finds the others, by simulating the rollout with the node filters.
 */
export const rolloutDeadlock = defineCheck({
  id: 'rollout-deadlock',
  family: 'placement',
  reads: ['Node', 'Pod', 'ReplicaSet', 'ControllerRevision', 'ResourceQuota'],
  blocksAt: ['scheduling', 'rejected'],
  doc: {
    summary: 'The rollout waits for a new pod, and the new pod waits for an old one to leave',
    symptom: 'The old pods keep running, one new pod hangs, and the rollout exceeds its progress deadline.',
    cause:
      'The surge pod needs what an old pod holds: a host port, a topology domain under anti-affinity, a disk, the last free capacity, or quota. The default maxUnavailable of 25% rounds down to 0 for one to three replicas.',
    fix: 'Use maxSurge: 0 with maxUnavailable: 1, or the Recreate strategy.',
    cluster: documents(exampleNode('n1'), web('', PORT), RUNNING_POD),
    failing: web('', CHANGED),
    passing: web('strategy: {type: Recreate}', CHANGED),
  },
  run: quotaDeadlocks,
});
