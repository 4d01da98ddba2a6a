// The pod template of an application, as a Helm chart renders it and the API server stores it. No two are alike.
import { randomFrom } from '../support/random.mjs';

export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';

const TOPICS = 'CACHE QUEUE SEARCH BILLING LEDGER MAIL GEO MEDIA FEED STOCK RISK TAX CART PROFILE REPORT'.split(' ');
const SETTINGS = 'URL HOST TIMEOUT POOL_SIZE TOPIC BUCKET REGION ENABLED'.split(' ');
const SIDECARS = ['log-shipper', 'metrics-exporter', 'sql-proxy', 'config-reloader'];
const CONTAINER_DEFAULTS = {
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  imagePullPolicy: 'IfNotPresent',
};

export const selectorOf = ({ name }) => ({ 'app.kubernetes.io/instance': name, 'app.kubernetes.io/name': name });

export const labelsOf = (app) => ({
  ...selectorOf(app),
  'app.kubernetes.io/managed-by': 'Helm',
  'app.kubernetes.io/version': app.image.slice(app.image.lastIndexOf(':') + 1),
  'helm.sh/chart': `${app.name}-0.${app.seed % 40}.${app.seed % 9}`,
});

const keptApart = (labelSelector) => ({
  affinity: {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOST, labelSelector }] },
  },
});

const spreadOut = (labelSelector) => ({
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector }],
});

const probe = (path, port) => ({
  httpGet: { path, port, scheme: 'HTTP' },
  ...{ timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
});

const fromField = (name, fieldPath) => ({ name, valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath } } });

function settingsEnv(random) {
  const env = new Map();
  for (let count = 3 + random.below(10); env.size < count; ) {
    const [topic, setting] = [random.pick(TOPICS), random.pick(SETTINGS)];
    const host = `${topic.toLowerCase()}-${random.below(2000)}`;
    const values = { URL: `http://${host}:8080/api/v1`, TIMEOUT: `${1 + random.below(60)}s`, ENABLED: 'true' };
    env.set(`${topic}_${setting}`, setting === 'POOL_SIZE' ? String(1 + random.below(64)) : (values[setting] ?? host));
  }
  return [...env].map(([name, value]) => ({ name, value }));
}

function mainContainerOf({ name, kind, image, cpu, hostPort }, random) {
  const port = 8000 + random.below(100);
  const memory = 128 + 32 * random.below(30);
  return {
    name: 'app',
    image,
    args: [`--listen=:${port}`, `--service=${name}`],
    ports: [{ name: 'http', containerPort: port, protocol: 'TCP', hostPort }],
    env: [
      { name: 'SERVICE_NAME', value: name },
      { name: 'LOG_LEVEL', value: random.pick(['info', 'warn', 'debug']) },
      fromField('POD_IP', 'status.podIP'),
      ...settingsEnv(random),
      { name: 'PASSWORD', valueFrom: { secretKeyRef: { name: `${name}-login`, key: 'password' } } },
    ],
    resources: { limits: { memory: `${2 * memory}Mi` }, requests: { cpu, memory: `${memory}Mi` } },
    volumeMounts: [
      { name: 'settings', mountPath: '/etc/app' },
      ...(kind === 'StatefulSet' ? [{ name: 'data', mountPath: '/data' }] : []),
    ],
    livenessProbe: probe('/healthz', port),
    readinessProbe: probe('/readyz', port),
    ...CONTAINER_DEFAULTS,
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  };
}

function sidecarOf({ name, registry }, random) {
  const sidecar = random.pick(SIDECARS);
  return {
    name: sidecar,
    image: `${registry}/platform/${sidecar}:2.${random.below(6)}`,
    args: [`--tag=${name}`],
    env: [fromField('POD_NAME', 'metadata.name')],
    resources: { requests: { cpu: `${10 + 5 * random.below(8)}m`, memory: `${32 + 16 * random.below(6)}Mi` } },
    volumeMounts: [{ name: 'scratch', mountPath: '/tmp' }],
    ...CONTAINER_DEFAULTS,
  };
}

export function templateOf(app) {
  const { name, pool, isTainted, rule, account } = app;
  const random = randomFrom(1000 + app.seed);
  const selector = { matchLabels: selectorOf(app) };
  const spec = {
    volumes: [
      { name: 'settings', configMap: { name: `${name}-settings`, defaultMode: 420 } },
      { name: 'scratch', emptyDir: {} },
    ],
    containers: [mainContainerOf(app, random), sidecarOf(app, random)],
    restartPolicy: 'Always',
    terminationGracePeriodSeconds: 30,
    dnsPolicy: 'ClusterFirst',
    nodeSelector: pool && { pool },
    serviceAccountName: account,
    securityContext: {
      ...{ runAsNonRoot: true, runAsUser: 1000 + random.below(200) },
      seccompProfile: { type: 'RuntimeDefault' },
    },
    schedulerName: 'default-scheduler',
    tolerations: isTainted ? [{ key: 'dedicated', operator: 'Exists', effect: 'NoSchedule' }] : undefined,
    ...(rule?.includes('apart') && keptApart(selector)),
    ...(rule?.includes('spread') && spreadOut(selector)),
  };
  const annotations = { 'checksum/config': random.hex(64), 'prometheus.io/scrape': 'true' };
  return { metadata: { labels: labelsOf(app), annotations }, spec };
}

/** What the mesh's mutating webhook adds to the pods of its namespaces. */
export function injectProxy({ metadata, spec }, { registry }) {
  metadata.labels['mesh.example/injected'] = 'true';
  spec.volumes.push({ name: 'mesh-identity', emptyDir: { medium: 'Memory' } });
  spec.initContainers = [
    {
      ...{ name: 'mesh-proxy', image: `${registry}/platform/mesh-proxy:1.8`, restartPolicy: 'Always' },
      env: [fromField('POD_NAME', 'metadata.name'), { name: 'CONTROL_PLANE', value: 'control.mesh-system:8086' }],
      resources: { requests: { cpu: '20m', memory: '64Mi' } },
      volumeMounts: [{ name: 'mesh-identity', mountPath: '/run/identity' }],
      ...CONTAINER_DEFAULTS,
    },
  ];
}
