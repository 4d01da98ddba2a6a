// Drains and replaces nodes with the real `kubectl drain`, after `what-if` has said what will happen.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { object } from '../support/objects.js';
import { until } from './api.js';
import { LONG_QUIET_MS, outcomeOf, QUIET_MS } from './outcome.js';
import { buildCluster } from './pod-scenario.js';
import { csiNode, HOST } from './storage.js';
import { randomBudget, randomWorkload } from './workloads.js';
import { library, WORKLOAD_KINDS } from './world.js';

export const DRAINS = 'Drains';
export const REPLACEMENTS = 'Replacements of nodes';
const DRAINS_PER_CLUSTER = 6;
// kubectl tries a refused eviction again after five seconds.
const GIVE_UP_MS = 8000;
const CORDONED = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

function disruptionBudget(dice, name, namespace, matchLabels) {
  const limit = dice.pick(
    { maxUnavailable: dice.pick(0, 1, 1, 1, 2, '25%', '50%') },
    { minAvailable: dice.pick(1, 1, 2, '50%') },
  );
  return object(
    'policy/v1',
    'PodDisruptionBudget',
    name,
    { spec: { ...limit, selector: { matchLabels } } },
    { namespace },
  );
}

/** Installs the workloads that can run, and gives some of them disruption budgets. */
async function populate(dice, world, name) {
  const scene = await buildCluster(dice, world, name);
  if (dice.chance(0.15)) await world.add(randomBudget(dice, name));
  const workloads = [];
  for (const workload of dice.several(3, 5, (index) => randomWorkload(dice, scene, `w${index}`))) {
    await world.api.create(workload);
    if (!(await outcomeOf(world, [...workloads, workload], QUIET_MS / 3)).isStuck) {
      workloads.push(workload);
      continue;
    }
    const own = workload.metadata.name;
    await world.removeAll([...WORKLOAD_KINDS, 'Pod'], ({ metadata }) => metadata.name.startsWith(own));
  }
  const budgets = workloads
    .filter(({ kind }) => kind !== 'DaemonSet' && dice.chance(0.4))
    .map(({ metadata, spec }) => {
      const { app } = spec.template.metadata.labels;
      return disruptionBudget(dice, metadata.name, name, dice.chance(0.8) ? spec.selector.matchLabels : { app });
    });
  await world.add(budgets);
  return { nodes: scene.nodes, workloads };
}

const podsOn = (world, name) => [...world.pods.values()].filter(({ spec }) => spec.nodeName === name);

async function drain(world, node, workloads, quietMs) {
  const { name } = node.metadata;
  // The lab has no node lifecycle controller to add this taint.
  await world.api.patch(node, { spec: { unschedulable: true, taints: [...(node.spec.taints ?? []), CORDONED] } });
  await sleep(300);
  const original = podsOn(world, name).map(({ metadata }) => metadata.uid);
  let ended = null;
  const child = execFile(
    'kubectl',
    ['drain', name, '--ignore-daemonsets', '--delete-emptydir-data'],
    (error, _, stderr) => {
      ended = { isBlocked: error !== null, stderr };
    },
  );
  let progress = { left: original.length, at: Date.now() };
  while (!ended) {
    await sleep(100);
    const left = podsOn(world, name).filter(({ metadata }) => original.includes(metadata.uid)).length;
    if (left < progress.left) progress = { left, at: Date.now() };
    if (Date.now() > progress.at + GIVE_UP_MS) child.kill();
  }
  await sleep(400);
  const { isStuck, observed } = await outcomeOf(world, workloads, quietMs);
  return {
    isStuck: isStuck || ended.isBlocked,
    observed: [`kubectl drain ${name}: ${ended.stderr.trim()}`, ...observed],
  };
}

/** What `what-if` says, once the cluster is at rest. Undefined if it does not come to rest. */
async function predict(world, workloads, kind, nodes) {
  if (workloads.length === 0 || (await outcomeOf(world, workloads, QUIET_MS)).isStuck) return undefined;
  // The disruption controller counts the pods a moment later.
  await sleep(400);
  const cluster = await world.snapshot();
  const { findings } = await (await library()).whatIf(kind, { nodes: nodes.map(({ metadata }) => metadata.name) });

  return { cluster, apply: [], findings, quietMs: findings.length === 0 ? LONG_QUIET_MS : QUIET_MS };
}

export async function drainScenario(dice, world, name, record) {
  const { nodes, workloads } = await populate(dice, world, name);
  const isEvictable = ({ metadata }) => metadata.ownerReferences[0].kind !== 'DaemonSet';
  for (let step = 0; step < DRAINS_PER_CLUSTER; step++) {
    const used = nodes.filter(({ metadata }) => podsOn(world, metadata.name).some(isEvictable));
    const node = dice.pick(...used);
    const said = node && (await predict(world, workloads, 'drain', [node]));
    if (!said) return;
    record(step, { ...said, group: DRAINS, ...(await drain(world, node, workloads, said.quietMs)) });
    await world.api.patch(node, {
      spec: { unschedulable: node.spec.unschedulable ?? null, taints: node.spec.taints ?? null },
    });
  }
}

async function replace(dice, world, nodes, workloads, quietMs) {
  for (const old of nodes) {
    const name = `${old.metadata.name}-new`;
    const labels = { ...old.metadata.labels, [HOST]: name };
    const fresh = { ...old, metadata: { ...old.metadata, name, labels }, spec: { taints: old.spec.taints } };
    const { spec } = await world.api.get({ kind: 'CSINode', metadata: old.metadata });
    await world.add([fresh, { ...csiNode(dice, fresh.metadata), spec }]);
    await outcomeOf(world, workloads, QUIET_MS / 3);
    const drained = await drain(world, old, workloads, quietMs);
    if (drained.isStuck) return drained;
    await world.api.remove(old);
    // Stands in for the pod garbage collector, which takes a minute.
    await until('the pods of the old node to go', async () => {
      await sleep(300);
      const left = podsOn(world, old.metadata.name);
      await Promise.all(left.map(world.api.remove));
      return left.length === 0;
    });
  }
  return outcomeOf(world, workloads, quietMs);
}

export async function replacementScenario(dice, world, name, record) {
  const { nodes, workloads } = await populate(dice, world, name);
  const chosen = nodes.filter((node) => dice.chance(0.7) && podsOn(world, node.metadata.name).length > 0);
  const said = chosen.length > 0 && (await predict(world, workloads, 'replace', chosen));
  if (!said) return;
  const outcome = await replace(dice, world, chosen, workloads, said.quietMs);
  const observed = [`replace ${chosen.map(({ metadata }) => metadata.name).join(' ')}`, ...outcome.observed];
  record('all', { ...said, group: REPLACEMENTS, ...outcome, observed });
}
