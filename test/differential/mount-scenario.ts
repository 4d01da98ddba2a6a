// Random layouts of mounts, on the lab's real kubelet.
import { setTimeout as sleep } from 'node:timers/promises';
import { evaluate } from '../../src/engine/evaluate.js';
import { changeOf, viewOf } from '../support/cluster.js';
import { container, object } from '../support/objects.js';
import { claimSpec, volume } from './storage.js';

export const MOUNTS = 'Layouts of mounts';
const PODS_AT_ONCE = 10;
/** A pod that hangs shows nothing. It counts as stuck this long after the other pods of its round have started. */
const HANG_MS = 15_000;
const OUTER_PATHS = ['/config', '/config', '/config', '/data', '/data', '/etc', '/etc/app', '/var/run/secrets', '/'];

const SOURCES = {
  settings: { configMap: { name: 'settings' } },
  chosen: { configMap: { name: 'settings', items: [{ key: 'a.conf', path: 'sub/a.conf' }] } },
  keys: { secret: { secretName: 'keys' } },
  both: { projected: { sources: [{ configMap: { name: 'settings' } }, { secret: { name: 'keys' } }] } },
  labels: { downwardAPI: { items: [{ path: 'a.conf', fieldRef: { fieldPath: 'metadata.name' } }] } },
  scratch: { emptyDir: {} },
  cache: { emptyDir: {} },
};

function randomSpec(dice, claimName) {
  const sources = {
    ...SOURCES,
    disk: { persistentVolumeClaim: { claimName } },
    again: { persistentVolumeClaim: { claimName } },
  };
  const anyName = () => dice.pick(...Object.keys(SOURCES), 'scratch');
  const readOnly = () => dice.maybe(0.4, () => true);
  const outerPath = dice.pick(...OUTER_PATHS);
  // A writable volume over / hides the image's own program, which is not a matter of layout.
  const outer = { name: outerPath === '/' ? 'settings' : anyName(), mountPath: outerPath, readOnly: readOnly() };
  const inner = (index) => {
    const name = anyName();
    const subPath = SOURCES[name].emptyDir
      ? undefined
      : dice.maybe(0.5, () => dice.pick('a.conf', 'a.conf', 'sub', 'absent'));
    const parent = dice.chance(0.75) ? outerPath.replace(/\/$/, '') : '/other';
    return { name, mountPath: `${parent}/${dice.pick('', '', 'deep/')}m${index}`, subPath, readOnly: readOnly() };
  };
  const disks = dice.maybe(0.12, () =>
    ['disk', dice.pick('disk', 'again')].map((name, index) => ({ name, mountPath: `/mnt/${index}` })),
  );
  const volumeMounts = [outer, ...dice.several(0, 2, inner), ...(disks ?? [])];
  return {
    terminationGracePeriodSeconds: 0,
    automountServiceAccountToken: dice.maybe(0.2, () => false),
    containers: [container({ image: 'registry.lab:5000/app:1', volumeMounts })],
    volumes: [...new Set(volumeMounts.map(({ name }) => name))].map((name) => ({ name, ...sources[name] })),
  };
}

function stateOf(pod) {
  const { state, lastState } = pod?.status.containerStatuses?.[0] ?? {};
  if (state?.running) return { isStuck: false, observed: ['runs'] };
  const failure =
    state?.terminated ??
    lastState?.terminated ??
    (state?.waiting?.reason === 'ContainerCreating' ? undefined : state?.waiting);
  return failure && { isStuck: true, observed: [`${failure.reason}: ${failure.message}`] };
}

export async function mountScenario(dice, world, namespace, record) {
  await world.addNamespace(namespace, {}, { isSimulated: false });
  const own = (kind, name, fields) => object('v1', kind, name, fields, { namespace });
  const names = Array.from({ length: PODS_AT_ONCE }, (_, index) => `p${index}`);
  const pods = names.map((name) => own('Pod', name, { spec: randomSpec(dice, name) }));
  const disks = pods
    .filter(({ spec }) => spec.volumes.some(({ name }) => name === 'disk'))
    .flatMap(({ metadata: { name } }) => [
      volume(`${namespace}-${name}`, undefined, {
        csi: undefined,
        hostPath: { path: `/tmp/${namespace}-${name}`, type: 'DirectoryOrCreate' },
      }),
      own('PersistentVolumeClaim', name, { spec: { ...claimSpec(''), volumeName: `${namespace}-${name}` } }),
    ]);
  const configs = [
    own('ConfigMap', 'settings', { data: { 'a.conf': 'x' } }),
    own('Secret', 'keys', { stringData: { key: 'x' } }),
  ];
  await world.add([...configs, ...disks]);
  const cluster = [...(await world.snapshot()), ...configs];
  await Promise.all(pods.map((pod) => world.api.create(pod)));
  const outcomes = new Map();
  for (
    let changedAt = Date.now() + HANG_MS;
    outcomes.size < pods.length && Date.now() < changedAt + HANG_MS;
    await sleep(200)
  ) {
    for (const name of names.filter((one) => !outcomes.has(one) && stateOf(world.pods.get(one)))) {
      outcomes.set(name, stateOf(world.pods.get(name)));
      changedAt = Date.now();
    }
  }
  for (const pod of pods) {
    const { findings } = evaluate(changeOf(JSON.parse(JSON.stringify(pod))), viewOf(cluster));
    const outcome = outcomes.get(pod.metadata.name) ?? { isStuck: true, observed: ['stays in ContainerCreating'] };
    record(pod.metadata.name, { group: MOUNTS, cluster, apply: [pod], findings, ...outcome });
  }
}
