// Random devices and storage capacity, and pods that claim them.
import { setTimeout as sleep } from 'node:timers/promises';
import { container, node, object } from '../support/objects.js';
import { until } from './api.js';
import { LONG_QUIET_MS, outcomeOf, QUIET_MS } from './outcome.js';
import { tryPod } from './pod-scenario.js';
import { claimSpec, DRIVER, HOST, ZONE, ZONES } from './storage.js';
import { CHANGING_KINDS, DEVICE_KINDS, findingsOn, WORKLOAD_KINDS } from './world.js';

export const DEVICES = 'Devices and storage capacity';
const PODS_PER_CLUSTER = 25;
const GPU = 'gpu.example.test';
const MODELS = ['a100', 'a100', 't4', 'h100'];
const CLAIM = 'ResourceClaim';

const resource = (kind, name, spec, metadata?) => object('resource.k8s.io/v1', kind, name, { spec }, metadata);
const attribute = (name) => `device.attributes["${GPU}"].${name}`;

function slice(dice, name, place) {
  const devices = dice.several(1, 4, (index) => ({
    name: `gpu-${index}`,
    attributes: {
      model: { string: dice.pick(...MODELS) },
      numa: dice.maybe(0.9, () => ({ int: dice.between(0, 1) })),
      driverVersion: { version: dice.pick('1.9.0', '1.10.2', '2.0.0') },
    },
    capacity: { memory: { value: dice.pick('16Gi', '40Gi', '80G') } },
  }));
  return resource('ResourceSlice', name, {
    driver: GPU,
    pool: { name, generation: 1, resourceSliceCount: 1 },
    devices,
    ...place,
  });
}

const selector = (dice) =>
  dice.pick(
    `${attribute('model')} == "${dice.pick(...MODELS, 'v100')}"`,
    `${attribute('model')} in ["a100", "h100"]`,
    `${attribute('model')}.matches("^[ah]1")`,
    `has(${attribute('numa')}) && ${attribute('numa')} == ${dice.between(0, 1)}`,
    `device.capacity["${GPU}"].memory.compareTo(quantity("${dice.pick('20Gi', '40Gi', '80Gi')}")) >= 0`,
    `${attribute('driverVersion')}.isGreaterThan(semver("1.9.5"))`,
  );

function claimedDevices(dice, className) {
  // podflight does not check `All` under a constraint, or in a later choice.
  const constraints = dice.maybe(0.25, () => [{ matchAttribute: `${GPU}/${dice.pick('numa', 'model')}` }]);
  const wish = (position = 0) => ({
    deviceClassName: dice.chance(0.03) ? 'no-such-class' : className,
    selectors: dice.maybe(0.5, () => [{ cel: { expression: selector(dice) } }]),
    ...(!constraints && position === 0 && dice.chance(0.12)
      ? { allocationMode: 'All' }
      : { count: dice.pick(1, 1, 1, 2, 3) }),
  });
  const request = (index) => ({
    name: `r${index}`,
    ...(dice.chance(0.2)
      ? { firstAvailable: ['best', 'other'].map((name, position) => ({ name, ...wish(position) })) }
      : { exactly: wish() }),
  });
  return {
    requests: dice.several(1, dice.pick(1, 1, 2), request),
    constraints,
  };
}

function trackedStorage(dice, name, nodes) {
  const provisioner = `${name}.${DRIVER}`;
  const capacity = ({ metadata }) => ({
    storageClassName: name,
    nodeTopology: { matchLabels: dice.chance(0.7) ? { [HOST]: metadata.name } : { [ZONE]: metadata.labels[ZONE] } },
    capacity: dice.pick('1Gi', '5Gi', '20Gi'),
    maximumVolumeSize: dice.maybe(0.3, () => dice.pick('2Gi', '10Gi')),
  });
  const storage = (kind, own, fields, metadata?) => object('storage.k8s.io/v1', kind, own, fields, metadata);
  return [
    storage('CSIDriver', provisioner, { spec: { attachRequired: false, storageCapacity: dice.chance(0.85) } }),
    storage('StorageClass', name, { provisioner, volumeBindingMode: 'WaitForFirstConsumer' }),
    ...nodes
      .filter(() => dice.chance(0.7))
      .map((one) => storage('CSIStorageCapacity', one.metadata.name, capacity(one), { namespace: name })),
  ];
}

async function buildCluster(dice, world, namespace) {
  world.include(DEVICE_KINDS);
  await world.addNamespace(namespace);
  const nodes = dice.several(2, 4, (index) =>
    node(`${namespace}-n${index}`, {
      labels: { [ZONE]: dice.pick(...ZONES) },
      taints: dice.maybe(0.15, () => [{ key: 'team', effect: 'NoSchedule' }]),
    }),
  );
  const inZone = { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['a'] }] }] };
  const slices = [
    ...nodes.filter(() => dice.chance(0.8)).map(({ metadata: { name } }) => slice(dice, name, { nodeName: name })),
    ...(dice.chance(0.25) ? [slice(dice, namespace, dice.pick({ allNodes: true }, { nodeSelector: inZone }))] : []),
  ];
  const devices = () => ({ devices: claimedDevices(dice, namespace) });
  await world.add([
    ...nodes,
    ...slices,
    ...trackedStorage(dice, namespace, nodes),
    resource('DeviceClass', namespace, { selectors: [{ cel: { expression: `device.driver == "${GPU}"` } }] }),
    ...dice.several(8, 8, (index) =>
      resource('ResourceClaimTemplate', `t${index}`, { spec: devices() }, { namespace }),
    ),
    ...dice.several(2, 2, (index) => resource(CLAIM, `shared-${index}`, devices(), { namespace })),
  ]);
}

function podSpec(dice, className) {
  const claim = (index) => ({
    name: `c${index}`,
    ...(dice.chance(0.85)
      ? { resourceClaimTemplateName: `t${dice.chance(0.02) ? 9 : dice.between(0, 7)}` }
      : { resourceClaimName: `shared-${index}` }),
  });
  const disk = dice.maybe(0.3, () => ({
    name: 'data',
    ephemeral: { volumeClaimTemplate: { spec: claimSpec(className, dice.pick('1Gi', '3Gi', '8Gi', '15Gi', '30Gi')) } },
  }));
  const resourceClaims = dice.several(disk ? 0 : 1, dice.pick(1, 1, 1, 2), claim);
  return {
    containers: [container({ resources: { claims: resourceClaims.map(({ name }) => ({ name })) } })],
    resourceClaims,
    volumes: disk && [disk],
    nodeSelector: dice.maybe(0.2, () => ({ [ZONE]: dice.pick(...ZONES) })),
  };
}

/** The claims of a deleted pod hold their devices a moment longer. */
const claimsAtRest = (world, namespace) =>
  until('the claims of deleted pods to go', async () => {
    const isAlive = ({ uid }) => [...world.pods.values()].some(({ metadata }) => metadata.uid === uid);
    const claims = await Promise.all([CLAIM, 'PersistentVolumeClaim'].map((kind) => world.api.list(kind, namespace)));
    return claims.flat().every(({ metadata, status }) => {
      const users = [...(metadata.ownerReferences ?? []), ...(status.reservedFor ?? [])];
      return users.every(isAlive) && (users.length > 0 || !status.allocation);
    });
  });

/** A Deployment, and then a new release of it. */
async function rollOut(dice, world, namespace, record) {
  const labels = { owner: 'app' };
  const template = { metadata: { labels }, spec: podSpec(dice, namespace) };
  const spec = { replicas: dice.pick(1, 1, 2, 3), selector: { matchLabels: labels }, template };
  const deployment = object('apps/v1', 'Deployment', 'app', { spec }, { namespace });
  for (const step of ['install', 'update']) {
    if (step === 'update') template.spec.containers[0].image += '1';
    await claimsAtRest(world, namespace);
    const cluster = await world.snapshot();
    const findings = findingsOn(cluster, [deployment]);
    await (step === 'install' ? world.api.create(deployment) : world.api.update(deployment));
    const outcome = await outcomeOf(world, [deployment], findings.length === 0 ? LONG_QUIET_MS : QUIET_MS);
    record(step, { group: DEVICES, cluster, apply: [deployment], findings, ...outcome });
    if (outcome.isStuck) break;
  }
  await world.removeAll([...WORKLOAD_KINDS, 'Pod']);
}

export async function deviceScenario(dice, world, namespace, record) {
  await buildCluster(dice, world, namespace);
  for (const round of [0, 1])
    await rollOut(dice, world, namespace, (step, verdict) => record(`${step}${round}`, verdict));
  await world.snapshot();
  for (let index = 0; index < PODS_PER_CLUSTER; index++) {
    const pod = object('v1', 'Pod', `p${index}`, { spec: podSpec(dice, namespace) }, { namespace });
    const stays = dice.chance(0.25);
    await sleep(20);
    await claimsAtRest(world, namespace);
    const cluster = await world.snapshot([...CHANGING_KINDS, CLAIM]);
    const findings = findingsOn(cluster, pod);
    const { created, ...outcome } = await tryPod(world, pod, findings.length === 0 ? 1 : 0);
    record(pod.metadata.name, { group: DEVICES, cluster, apply: [pod], findings, ...outcome });
    if (!created || stays) continue;
    await world.api.remove(created);
    await until('the pod to go', () => !world.pods.has(pod.metadata.name));
  }
}
