import { auditOwner } from '../../src/audit/audit.js';
import { ownersIn } from '../../src/audit/owners.js';
import { shippedPolicy } from '../../src/policy/policy.js';
import { viewOf } from '../support/cluster.js';
import { deployment, node, ownedBy, replicaSet, runningPod } from '../support/objects.js';

export const NOW = Date.parse('2026-03-01T12:00:00Z');
export const JUST_NOW = { creationTimestamp: '2026-03-01T11:59:50Z' };

/** Audits all the objects, on one node unless `nodes` says otherwise. */
export function audited(
  objects,
  { nodes = [node('a')], policy = shippedPolicy('default'), warnings = [], images } = {},
) {
  const view = viewOf([nodes, objects]);
  const warningsAbout = ({ kind, name }) => warnings.filter((each) => each.kind === kind && each.name === name);
  const context = { view, policy, images, warningsAbout, now: NOW, graceCutoff: NOW - 300_000, rawOf: () => undefined };
  const audits = ownersIn(view).map((owner) => auditOwner(owner, context));
  const failure = audits.flatMap(({ notChecked }) => notChecked).find(({ failed }) => failed);
  if (failure) throw new Error(`${failure.check}: ${failure.reason}`);
  return audits.flatMap(({ findings }) => findings);
}

/** Such as `['now missing-secret']`. */
export const told = (findings) => findings.map(({ when, check }) => `${when} ${check}`);

export const stored = (object) => ({ ...object, metadata: { uid: `uid-${object.metadata.name}`, ...object.metadata } });

/** A pod of the workload's template that runs on node `a`. */
export const podOf = (workload, name, metadata = {}) =>
  runningPod(name, 'a', workload.spec.template.spec, {
    labels: workload.spec.template.metadata.labels,
    ...ownedBy(workload),
    ...metadata,
  });

/** A Deployment with its ReplicaSet, and a pod for each function in `states`, which may change it. */
export function deployed(name, spec = {}, states = [running], { status, metadata, ...fields } = {}) {
  const shared = { replicas: states.length, ...fields };
  const top = stored(deployment(name, spec, shared, metadata));
  const set = { ...stored(replicaSet(name, spec, { replicas: shared.replicas }, ownedBy(top))), status };
  set.metadata = { ...set.metadata, name: `${name}-1`, uid: `uid-${name}-1` };
  return [top, set, ...states.map((state, index) => state(podOf(set, `${name}-1-${index}`)))];
}

export const running = (pod) => pod;

export const unscheduled =
  (message = '0/1 nodes are available', reason = 'Unschedulable') =>
  (pod) => ({
    ...pod,
    spec: { ...pod.spec, nodeName: undefined },
    status: { phase: 'Pending', conditions: [{ type: 'PodScheduled', status: 'False', reason, message }] },
  });

/** Every container of the pod waits so. Its init containers run. */
export const waiting =
  (reason, message?, phase = 'Pending') =>
  (pod) => ({
    ...pod,
    status: {
      phase,
      containerStatuses: pod.spec.containers.map(({ name, image }) => ({
        name,
        image,
        state: { waiting: { reason, message } },
      })),
    },
  });

export const rejected = (reason) => (pod) => ({
  ...pod,
  status: { phase: 'Failed', reason, message: 'Pod was rejected: no' },
});

export const TOO_LARGE = { container: { resources: { requests: { cpu: '99' } } } };

export const readingSecret = (name) => ({ container: { envFrom: [{ secretRef: { name } }] } });
