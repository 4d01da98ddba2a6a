import type { ImageLookup } from '../checks/images/image-facts.js';
import { refKey } from '../cluster/facts/meta.js';
import type { NodeFact } from '../cluster/facts/node.js';
import { ClusterView } from '../cluster/view.js';
import { engineOptions } from '../policy/review.js';
import type { FailOn } from '../report/threshold.js';
import { reachesThreshold } from '../report/threshold.js';
import { readClusterFiles } from '../sources/files/cluster-files.js';
import { distinct } from '../util/distinct.js';
import { InputError } from '../util/errors.js';
import { mapOf } from '../what-if/map.js';
import type { WhatIfReport } from '../what-if/report.js';
import type { NodeChoice } from '../what-if/scenarios.js';
import { scenariosOf } from '../what-if/scenarios.js';
import type { ScenarioResult } from '../what-if/simulate.js';
import { simulateScenario } from '../what-if/simulate.js';
import type { Scenario, ScenarioKind } from '../what-if/types.js';
import { SCENARIO_KINDS } from '../what-if/types.js';
import type { Runtime, RuntimeSettings } from './runtime.js';
import { NOT_PROBED, openRuntime } from './runtime.js';

/** The images of this many scenarios are probed together. */
const BATCH = 20;

/** The options of `podflight what-if`, each named after its flag. */
export interface WhatIfSettings extends NodeChoice, Omit<RuntimeSettings, 'objects'> {
  /** For `replace`: a file with the Node whose shape the new nodes have. */
  with?: string;
  /** By default, any finding fails. */
  failOn?: FailOn;
  showExcused?: boolean;
}

async function readNewNode(file: string): Promise<NodeFact> {
  const view = new ClusterView();
  await readClusterFiles([file], view);
  const [node, second] = view.list('Node');
  if (!node || second) throw new InputError('--with needs a file with exactly one Node', { file });
  if (!node.allocatable?.cpu || !node.allocatable.memory || !node.allocatable.pods) {
    throw new InputError('the Node needs status.allocatable with cpu, memory and pods', { file });
  }
  return node;
}

/** Runs the scenarios on a cluster that has been read. */
export async function simulateAll(
  runtime: Runtime,
  kind: ScenarioKind,
  scenarios: readonly Scenario[],
  { newNode, namespace, onProgress }: { newNode?: NodeFact; namespace?: string; onProgress?: (status: string) => void },
): Promise<ScenarioResult[]> {
  const policy = runtime.policy();
  const now = Date.now();
  const results: ScenarioResult[] = [];
  for (let done = 0; done < scenarios.length; done += BATCH) {
    const simulateBatch = (images?: ImageLookup): ScenarioResult[] =>
      scenarios.slice(done, done + BATCH).map((scenario, index) => {
        onProgress?.(`trying ${scenario.name}: ${done + index + 1} of ${scenarios.length}`);
        const options = { ...engineOptions(policy, { entryPoint: 'audit', now }, images), rules: [] };
        return simulateScenario(
          kind,
          scenario,
          { view: runtime.cluster.view, options, newNode },
          { policy, now, namespace },
        );
      });
    results.push(...(await runtime.resolve(simulateBatch)));
  }
  return results;
}

export async function runWhatIf(
  kind: ScenarioKind,
  settings: WhatIfSettings & { drawsNodes?: boolean },
  onProgress?: (status: string) => void,
): Promise<WhatIfReport> {
  const { namespace, each, failOn = 'possible', showExcused } = settings;
  if (!SCENARIO_KINDS.includes(kind)) throw new InputError(`the scenario must be one of ${SCENARIO_KINDS.join(', ')}`);
  if (settings.with !== undefined && kind !== 'replace') throw new InputError('--with is only for replace');
  const newNode = settings.with === undefined ? undefined : await readNewNode(settings.with);
  onProgress?.('reading the cluster');
  const runtime = await openRuntime({ ...settings, live: !settings.cluster }, { prefersInstalledPolicy: true });
  try {
    const { cluster, origin } = runtime;
    await cluster.read({ fallbackNamespaces: [namespace ?? cluster.client?.namespace ?? 'default'] });
    const results = await simulateAll(runtime, kind, scenariosOf(cluster.view, settings), {
      newNode,
      namespace,
      onProgress,
    });
    const gaps = distinct(
      results.flatMap(({ notChecked }) => notChecked),
      ({ check, object, reason }) => `${check} ${object && refKey(object)} ${reason}`,
    );
    return {
      kind,
      origin,
      asOf: cluster.asOf,
      each,
      scenarios: results.map(({ notChecked: _, findings, ...scenario }) => ({
        ...scenario,
        findings: findings
          .filter(({ action, excused }) => action !== 'off' || (showExcused && excused !== undefined))
          .map((finding) => ({ ...finding, fails: reachesThreshold(finding, failOn) })),
      })),
      notChecked: [...gaps, ...(settings.probeRegistries ? [] : [NOT_PROBED]), ...cluster.notChecked],
      map: settings.drawsNodes ? mapOf(cluster.view, results) : undefined,
    };
  } finally {
    runtime.close();
  }
}
