// A shop's cluster of nine nodes, with a few things wrong, for the demo's page.
const ZONE = 'topology.kubernetes.io/zone';
const RUNNING = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
const pending = (message) => ({
  phase: 'Pending',
  conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }],
});
const waiting = (reason, message) => ({
  phase: 'Pending',
  containerStatuses: [{ name: 'app', state: { waiting: { reason, message } } }],
});

function node(name) {
  const labels = { 'kubernetes.io/hostname': name, [ZONE]: `eu-1${name.at(-2)}` };
  const status = { allocatable: { cpu: '4', memory: '16Gi', pods: '110' } };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels },
    spec: { unschedulable: name === 'node-c3' },
    status,
  };
}

/** A Deployment with a pod for each of `homes`: the end of a node's name, or nothing for a pod without a node. */
function workload(id, cpu, homes, { container, ...more } = {}, status = RUNNING) {
  const [namespace, name] = id.split('/');
  const labels = { app: name };
  const resources = { requests: { cpu, memory: `${cpu * 3}Gi` } };
  const spec = { containers: [{ name: 'app', image: `registry.example/${name}:1`, resources, ...container }], ...more };
  const set = `${name}-5d9c7`;
  const ownedBy = (kind, owner) => [{ apiVersion: 'apps/v1', kind, name: owner, uid: owner, controller: true }];
  const ownerReferences = ownedBy('ReplicaSet', set);
  const pods = homes.map((home, ordinal) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: `${set}-${ordinal}`, namespace, uid: `${id}-${ordinal}`, labels, ownerReferences },
    spec: { ...spec, nodeName: home && `node-${home}` },
    status,
  }));
  const settings = {
    replicas: homes.length,

    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec },
  };
  const above = (kind, metadata) => ({
    apiVersion: 'apps/v1',
    kind,
    metadata: { namespace, uid: metadata.name, ...metadata },
    spec: settings,
  });
  return [
    above('Deployment', { name }),
    above('ReplicaSet', { name: set, ownerReferences: ownedBy('Deployment', name) }),
    ...pods,
  ];
}

const reading = (name) => ({ container: { envFrom: [{ secretRef: { name } }] } });

export const SHOP_CLUSTER = {
  apiVersion: 'v1',
  kind: 'List',
  items: [
    ...'a1 a2 a3 b1 b2 b3 c1 c2 c3'.split(' ').map((end) => node(`node-${end}`)),
    ...workload('shop/web', 0.75, ['a1', 'a2', 'b1', 'b2', 'c1', 'c2']),
    ...workload('shop/search', 1, ['a1', 'b3', 'c1']),
    ...workload('shop/checkout', 0.5, ['a3', 'b1'], reading('payment-keys')),
    ...workload(
      'shop/mailer',
      0.5,
      ['b1'],
      reading('smtp'),
      waiting('CreateContainerConfigError', 'secret "smtp" not found'),
    ),
    ...workload('data/postgres', 1, ['a2'], { nodeSelector: { 'kubernetes.io/hostname': 'node-a2' } }),
    ...workload('data/reports', 3.5, [undefined], {}, pending('0/9 nodes are available: 8 Insufficient cpu')),
    ...workload('data/queue', 1, ['a3', 'c2']),
  ],
};
