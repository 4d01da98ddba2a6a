// Pieces of clusters that the engine's tests share.
import { evaluated, verdicts } from './cluster.js';
import { node, object, ownedBy, runningPod } from './objects.js';

export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const DRIVER = 'disk.csi.test';

export const outcome = (...args) => verdicts(evaluated(...args));

export function onlyFinding(...args) {
  const { findings } = evaluated(...args);
  if (findings.length !== 1) throw new Error(`expected one finding, got ${JSON.stringify(findings, null, 1)}`);
  return findings[0];
}

export const nodes = (count, fields) => Array.from({ length: count }, (_, index) => node(`n${index + 1}`, fields));
export const zoned = (...zones) => zones.map((zone, index) => node(`n${index + 1}`, { labels: { [ZONE]: zone } }));

export const port = (hostPort = 80, fields = {}) => ({
  container: { ports: [{ containerPort: 80, hostPort, ...fields }] },
});
export const asking = (requests) => ({ container: { resources: { requests } } });
export const taint = (key, effect = 'NoSchedule') => ({ taints: [{ key, effect }] });

const term = (app, topologyKey, fields) => ({ topologyKey, labelSelector: { matchLabels: { app } }, ...fields });
const required = (...terms) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });
export const apartFrom = (app, key = HOST, fields = {}) => ({
  affinity: { podAntiAffinity: required(term(app, key, fields)) },
});
export const near = (app, key = HOST, fields = {}) => ({ affinity: { podAffinity: required(term(app, key, fields)) } });
export const spreadRule = (app, key, fields) => ({
  maxSkew: 1,
  whenUnsatisfiable: 'DoNotSchedule',
  ...term(app, key, fields),
});
export const spread = (...args) => ({ topologySpreadConstraints: [spreadRule(...args)] });

export const priorityClass = (name, value, fields = {}) =>
  object('scheduling.k8s.io/v1', 'PriorityClass', name, { value, ...fields });

/** The workload as the API server holds it, with its revision and a running pod on each of the nodes. */
export function running(workload, ...nodeNames) {
  const { name } = workload.metadata;
  const stored = { ...workload, metadata: { ...workload.metadata, uid: `uid-${name}` } };
  const { metadata, spec } = workload.spec.template;
  const isDeployment = workload.kind === 'Deployment';
  const replicaSet = object(
    'apps/v1',
    'ReplicaSet',
    `${name}-abc`,
    { spec: workload.spec },
    { uid: `uid-${name}-abc`, ...ownedBy(stored) },
  );
  const labels = { ...metadata.labels, ...(isDeployment && { 'pod-template-hash': 'abc' }) };
  const pods = nodeNames.map((nodeName, index) =>
    runningPod(`${name}-${index}`, nodeName, spec, { labels, ...ownedBy(isDeployment ? replicaSet : stored) }),
  );
  return [stored, ...(isDeployment ? [replicaSet] : []), ...pods];
}

/** The same workload with another image, and any other fields changed. */
export function updated(workload, fields = {}) {
  const next = structuredClone(workload);
  next.spec.template.spec.containers[0].image = 'registry.test/app:2';
  return { ...next, spec: { ...next.spec, ...fields } };
}

export const mounting = (...claims) => ({
  volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
  container: { volumeMounts: claims.map((name) => ({ name, mountPath: `/${name}` })) },
});

export const claimSpec = (fields) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: '1Gi' } },
  ...fields,
});
export const claim = (name, fields, metadata) =>
  object('v1', 'PersistentVolumeClaim', name, { spec: claimSpec(fields) }, metadata);
export const volume = (name, fields, metadata) =>
  object(
    'v1',
    'PersistentVolume',
    name,
    {
      spec: {
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        csi: { driver: DRIVER, volumeHandle: name },
        ...fields,
      },
    },
    metadata,
  );

export const pinnedTo = (key, ...values) => ({
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }] } },
});

/** A claim and the disk that it is bound to. */
export const disk = (name, fields = {}) => [
  claim(name, { volumeName: `pv-${name}`, accessModes: fields.accessModes ?? ['ReadWriteOnce'] }),
  volume(`pv-${name}`, fields),
];

export const csiNode = (name, fields = {}) =>
  object('storage.k8s.io/v1', 'CSINode', name, { spec: { drivers: [{ name: DRIVER, nodeID: name, ...fields }] } });
export const storageClass = (name, fields, metadata) =>
  object('storage.k8s.io/v1', 'StorageClass', name, { provisioner: DRIVER, ...fields }, metadata);
