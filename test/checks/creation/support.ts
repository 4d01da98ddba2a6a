import { evaluated, verdicts } from '../../support/cluster.js';
import { node, object, ownedBy, runningPod } from '../../support/objects.js';

const LARGE_NODE = node('n1', { allocatable: { cpu: '1M', memory: '1Pi', pods: '1M', 'example.test/gpu': '8' } });

export const evaluatedIn = (cluster, apply, options?) => evaluated(apply, [LARGE_NODE, cluster], options);
export const verdictsIn = (cluster, apply, options?) => verdicts(evaluatedIn(cluster, apply, options));

export const requesting = (cpu) => ({ container: { resources: { requests: { cpu } } } });
export const quota = (hard, spec = {}, used?) =>
  object('v1', 'ResourceQuota', 'budget', { spec: { hard, ...spec }, status: { used } });
export const limitRange = (item, name = 'bounds') =>
  object('v1', 'LimitRange', name, { spec: { limits: [{ type: 'Container', ...item }] } });
export const priorityClass = (name, fields) => object('scheduling.k8s.io/v1', 'PriorityClass', name, fields);
export const runtimeClass = (name, fields = {}) => object('node.k8s.io/v1', 'RuntimeClass', name, fields);

export const STORAGE_CLASS = object(
  'storage.k8s.io/v1',
  'StorageClass',
  'fast',
  { provisioner: 'disk.test' },
  { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
);
export const claimSpec = (storage) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
export const withClaims = (replicas, storage) => ({
  replicas,
  volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec(storage) }],
});

/** The workload as the cluster has it, with its running pods. `podSpec` is what admission made of its template. */
export function running(workload, count = workload.spec.replicas ?? 1, podSpec = workload.spec.template.spec) {
  const { name } = workload.metadata;
  const stored = { ...workload, metadata: { ...workload.metadata, uid: `uid-${name}` } };
  const replicaSet = object(
    'apps/v1',
    'ReplicaSet',
    `${name}-abc`,
    { spec: workload.spec },
    { uid: 'rs', ...ownedBy(stored) },
  );
  const owners = workload.kind === 'Deployment' ? [stored, replicaSet] : [stored];
  const metadata = { labels: { app: name }, ...ownedBy(owners.at(-1)) };
  return [
    ...owners,
    ...Array.from({ length: count }, (_, index) => runningPod(`${name}-${index}`, 'n1', podSpec, metadata)),
  ];
}
