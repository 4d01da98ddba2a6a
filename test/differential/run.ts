import { ADMISSIONS, admissionScenario } from './admission-scenario.js';
import { connect } from './api.js';
import { DEVICES, deviceScenario } from './device-scenario.js';
import { DRAINS, drainScenario, REPLACEMENTS, replacementScenario } from './drain-scenario.js';
import { MOUNTS, mountScenario } from './mount-scenario.js';
import { CLASSES } from './placement.js';
import { PODS, podScenario } from './pod-scenario.js';
import { OPERATIONS, productionScenario } from './production-scenario.js';
import { diceFor } from './random.js';
import { STORAGE } from './storage.js';
import { Tally } from './tally.js';
import { startWebhooks } from './webhooks.js';
import { INSTALLS, workloadScenario } from './workload-scenario.js';
import { World } from './world.js';

const FAMILIES = {
  admissions: { scenario: admissionScenario, group: ADMISSIONS },
  pods: { scenario: podScenario, group: PODS },
  workloads: { scenario: workloadScenario, group: INSTALLS },
  drains: { scenario: drainScenario, group: DRAINS },
  replacements: { scenario: replacementScenario, group: REPLACEMENTS },
  devices: { scenario: deviceScenario, group: DEVICES },
  mounts: { scenario: mountScenario, group: MOUNTS },
  operations: { scenario: productionScenario, group: OPERATIONS, atOnce: 6, needsWebhooks: true },
};

/** Runs each family's scenarios until it has as many verdicts as `sizes` asks for, or only the scenario named. */
export async function runDifferential({ seed, sizes, only, folder, onProgress }) {
  const api = connect();
  const tally = new Tally(folder);
  const shared = await Promise.all([...CLASSES, ...STORAGE].map((object) => api.create(object)));
  // Namespaces stay, so no name is used twice.
  const suffix = Date.now().toString(36).slice(-4);
  const play = async (family, index, webhooks) => {
    const id = `${family}-${index}`;
    const world = new World(api);
    const record = (step, verdict) => tally.add({ id: `${id}/${step}`, ...verdict });
    try {
      await FAMILIES[family].scenario(diceFor(`${seed}/${id}`), world, `${id}-${suffix}`, record, { webhooks });
    } catch (cause) {
      throw new Error(`scenario ${id} of seed ${seed} broke: ${cause.message}`, { cause });
    } finally {
      await world.clear();
    }
    onProgress?.(id, tally);
  };
  try {
    const [onlyFamily, onlyIndex] = only?.split('-') ?? [];
    for (const [family, { group, atOnce = 1, needsWebhooks }] of Object.entries(FAMILIES)) {
      if (only ? family !== onlyFamily : !(sizes[family] > 0)) continue;
      const webhooks = needsWebhooks ? await startWebhooks(api) : undefined;
      let index = 0;
      const playOn = async () => {
        while (tally.count(group) < sizes[family]) await play(family, index++, webhooks);
      };
      const playing = only ? play(family, onlyIndex, webhooks) : Promise.all(Array.from({ length: atOnce }, playOn));
      await playing.finally(() => webhooks?.stop());
    }
  } finally {
    await Promise.all(shared.map(api.remove));
    api.close();
  }
  return tally;
}
