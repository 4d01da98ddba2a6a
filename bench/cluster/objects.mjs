// The objects around the workloads: nodes, storage, configuration, budgets, a pod mutator and custom resources.
import { createHash } from 'node:crypto';
import { HOST, selectorOf, ZONE } from './template.mjs';
import { CREATED, releasedAs, storedWorkloadOf } from './workloads.mjs';

export const VERSION = 'v1.34.3';
const DRIVER = 'disk.csi.example';
const STORAGE = 'storage.k8s.io/v1';
// The kubelet reports no more images than this.
const MOST_NODE_IMAGES = 50;

const objectOf = (apiVersion, kind, metadata, fields) => ({ apiVersion, kind, metadata, ...fields });

export function nodeOf({ name, pool, zone, isTainted, images: pulled }) {
  const labels = {
    ...{ [HOST]: name, [ZONE]: zone, pool, 'topology.kubernetes.io/region': 'west' },
    ...{ 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64', 'node.kubernetes.io/instance-type': 'large' },
  };
  const allocatable = { cpu: '32', memory: '128Gi', pods: '110', 'ephemeral-storage': '100Gi' };
  const images = [...new Set(pulled)].slice(0, MOST_NODE_IMAGES).map((image) => ({
    names: [`${image.replace(/:[^:]+$/, '')}@sha256:${createHash('sha256').update(image).digest('hex')}`, image],
    sizeBytes: 90_000_000,
  }));
  const nodeInfo = {
    ...{ operatingSystem: 'linux', architecture: 'amd64', kubeletVersion: VERSION },
    containerRuntimeVersion: 'containerd://2.1.0',
  };
  const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: CREATED, reason: 'KubeletReady' }];
  const spec = { taints: isTainted ? [{ key: 'dedicated', value: pool, effect: 'NoSchedule' }] : undefined };
  const status = { capacity: allocatable, allocatable, images, conditions, nodeInfo };
  return objectOf('v1', 'Node', { name, labels }, { spec, status });
}

export function secretOf(app, name = `${app.name}-login`) {
  const data = { username: btoa(name), password: btoa(name.repeat(40)) };
  return objectOf('v1', 'Secret', releasedAs(app, name), { type: 'Opaque', data });
}

export function settingsOf(app) {
  const data = { 'app.properties': `name=${app.name}\nthreads=${1 + (app.seed % 16)}\nupstream=app-${app.seed + 1}\n` };
  return objectOf('v1', 'ConfigMap', releasedAs(app, `${app.name}-settings`), { data });
}

export function serviceOf(app) {
  const spec = { selector: selectorOf(app), ports: [{ name: 'http', port: 80, targetPort: 'http' }] };
  return objectOf('v1', 'Service', releasedAs(app, app.name), { spec });
}

function budgetOf(app) {
  const { name, replicas } = app;
  const spec = { maxUnavailable: 1, selector: { matchLabels: selectorOf(app) } };
  const status = { currentHealthy: replicas, desiredHealthy: replicas - 1, disruptionsAllowed: 1 };
  const counts = { ...status, expectedPods: replicas };
  return objectOf('policy/v1', 'PodDisruptionBudget', releasedAs(app, name), { spec, status: counts });
}

function* storageOf(app) {
  const { name, namespace, homes } = app;
  for (const [ordinal, { zone }] of homes.entries()) {
    const claim = `data-${name}-${ordinal}`;
    const shared = { accessModes: ['ReadWriteOnce'], storageClassName: 'ssd' };
    const nodeSelectorTerms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }];
    const annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
    const status = { phase: 'Bound' };
    const wanted = { ...shared, resources: { requests: { storage: '10Gi' } }, volumeName: `pv-${claim}` };
    const metadata = { name: claim, namespace, annotations, labels: selectorOf(app) };
    yield objectOf('v1', 'PersistentVolumeClaim', metadata, { spec: wanted, status });
    const spec = {
      ...{ ...shared, capacity: { storage: '10Gi' }, csi: { driver: DRIVER, volumeHandle: claim } },
      ...{ claimRef: { namespace, name: claim }, nodeAffinity: { required: { nodeSelectorTerms } } },
    };
    yield objectOf('v1', 'PersistentVolume', { name: `pv-${claim}` }, { spec, status });
  }
}

/** One application in five gets its login from a vault, and one in ten has a certificate. */
function* customResourcesOf(app) {
  const { name, seed } = app;
  if (seed % 5 === 2) {
    const data = ['username', 'password'].map((key) => ({ secretKey: key, remoteRef: { key: name, property: key } }));
    const spec = { secretStoreRef: { kind: 'ClusterSecretStore', name: 'vault' }, target: { name: `${name}-login` } };
    yield objectOf('external-secrets.io/v1', 'ExternalSecret', releasedAs(app, name), { spec: { ...spec, data } });
  }
  if (seed % 10 === 3) {
    const issuerRef = { kind: 'ClusterIssuer', name: 'internal' };
    const spec = { secretName: `${name}-tls`, dnsNames: [`${name}.shop.example`], issuerRef };
    yield objectOf('cert-manager.io/v1', 'Certificate', releasedAs(app, name), { spec });
    const issued = { type: 'kubernetes.io/tls', data: { 'tls.crt': 'A'.repeat(1600), 'tls.key': 'A'.repeat(2200) } };
    yield objectOf('v1', 'Secret', { name: `${name}-tls`, namespace: app.namespace }, issued);
  }
}

function meshInjector() {
  const webhook = {
    ...{ name: 'inject.mesh.example', sideEffects: 'None', failurePolicy: 'Ignore', admissionReviewVersions: ['v1'] },
    clientConfig: { url: 'https://injector.mesh.example/inject' },
    namespaceSelector: { matchLabels: { mesh: 'on' } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'], scope: '*' }],
  };
  const kind = 'MutatingWebhookConfiguration';
  return objectOf('admissionregistration.k8s.io/v1', kind, { name: 'mesh' }, { webhooks: [webhook] });
}

/** Every object but the pods and the ReplicaSets. */
export function* objectsOf({ nodes, apps }) {
  const provisioning = { provisioner: DRIVER, volumeBindingMode: 'WaitForFirstConsumer' };
  yield objectOf(STORAGE, 'StorageClass', { name: 'ssd' }, provisioning);
  yield objectOf(STORAGE, 'CSIDriver', { name: DRIVER }, { spec: { attachRequired: true } });
  yield meshInjector();
  for (const node of nodes) {
    yield nodeOf(node);
    const drivers = [{ name: DRIVER, nodeID: node.name, topologyKeys: [ZONE], allocatable: { count: 25 } }];
    yield objectOf(STORAGE, 'CSINode', { name: node.name }, { spec: { drivers } });
  }
  for (const [name, isMeshed] of new Map(apps.map((app) => [app.namespace, app.isMeshed]))) {
    const labels = { 'kubernetes.io/metadata.name': name, mesh: isMeshed ? 'on' : 'off' };
    yield objectOf('v1', 'Namespace', { name, labels });
    yield objectOf('v1', 'ServiceAccount', { name: 'default', namespace: name });
    yield objectOf('v1', 'ConfigMap', { name: 'kube-root-ca.crt', namespace: name }, { data: { 'ca.crt': '' } });
  }
  for (const app of apps) {
    yield* [storedWorkloadOf(app), secretOf(app), settingsOf(app), serviceOf(app), ...customResourcesOf(app)];
    yield objectOf('v1', 'ServiceAccount', releasedAs(app, app.account));
    if (app.hasBudget) yield budgetOf(app);
    if (app.kind === 'StatefulSet') yield* storageOf(app);
  }
}
