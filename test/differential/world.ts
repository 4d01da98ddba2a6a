import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { evaluate } from '../../src/engine/evaluate.js';
import { changeOf, viewOf } from '../support/cluster.js';
import { qualified, unlessGone, until } from './api.js';
import { kubelet, provisioner } from './simulators.js';

export const WORKLOAD_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ControllerRevision'];
export const CHANGING_KINDS = ['Pod', 'PersistentVolumeClaim', 'PersistentVolume'];
const NAMESPACED_KINDS = [
  ...WORKLOAD_KINDS,
  'Pod',
  'PersistentVolumeClaim',
  'ResourceQuota',
  'LimitRange',
  'PodDisruptionBudget',
];
/** Older versions of Kubernetes do not serve all of these, so a scenario has to ask for them. */
export const DEVICE_KINDS = [
  'DeviceClass',
  'ResourceSlice',
  'ResourceClaimTemplate',
  'ResourceClaim',
  'CSIStorageCapacity',
];
const CLUSTER_KINDS = [
  'MutatingWebhookConfiguration',
  'Node',
  'CSINode',
  'CSIDriver',
  'StorageClass',
  'PersistentVolume',
  'PriorityClass',
  'RuntimeClass',
];
// Time for the scheduler's and the API server's own caches to catch up with new objects.
const CACHE_LAG_MS = 400;

/** The built library, as users import it. */
export const library = () => import(/* @vite-ignore */ pathToFileURL(resolve('dist/library/index.js')).href);

/** What podflight finds, given the API server's objects. */
export function findingsOn(cluster, apply) {
  const view = viewOf(cluster, { kubeVersion: process.env.LAB_KUBERNETES ?? '1.34' });
  for (const kind of [...NAMESPACED_KINDS, ...CLUSTER_KINDS, ...DEVICE_KINDS]) view.coverage.cover(qualified(kind));
  const { findings, notChecked } = evaluate(changeOf(JSON.parse(JSON.stringify(apply))), view);
  const failure = notChecked.find(({ cause }) => cause === 'error');
  if (failure) throw new Error(`${failure.check} threw: ${failure.reason}`);
  return findings;
}

/** One scenario's namespaces and objects in the lab. */
export class World {
  /** The latest state of each pod, by name. */
  readonly pods = new Map();
  /** When a pod with a node, or a claim with a volume, last changed. */
  lastProgress = Date.now();
  private readonly namespaces = [];
  private readonly made = [];
  private readonly stops = [];
  private readonly read = new Map();
  private readonly kinds = [...NAMESPACED_KINDS, ...CLUSTER_KINDS];
  private fault;

  constructor(readonly api) {}

  include(kinds) {
    this.kinds.push(...kinds);
  }

  async addNamespace(name, labels = {}, { isSimulated = true } = {}) {
    const { api } = this;
    const created = await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
    this.namespaces.push(created);
    const account = { kind: 'ServiceAccount', metadata: { namespace: name, name: 'default' } };
    await until(`the account of ${name}`, () => api.get(account).catch(unlessGone));
    const react = (simulator) => (event) => {
      const { kind, metadata, spec } = event.object;
      if (spec.nodeName || spec.volumeName) this.lastProgress = Date.now();
      if (kind === 'Pod' && event.type === 'DELETED') this.pods.delete(metadata.name);
      else if (kind === 'Pod') this.pods.set(metadata.name, event.object);
      if (!isSimulated) return;
      simulator(api, event)?.catch((error) => {
        this.fault ??= error;
      });
    };
    this.stops.push(await api.watch('Pod', name, react(kubelet)));
    this.stops.push(await api.watch('PersistentVolumeClaim', name, react(provisioner)));
  }

  /** Resolves once the control plane has taken the objects in. */
  async add(objects) {
    this.made.push(...(await Promise.all(objects.map((object) => this.api.create(object)))));
    for (const object of objects) {
      const { kind, metadata, spec } = object;
      const isClaim = kind === 'PersistentVolumeClaim';
      if (kind !== 'ResourceQuota' && kind !== 'PersistentVolume' && !(isClaim && spec.volumeName)) continue;
      await until(`${kind} ${metadata.name}`, async () => {
        const { status } = await this.api.get(object);
        return status.phase ? status.phase !== 'Pending' : status.used;
      });
    }
    await sleep(CACHE_LAG_MS);
  }

  /** The cluster as the API server has it. Kinds that are not named are as they were when last read. */
  async snapshot(kinds = this.kinds) {
    if (this.fault) throw this.fault;
    await Promise.all(kinds.map(async (kind) => this.read.set(kind, await this.api.list(kind))));
    return [...this.namespaces, ...[...this.read.values()].flat()];
  }

  /** Deletes the objects of these kinds that `isMeant`, again and again: a controller may create one more. */
  removeAll(kinds, isMeant = (_) => true) {
    const isOurs = (object) => this.namespaces.some(({ metadata }) => metadata.name === object.metadata.namespace);
    return until(`${kinds} to go`, async () => {
      const all = await Promise.all(kinds.map((kind) => this.api.list(kind)));
      const left = all.flat().filter((object) => isOurs(object) && isMeant(object));
      await Promise.all(left.map(this.api.remove));
      return left.length === 0;
    });
  }

  /** Leaves the namespaces, empty: deleting one costs the control plane more than a whole scenario. */
  async clear() {
    const { api } = this;
    const ours = this.namespaces.map(({ metadata }) => metadata.name);
    await this.removeAll(this.kinds.filter((kind) => !CLUSTER_KINDS.includes(kind)));
    for (const stop of this.stops) stop();
    const disks = (await api.list('PersistentVolume')).filter(({ spec }) => ours.includes(spec.claimRef?.namespace));
    await Promise.all([...this.made.filter(({ metadata }) => !metadata.namespace), ...disks].map(api.remove));
  }
}
