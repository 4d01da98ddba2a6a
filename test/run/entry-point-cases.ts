import { daemonSet, deployment, job, node, object, pod, runningPod, statefulSet } from '../support/objects.js';

const ZONE = 'topology.kubernetes.io/zone';
const at = (path, schema) => path.split('.').reduceRight((inner, key) => ({ properties: { [key]: inner } }), schema);
const namespace = (name, labels = {}) => object('v1', 'Namespace', name, {}, { namespace: undefined, labels });
const onPort = (hostPort) => ({ container: { ports: [{ containerPort: 80, hostPort }] } });
const rule = (id, fields) => ({ id, message: `${id} must hold`, fix: 'change it', ...fields });
const NOWHERE = { nodeSelector: { pool: 'none' } };
const NEEDS_SECRET = { container: { envFrom: [{ secretRef: { name: 'db' } }] } };

export const POLICY = {
  overrides: [{ match: { kinds: ['Job'], selector: { matchLabels: { tier: 'batch' } } }, checks: { '*': 'audit' } }],
  exceptions: [
    { match: { names: ['excused'] }, reason: 'the pool is on order' },
    { match: { names: ['expired'] }, reason: 'the pool was on order', expires: '2020-01-01' },
  ],
  facts: { schedulers: ['batch'] },
  mutations: { mirrors: [{ from: 'retired.test', to: 'registry.test/retired' }] },
  rules: [
    rule('high-ports', { target: 'container', schema: at('ports', { items: at('hostPort', { minimum: 30000 }) }) }),
    rule('own-registry', { target: 'container', schema: at('facts.image.registry', { const: 'registry.test' }) }),
    rule('two-zones', { match: { namespaces: ['production'] }, schema: at('facts.zones', { minItems: 2 }) }),
    rule('on-spot', {
      match: { namespaces: ['cheap'] },
      target: 'pod',
      schema: at('spec.tolerations', { contains: { required: ['key'], ...at('key', { const: 'spot' }) } }),
      patch: [{ op: 'add', path: '/spec/tolerations/-', value: { key: 'spot', operator: 'Exists' } }],
    }),
    rule('large', {
      match: { namespaces: ['large'] },
      target: 'container',
      schema: { required: ['resources'], ...at('resources', { required: ['limits'] }) },
      patch: [{ op: 'add', path: '/resources/limits/memory', value: '64Gi' }],
    }),
  ],
};

export const CLUSTER = [
  node('a', { labels: { [ZONE]: 'a' } }),
  node('b', { labels: { [ZONE]: 'b' } }),
  node('spot', { labels: { [ZONE]: 'a', pool: 'spot' }, taints: [{ key: 'spot', effect: 'NoSchedule' }] }),
  node('cordoned', { labels: { pool: 'cordoned' }, unschedulable: true, taints: [] }),
  namespace('trial', { 'podflight.io/mode': 'observe' }),
  namespace('careful', { 'podflight.io/mode': 'strict' }),
  namespace('locked', { 'pod-security.kubernetes.io/enforce': 'baseline' }),
  runningPod('ingress', 'a', onPort(30080), { namespace: 'edge' }),
  object('v1', 'ConfigMap', 'settings', { data: { host: 'db' } }),
  object('v1', 'PersistentVolume', 'disk', {
    metadata: { name: 'disk', labels: { [ZONE]: 'a' } },
    spec: { claimRef: { namespace: 'shop', name: 'data' } },
  }),
  object('v1', 'PersistentVolumeClaim', 'data', {
    metadata: { name: 'data', namespace: 'shop', annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
    spec: { volumeName: 'disk' },
    status: { phase: 'Bound' },
  }),
];

const web = (name, spec, namespace = 'shop', metadata = {}) => deployment(name, spec, {}, { namespace, ...metadata });
const mutated = (name, spec, namespace?) => web(name, spec, namespace, { labels: { mutated: 'yes' } });
const inZone = (zone) => ({ nodeSelector: { [ZONE]: zone } });
const keyRef = { configMapKeyRef: { name: 'settings', key: 'port' } };

/** Each row: the object, its finding, the action in `check`, and the action at admission if that differs. */
export const CASES = [
  ['a healthy workload', web('healthy', {}), undefined],
  ['no such node', web('nowhere', NOWHERE), 'certain no-matching-node', 'deny'],
  ['a taint', web('tainted', { nodeSelector: { pool: 'spot' } }), 'certain untolerated-taint', 'deny'],
  ['a cordon', web('cordoned', { nodeSelector: { pool: 'cordoned' } }), 'possible untolerated-taint', 'warn'],
  [
    'a request beyond every node',
    statefulSet('huge', { container: { resources: { requests: { cpu: '64' } } } }),
    'certain insufficient-resources',
    'deny',
  ],
  ['a port taken on one node', daemonSet('agent', onPort(30080)), 'certain host-port-conflict', 'deny', 'warn'],
  [
    'a disk in another zone',
    web('far', { ...inZone('b'), volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }),
    'certain volume-zone-conflict',
    'deny',
  ],
  ['a missing Secret', web('secretive', NEEDS_SECRET), 'certain missing-secret', 'deny', 'warn'],
  ["the same in a person's Pod", pod('manual', NEEDS_SECRET), 'certain missing-secret', 'deny'],
  [
    'a missing key',
    job('keyless', { container: { env: [{ name: 'PORT', valueFrom: keyRef }] } }),
    'certain missing-key',
    'deny',
    'warn',
  ],
  ['Pod Security', web('host', { hostPID: true }, 'locked'), 'certain pod-security-violation', 'deny', 'warn'],
  [
    'a root user where none may run',
    web('root', { securityContext: { runAsNonRoot: true, runAsUser: 0 } }),
    'certain run-as-non-root',
    'deny',
  ],
  ['a namespace labelled observe', web('observed', NOWHERE, 'trial'), 'certain no-matching-node', 'warn'],
  ['a namespace labelled strict', web('strict', NEEDS_SECRET, 'careful'), 'certain missing-secret', 'deny'],
  ['an override', job('batch', NOWHERE, {}, { labels: { tier: 'batch' } }), 'certain no-matching-node', 'audit'],
  ['an exception', web('excused', NOWHERE), 'certain no-matching-node', 'off'],
  ['an expired exception', web('expired', NOWHERE), 'certain no-matching-node', 'deny'],
  [
    'the ignore annotation',
    web('ignoring', NOWHERE, 'shop', { annotations: { 'podflight.io/ignore': 'placement' } }),
    'certain no-matching-node',
    'off',
  ],
  ['a declared scheduler', web('scheduled', { schedulerName: 'batch' }), undefined],
  ['a rule on a field', web('low-port', onPort(80)), 'certain high-ports', 'deny'],
  ['a rule on an image', web('foreign', { container: { image: 'other.test/app:1' } }), 'certain own-registry', 'deny'],
  ['a rule on zones', web('one-zone', inZone('a'), 'production'), 'certain two-zones', 'deny'],
  ['a mirror that satisfies a rule', mutated('mirrored', { container: { image: 'retired.test/app:1' } }), undefined],
  [
    'a patch that cures a finding',
    mutated('patched', { nodeSelector: { pool: 'spot' }, tolerations: [] }, 'cheap'),
    undefined,
  ],
  ['a patch that causes one', mutated('enlarged', {}, 'large'), 'certain insufficient-resources', 'deny'],
];
