import { toLiveFact } from '../cluster/apply/ownership.js';
import { ClusterView } from '../cluster/view.js';
import { WarningLog } from '../cluster/warnings.js';
import { warmIndexes } from '../engine/warm.js';
import { minorOf } from '../kube/version.js';
import { addListed, readClusterFiles } from '../sources/files/cluster-files.js';
import { listedObjects } from '../sources/files/listed-objects.js';
import { ageNote } from '../sources/snapshot/read.js';
import { InputError } from '../util/errors.js';
import type { ClusterOptions, ClusterSource, OpenCluster } from './cluster-source.js';

const EVENT = 'Event.core';

/** The one way to open a cluster, for every command and for the library. */
export async function openCluster(source: ClusterSource, options: ClusterOptions = {}): Promise<OpenCluster> {
  const view = new ClusterView();
  view.coverage.assumeComplete = source.assumeComplete ?? false;
  if (source.kubeVersion !== undefined && minorOf(source.kubeVersion) === undefined) {
    throw new InputError(`${JSON.stringify(source.kubeVersion)} is not a version of Kubernetes: write 1.34 or v1.34.3`);
  }
  view.declaredWorkloads = options.declaredWorkloads;
  view.statedVersion = source.kubeVersion;
  // The API client is slow to load, so only a live cluster loads it.
  if (source.live) return (await import('./live-cluster.js')).openLiveCluster(view, source, options);
  return openSavedCluster(view, source, options);
}

async function openSavedCluster(
  view: ClusterView,
  source: ClusterSource,
  options: ClusterOptions,
): Promise<OpenCluster> {
  const { cluster: files = [], objects = [], namespace, readSecrets = true } = source;
  const listed = options.servesProbes && readSecrets ? listedObjects() : undefined;
  const events = new WarningLog();
  addListed(
    objects.map((raw) => toLiveFact(raw, namespace, view.declaredWorkloads)),
    view,
  );
  const snapshots = await readClusterFiles(files, view, namespace, (fact, raw) => {
    if (fact.kind === EVENT) events.add(raw);
    listed?.keep(fact, raw);
    options.onObject?.(fact, raw);
  });
  const now = Date.now();
  const hasEvents = view.kinds().includes(EVENT) || snapshots.some(({ warnings }) => warnings);
  return {
    view,
    asOf: Math.min(now, ...snapshots.map(({ takenAt }) => takenAt)),
    warnings: hasEvents ? [...snapshots.flatMap(({ warnings = [] }) => warnings), ...events.current(view)] : undefined,
    notChecked: snapshots.map(({ file, takenAt }) => ageNote(file, takenAt, now)),
    readObject: listed?.read,
    read: async () => {},
    versions: async () => ({ kubeVersion: view.serverVersion, apiVersions: view.apiVersions }),
    watch: () => ({
      start: async () => warmIndexes(view),
      follow: () => {},
      statuses: () => [],
      giveUp: async () => {},
    }),
    close: () => {},
  };
}
