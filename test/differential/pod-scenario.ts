import { setTimeout as sleep } from 'node:timers/promises';
import { object } from '../support/objects.js';
import { Refusal, until } from './api.js';
import { APPS, randomLabels, randomNodes, randomPodSpec } from './placement.js';
import { csiNode, randomStorage } from './storage.js';
import { CHANGING_KINDS, findingsOn } from './world.js';

export const PODS = 'Single pods, scheduled';
const PODS_PER_CLUSTER = 40;
const PATIENCE_MS = 60_000;
// The scheduler can miss the event that frees a pod, and then waits five minutes. A new pod is tried at once.
const RETRY_AFTER_MS = 3000;

/** Random nodes and storage, and two namespaces. */
export async function buildCluster(dice, world, name) {
  const namespaces = [name, `${name}-other`];
  await world.addNamespace(namespaces[0]);
  await world.addNamespace(namespaces[1], { side: 'other' });
  const nodes = randomNodes(dice, name);
  const storage = randomStorage(dice, name, nodes);
  await world.add([...nodes, ...nodes.map(({ metadata }) => csiNode(dice, metadata)), ...storage]);
  const claims = storage.filter(({ kind }) => kind === 'PersistentVolumeClaim').map(({ metadata }) => metadata.name);
  return { nodes, namespaces, claims };
}

export function randomPod(dice, scene, name, density) {
  const app = dice.pick(...APPS);
  const isOther = dice.chance(0.2);
  const spec = randomPodSpec(dice, isOther ? { ...scene, claims: [] } : scene, app, density);
  return object(
    'v1',
    'Pod',
    name,
    { spec },
    { namespace: scene.namespaces[Number(isOther)], labels: randomLabels(dice, app) },
  );
}

export const unschedulable = (pod) =>
  pod?.status.conditions?.find(({ type, reason }) => type === 'PodScheduled' && reason === 'Unschedulable')?.message;

/** Creates the pod and waits for the scheduler's answer. A stuck pod is deleted again. */
export async function tryPod(world, pod, retries = 0) {
  const created = await world.api.create(pod).catch((error) => {
    if (error.status !== 403 && error.status !== 422) throw error;
    return error;
  });
  if (created instanceof Refusal) return { isStuck: true, observed: [created.message] };
  let refusedAt = Number.POSITIVE_INFINITY;
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(5)) {
    const now = world.pods.get(pod.metadata.name);
    if (now?.status.phase === 'Running') return { isStuck: false, observed: [`runs on ${now.spec.nodeName}`], created };
    // The scheduler holds a pod back, without a word, while one of its ResourceClaims does not exist.
    const isHeldBack =
      pod.spec.resourceClaims && !now?.status.conditions && Date.now() > deadline - PATIENCE_MS + RETRY_AFTER_MS;
    if (!unschedulable(now) && !isHeldBack) continue;
    refusedAt = Math.min(refusedAt, Date.now());
    // A nominated pod is waiting for its victims to leave.
    const patienceMs = now.status.nominatedNodeName || retries > 0 ? RETRY_AFTER_MS : 0;
    if (Date.now() - refusedAt < patienceMs) continue;
    await world.api.remove(created);
    await until('the pod to go', () => !world.pods.has(pod.metadata.name));
    if (now.status.nominatedNodeName) return tryPod(world, pod, retries);
    return retries > 0
      ? tryPod(world, pod, retries - 1)
      : { isStuck: true, observed: [unschedulable(now) ?? 'never tried'] };
  }
  throw new Error(`the scheduler gave no answer for ${JSON.stringify(world.pods.get(pod.metadata.name))}`);
}

/** Offers one pod after another to a cluster. Some of those that start stay, so that it fills up. */
export async function podScenario(dice, world, name, record) {
  const scene = await buildCluster(dice, world, name);
  await world.snapshot();
  const staying = dice.pick(0.2, 0.4, 0.7);
  for (let index = 0; index < PODS_PER_CLUSTER; index++) {
    const pod = randomPod(dice, scene, `p${index}`, 1);
    const stays = dice.chance(staying);
    const cluster = await world.snapshot(CHANGING_KINDS);
    const findings = findingsOn(cluster, pod);
    const { created, ...outcome } = await tryPod(world, pod, findings.length === 0 ? 1 : 0);
    record(pod.metadata.name, { group: PODS, cluster, apply: [pod], findings, ...outcome });
    if (created && !stays) await world.api.remove(created);
  }
}
