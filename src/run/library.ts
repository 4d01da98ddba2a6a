import type { NotChecked } from '../checks/finding.js';
import type { UnreadInput } from '../cluster/view.js';
import { isDeployer } from '../gitops/gitops-kinds.js';
import { withoutReplaced } from '../gitops/to-change.js';
import { type JsonReport, jsonReport } from '../report/json.js';
import { FAIL_ON_LEVELS } from '../report/threshold.js';
import type { Manifest } from '../sources/files/manifests.js';
import { readManifests } from '../sources/files/manifests.js';
import { InputError } from '../util/errors.js';
import { isMap } from '../util/json.js';
import type { JsonWhatIfReport } from '../what-if/report.js';
import { jsonWhatIfReport } from '../what-if/report.js';
import type { ScenarioKind } from '../what-if/types.js';
import { runCheck } from './check.js';
import { checkChange } from './check-change.js';
import { reportOf } from './check-report.js';
import type { CheckSettings } from './check-settings.js';
import { openRuntime } from './runtime.js';
import type { WhatIfSettings } from './what-if.js';
import { runWhatIf } from './what-if.js';

export interface CheckerOptions
  extends Pick<CheckSettings, 'assumeComplete' | 'kubeVersion' | 'namespace' | 'policy' | 'failOn' | 'showExcused'> {
  /** The objects that exist already. Like the output of `kubectl get`, they cover only their kinds and namespaces. */
  cluster?: readonly object[];
}

export interface Checker {
  /** Evaluates objects that are applied together. Neither they nor the cluster view are changed. */
  check(objects: readonly object[]): Promise<JsonReport>;
}

function refuseUnknownLevel({ failOn = 'deny' }: Pick<CheckSettings, 'failOn'>): void {
  if (!FAIL_ON_LEVELS.includes(failOn)) throw new InputError(`failOn must be one of ${FAIL_ON_LEVELS.join(', ')}`);
}

/** Runs `podflight check`, and gives what `--output json` would print. */
export async function check(paths: readonly string[], options: CheckSettings = {}): Promise<JsonReport> {
  refuseUnknownLevel(options);
  return jsonReport(await runCheck(paths, options));
}

/** Copies the objects, and checks their types as for objects in a file. */
function validated(objects: readonly object[], name: string): Manifest[] {
  return objects.flatMap((object, index) => {
    const place = { file: `${name}[${index}]` };
    if (!isMap(object)) throw new InputError('it is not an object', place);
    const { manifests, errors, skipped } = readManifests(JSON.stringify(object), name);
    // A file may leave a ${VAR} for later, but these objects are final.
    const [variable] = manifests.flatMap(({ unresolved = [] }) => unresolved);
    const reason =
      errors[0]?.reason ??
      (variable && `${variable} holds an unresolved variable`) ??
      (Object.hasOwn(object, 'items') ? undefined : skipped);
    if (reason) throw new InputError(reason, place);
    return manifests.map((manifest) => ({ object: manifest.object, ...place, locate: () => place }));
  });
}

/** Objects in memory have no repository, so what a HelmRelease or the like deploys is not rendered. */
function unrendered({ object }: Manifest): UnreadInput {
  return { reason: `${object.kind} ${object.metadata?.name} was not rendered`, isUnrendered: true };
}

/** The engine for objects in memory. The policy is loaded and the cluster indexed once, for any number of checks. */
export async function createChecker({ cluster = [], ...settings }: CheckerOptions = {}): Promise<Checker> {
  refuseUnknownLevel(settings);
  const { namespace, policy, assumeComplete, kubeVersion } = settings;
  const listed = validated(cluster, 'cluster').map(({ object }) => object);
  const runtime = await openRuntime({ namespace, policy, assumeComplete, kubeVersion, objects: listed });
  return {
    async check(objects) {
      const notChecked: NotChecked[] = [];
      const manifests = withoutReplaced(validated(objects, 'objects'), namespace, notChecked);
      const sources = manifests.map(({ object, locate }) => ({ raw: object, locate }));
      const checked = await checkChange(
        { name: '', objects: sources, unreadInputs: manifests.filter(isDeployer).map(unrendered), deleted: [] },
        runtime,
        namespace,
      );
      return jsonReport(
        reportOf([checked], { notChecked, skipped: [], errors: [] }, { ...settings, allowEmpty: true }),
      );
    },
  };
}

/** Runs `podflight what-if`, and gives what `--output json` would print. Without `cluster`, it reads the live cluster. */
export async function whatIf(scenario: ScenarioKind, options: WhatIfSettings): Promise<JsonWhatIfReport> {
  refuseUnknownLevel(options);
  return jsonWhatIfReport(await runWhatIf(scenario, options));
}
