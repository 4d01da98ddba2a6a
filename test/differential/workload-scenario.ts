import { setTimeout as sleep } from 'node:timers/promises';
import { LONG_QUIET_MS, outcomeOf, QUIET_MS } from './outcome.js';
import { buildCluster, randomPod, tryPod } from './pod-scenario.js';
import { randomBudget, randomUpdate, randomWorkload } from './workloads.js';
import { findingsOn, WORKLOAD_KINDS } from './world.js';

export const INSTALLS = 'New workloads';
const UPDATES = 'Updates';
const INSTALLS_PER_CLUSTER = 4;
const MOST_UPDATES = 3;

/** Installs a workload, or two at once, and updates it for as long as that works. */
async function lifeOf(dice, world, scene, record) {
  const versions = [dice.several(1, dice.pick(1, 1, 2), (index) => randomWorkload(dice, scene, `w${index}`))];
  while (versions.length <= MOST_UPDATES) versions.push(versions.at(-1).map((one) => randomUpdate(dice, scene, one)));
  for (const [step, workloads] of versions.entries()) {
    // The quota controller gives back what deleted pods held a moment later.
    await sleep(300);
    const cluster = await world.snapshot();
    const findings = findingsOn(cluster, workloads);
    await Promise.all(workloads.map((one) => (step === 0 ? world.api.create(one) : world.api.update(one))));
    const outcome = await outcomeOf(world, workloads, findings.length === 0 ? LONG_QUIET_MS : QUIET_MS);
    record(step, { group: step === 0 ? INSTALLS : UPDATES, cluster, apply: workloads, findings, ...outcome });
    if (outcome.isStuck) return;
  }
}

/** One life after another in a cluster. Claims stay, as they do when a StatefulSet is deleted. */
export async function workloadScenario(dice, world, name, record) {
  const scene = await buildCluster(dice, world, name);
  const residents = dice.several(0, 4, (index) => randomPod(dice, scene, `resident-${index}`, 0.6));
  for (const pod of residents) await tryPod(world, pod);
  if (dice.chance(0.35)) await world.add(randomBudget(dice, name));
  for (let life = 0; life < INSTALLS_PER_CLUSTER; life++) {
    await lifeOf(dice, world, scene, (step, verdict) => record(`life${life}.${step}`, verdict));
    const isOwned = ({ kind, metadata }) => WORKLOAD_KINDS.includes(kind) || metadata.ownerReferences;
    await world.removeAll([...WORKLOAD_KINDS, 'Pod', 'PersistentVolumeClaim'], isOwned);
  }
}
