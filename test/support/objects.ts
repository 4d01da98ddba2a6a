// Compact builders of raw objects. Namespaced ones go in `shop`.

const named = (apiVersion, kind, name, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', ...metadata },
});

export const object = (apiVersion, kind, name, fields = {}, metadata = {}) => ({
  ...named(apiVersion, kind, name, metadata),
  ...fields,
});

export const node = (name, { labels = {}, allocatable = {}, status = {}, ...spec } = {}) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: {
    name,
    labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64', ...labels },
  },
  spec,
  status: {
    allocatable: { cpu: '4', memory: '8Gi', pods: '110', ...allocatable },
    nodeInfo: { kubeletVersion: 'v1.34.3' },
    ...status,
  },
});

export const container = (fields = {}) => ({ name: 'app', image: 'registry.test/app:1', ...fields });

/** `container` is shorthand for the fields of the only container. */
export const podSpec = ({ container: fields, ...spec } = {}) => ({ containers: [container(fields)], ...spec });

export const pod = (name, spec = {}, metadata = {}) => ({
  ...named('v1', 'Pod', name, { labels: { app: name }, ...metadata }),
  spec: podSpec(spec),
});

export const runningPod = (name, nodeName, spec = {}, metadata = {}) => ({
  ...pod(name, { ...spec, nodeName }, { uid: `uid-${name}`, ...metadata }),
  status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
});

const workload =
  (apiVersion, kind) =>
  (name, spec = {}, fields = {}, metadata = {}) => ({
    ...named(apiVersion, kind, name, metadata),
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: podSpec(spec) },
      ...fields,
    },
  });

export const deployment = workload('apps/v1', 'Deployment');
export const replicaSet = workload('apps/v1', 'ReplicaSet');
export const statefulSet = workload('apps/v1', 'StatefulSet');
export const daemonSet = workload('apps/v1', 'DaemonSet');
export const job = (name, spec = {}, fields = {}, metadata = {}) =>
  workload('batch/v1', 'Job')(name, { restartPolicy: 'Never', ...spec }, { selector: undefined, ...fields }, metadata);

/** Metadata that makes `owner` the controller. */
export const ownedBy = ({ apiVersion, kind, metadata }) => ({
  ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }],
});
