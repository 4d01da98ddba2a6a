import { ClusterView } from '../cluster/view.js';
import { readChanges } from '../gitops/changes.js';
import type { Report } from '../report/report.js';
import { readClusterFiles } from '../sources/files/cluster-files.js';
import { listedObjects } from '../sources/files/listed-objects.js';
import { STANDARD_INPUT } from '../sources/files/text.js';
import type { LoadedPolicy } from '../sources/policy-file/load.js';
import { ageNote } from '../sources/snapshot/read.js';
import { InputError } from '../util/errors.js';
import { type CheckedChange, checkChange } from './check-change.js';
import type { LiveCluster } from './check-live.js';
import { reportOf } from './check-report.js';
import { createReviewer, policyOf } from './check-reviewer.js';
import type { CheckSettings } from './check-settings.js';

function refuseContradictions(
  paths: readonly string[],
  { live, cluster = [], kubeconfig, context }: CheckSettings,
): void {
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
  const policy = await policyOf(settings);
  const live = settings.live ? await (await import('./check-live.js')).openLiveCluster(settings) : undefined;
  try {
    return await checkPaths(
      paths.length > 0 ? paths : ['.'],
      { ...settings, namespace: settings.namespace ?? live?.namespace },
      policy,
      live,
    );
  } finally {
    live?.close();
  }
}

async function checkPaths(
  paths: readonly string[],
  settings: CheckSettings,
  policy: LoadedPolicy,
  live?: LiveCluster,
): Promise<Report> {
  const view = new ClusterView();
  view.coverage.assumeComplete = settings.assumeComplete ?? false;
  const listed = settings.probeRegistries ? listedObjects() : undefined;
  const snapshots = await readClusterFiles(settings.cluster ?? [], view, settings.namespace, listed?.keep);
  const reading = await readChanges(paths, { ...settings, variables: settings.var });
  await live?.readInto(view, reading.changes, policy.declared);

  const reviewer = await createReviewer(policy, view, settings, live?.readObject ?? listed?.read);
  try {
    const checked: CheckedChange[] = [];
    for (const change of reading.changes) checked.push(await checkChange(change, reviewer, settings.namespace));
    const ages = snapshots.map(({ file, takenAt }) => ageNote(file, takenAt, Date.now()));
    return reportOf(checked, { ...reading, notChecked: [...reading.notChecked, ...ages] }, settings);
  } finally {
    reviewer.close();
  }
}
