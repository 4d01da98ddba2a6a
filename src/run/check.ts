import { readChanges } from '../gitops/changes.js';
import type { Report } from '../report/report.js';
import { STANDARD_INPUT } from '../sources/files/text.js';
import { InputError } from '../util/errors.js';
import { type CheckedChange, checkChange } from './check-change.js';
import { reportOf } from './check-report.js';
import type { CheckSettings } from './check-settings.js';
import type { Runtime } from './runtime.js';
import { openRuntime } from './runtime.js';

function refuseContradictions(
  paths: readonly string[],
  { live, cluster = [], kubeconfig, context, base, failOnUnchecked }: CheckSettings,
): void {
  if (failOnUnchecked && base === undefined) throw new InputError('--fail-on-unchecked needs --base');
  if (live && cluster.length > 0) throw new InputError('--live and --cluster both give the cluster view: choose one');
  if (!live && (kubeconfig ?? context) !== undefined) {
    throw new InputError(`--${kubeconfig === undefined ? 'context' : 'kubeconfig'} needs --live`);
  }
  if ([...paths, ...cluster].filter((path) => path === STANDARD_INPUT).length > 1) {
    throw new InputError('standard input (-) can be read only once');
  }
}

/** Reads, reviews and reports. A broken manifest is in the report; a broken policy or cluster view throws. */
export async function runCheck(paths: readonly string[], settings: CheckSettings): Promise<Report> {
  refuseContradictions(paths, settings);
  const runtime = await openRuntime(settings, { probesLoopback: true });
  try {
    const namespace = settings.namespace ?? runtime.cluster.client?.namespace;
    return await checkPaths(paths.length > 0 ? paths : ['.'], { ...settings, namespace }, runtime);
  } finally {
    runtime.close();
  }
}

async function checkPaths(paths: readonly string[], settings: CheckSettings, runtime: Runtime): Promise<Report> {
  const { namespace } = settings;
  const { cluster } = runtime;
  const input = await readChanges(paths, {
    ...settings,
    variables: settings.var,
    clusterVersions: cluster.versions,
  });
  const objects = input.changes.flatMap((change) => [...change.objects, ...change.deleted]);
  const used = new Set(objects.map(({ raw }) => raw.metadata?.namespace || namespace || 'default'));
  await cluster.read({ fallbackNamespaces: [...used] });
  const checked: CheckedChange[] = [];
  for (const change of input.changes) checked.push(await checkChange(change, runtime, namespace));
  return reportOf(checked, { ...input, notChecked: [...input.notChecked, ...cluster.notChecked] }, settings);
}
