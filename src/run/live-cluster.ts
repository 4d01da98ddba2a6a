import type { ClusterVersions } from '../cluster/version.js';
import type { ClusterView } from '../cluster/view.js';
import { warmIndexes } from '../engine/warm.js';
import { connect } from '../sources/api/connect.js';
import { readApiVersions } from '../sources/api/discovery.js';
import { ClusterInformer } from '../sources/api/informer.js';
import { objectReader } from '../sources/api/object-reader.js';
import { readCluster } from '../sources/api/read-cluster.js';
import { readServerVersion } from '../sources/api/server-version.js';
import { readWarnings } from '../sources/api/warnings.js';
import type { ClusterOptions, ClusterSource, OpenCluster } from './cluster-source.js';

/** Loads the credentials, and sends no request yet. */
export async function openLiveCluster(
  view: ClusterView,
  source: ClusterSource,
  options: ClusterOptions,
): Promise<OpenCluster> {
  const { readSecrets } = source;
  const { customKinds, onObject } = options;
  const client = options.client ?? (await connect(source));
  let versions: Promise<ClusterVersions> | undefined;
  const cluster: OpenCluster = {
    view,
    asOf: Date.now(),
    notChecked: [],
    client,
    readObject: objectReader(client, { readSecrets }),
    versions() {
      versions ??= Promise.all([readServerVersion(client), readApiVersions(client)]).then(
        ([kubeVersion, apiVersions]) => ({ kubeVersion, apiVersions }),
      );
      return versions;
    },
    async read(scope = {}) {
      await readCluster(client, view, { ...scope, customKinds, readSecrets, onObject });
      if (options.readsWarnings) cluster.warnings = await readWarnings(client, view, scope);
    },
    watch(log) {
      // Create the indexes while the view is empty. They then fill as objects arrive, and not in one long pause.
      warmIndexes(view);
      return new ClusterInformer(client, view, { log, readSecrets, customKinds });
    },
    close: () => client.close(),
  };
  return cluster;
}
