// An application's workload, its ReplicaSets and its pods.
import { injectProxy, labelsOf, selectorOf, templateOf } from './template.mjs';

export const CREATED = '2026-01-05T10:00:00Z';

const ownedBy = (kind, name, uid) => [
  { apiVersion: 'apps/v1', kind, name, uid, controller: true, blockOwnerDeletion: true },
];

/** The metadata that Helm gives every object of a release. */
export const releasedAs = (app, name) => ({
  ...{ name, namespace: app.namespace, labels: labelsOf(app) },
  annotations: { 'meta.helm.sh/release-name': app.name, 'meta.helm.sh/release-namespace': app.namespace },
});

/** The workload as the chart renders it. */
export function workloadOf(app) {
  const { kind, name, uid, replicas } = app;
  const claim = {
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '10Gi' } },
    storageClassName: 'ssd',
  };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { ...releasedAs(app, name), uid },
    spec: {
      replicas: kind === 'DaemonSet' ? undefined : replicas,
      selector: { matchLabels: selectorOf(app) },
      template: templateOf(app),
      serviceName: kind === 'StatefulSet' ? name : undefined,
      volumeClaimTemplates: kind === 'StatefulSet' ? [{ metadata: { name: 'data' }, spec: claim }] : undefined,
    },
  };
}

/** The workload as the API server stores it. */
export function storedWorkloadOf(app) {
  const { metadata, spec, ...type } = workloadOf(app);
  const managedFields = [managed('helm', { metadata: { labels: metadata.labels }, spec })];
  const { replicas } = app;
  const status = { observedGeneration: 11, replicas, updatedReplicas: replicas, readyReplicas: replicas };
  return {
    ...type,
    metadata: { ...metadata, generation: 11, creationTimestamp: CREATED, managedFields },
    spec,
    status,
  };
}

/** The ReplicaSet that the Deployment makes for its template. `app` gives its image, hash and replicas. */
export function replicaSetOf(app, revision) {
  const { name, uid, hash, setUid, replicas } = app;
  const { spec } = workloadOf(app);
  for (const labels of [spec.selector.matchLabels, spec.template.metadata.labels]) labels['pod-template-hash'] = hash;
  const { annotations, ...released } = releasedAs(app, `${name}-${hash}`);
  const metadata = {
    ...{ ...released, uid: setUid, creationTimestamp: CREATED, labels: spec.template.metadata.labels },
    annotations: { ...annotations, 'deployment.kubernetes.io/revision': revision },
    ownerReferences: ownedBy('Deployment', name, uid),
    managedFields: [managed('kube-controller-manager', { spec })],
  };
  return { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata, spec, status: { replicas } };
}

/** The shape of `managedFields`: every field's name, and none of the values. */
function fieldsOf(value) {
  if (typeof value !== 'object' || value === null) return {};
  const entries = Array.isArray(value)
    ? value.flatMap((item) => ((item.name ?? item.type) ? [[`k:{"name":"${item.name ?? item.type}"}`, item]] : []))
    : Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[`f:${key}`, item]]));
  return Object.fromEntries([['.', {}], ...entries.map(([key, item]) => [key, fieldsOf(item)])]);
}

const managed = (manager, fields) => ({
  ...{ manager, operation: 'Update', apiVersion: 'v1', time: CREATED },
  ...{ fieldsType: 'FieldsV1', fieldsV1: fieldsOf(fields) },
});

function tokenVolume(name) {
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    {
      downwardAPI: { items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }] },
    },
  ];
  return { name, projected: { sources, defaultMode: 420 } };
}

/** A pod as the validating webhook sees it. */
export function admittedPodOf(app, { name, uid, token, isBare }) {
  const { metadata, spec } = templateOf(app);
  const isDeployed = app.kind === 'Deployment';
  metadata.labels[isDeployed ? 'pod-template-hash' : 'controller-revision-hash'] = app.hash;
  const managedFields = [managed('kube-controller-manager', { metadata, spec })];
  if (app.kind === 'StatefulSet') {
    metadata.labels['statefulset.kubernetes.io/pod-name'] = name;
    spec.volumes.push({ name: 'data', persistentVolumeClaim: { claimName: `data-${name}` } });
    Object.assign(spec, { hostname: name, subdomain: app.name });
  }
  spec.volumes.push(tokenVolume(`kube-api-access-${token}`));
  if (app.isMeshed) injectProxy({ metadata, spec }, app);
  const mountPath = '/var/run/secrets/kubernetes.io/serviceaccount';
  for (const { volumeMounts } of spec.containers)
    volumeMounts.push({ name: `kube-api-access-${token}`, readOnly: true, mountPath });
  spec.tolerations = [
    ...(spec.tolerations ?? []),
    ...['not-ready', 'unreachable'].map((state) => ({
      ...{ key: `node.kubernetes.io/${state}`, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 },
    })),
  ];
  Object.assign(spec, { priority: 0, enableServiceLinks: true, preemptionPolicy: 'PreemptLowerPriority' });
  const owner = isDeployed
    ? ownedBy('ReplicaSet', `${app.name}-${app.hash}`, app.setUid)
    : ownedBy(app.kind, app.name, app.uid);
  return {
    metadata: {
      ...{ name, namespace: app.namespace, uid, creationTimestamp: CREATED },
      ...metadata,
      ownerReferences: isBare ? undefined : owner,
      managedFields,
    },
    spec,
    status: { phase: 'Pending', qosClass: 'Burstable' },
  };
}

/** A running pod as the API server stores it. */
export function runningPodOf(app, own) {
  const pod = admittedPodOf(app, own);
  const { ip, version, nodeName, containerId } = own;
  const statusOf = ({ name, image }) => ({
    ...{ name, state: { running: { startedAt: CREATED } }, lastState: {}, ready: true, restartCount: 0 },
    ...{ image, imageID: `${image}@sha256:${app.hash.repeat(7).slice(0, 64)}` },
    ...{ containerID: `containerd://${containerId}`, started: true },
  });
  pod.spec.nodeName = nodeName;
  pod.status = {
    phase: 'Running',
    conditions: ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map(
      (type) => ({
        ...{ type, status: 'True', lastProbeTime: null, lastTransitionTime: CREATED },
      }),
    ),
    ...{ hostIP: ip, hostIPs: [{ ip }], podIP: ip, podIPs: [{ ip }], startTime: CREATED, qosClass: 'Burstable' },
    initContainerStatuses: pod.spec.initContainers?.map(statusOf),
    containerStatuses: pod.spec.containers.map(statusOf),
  };
  pod.metadata.resourceVersion = version;
  pod.metadata.managedFields.push({ ...managed('kubelet', { status: pod.status }), subresource: 'status' });
  return pod;
}
