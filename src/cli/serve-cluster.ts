import type { Logger } from 'pino';
import { ClusterView } from '../cluster/view.js';
import { warmIndexes } from '../engine/warm.js';
import type { ApiClient } from '../sources/api/client.js';
import { connect } from '../sources/api/connect.js';
import { ClusterInformer, type KindStatus } from '../sources/api/informer.js';
import { objectReader } from '../sources/api/object-reader.js';
import { listedObjects } from '../sources/files/listed-objects.js';
import type { ObjectReader } from '../sources/registry/prober.js';
import type { ServeFlags } from './serve.js';
import type { ServedPolicy } from './serve-policy.js';

/** Where the webhook's facts come from. */
export interface ServedCluster {
  view: ClusterView;
  client?: ApiClient;
  readObject?: ObjectReader;
  /** Resolves once the view is whole. */
  sync(): Promise<void>;
  kinds(): KindStatus[];
}

export async function serveCluster(flags: ServeFlags, policy: ServedPolicy, log: Logger): Promise<ServedCluster> {
  const view = new ClusterView();
  if (flags.cluster) {
    const { readClusterFiles } = await import('../sources/files/cluster-files.js');
    const listed = flags.probeRegistries && flags.readSecrets ? listedObjects() : undefined;
    await readClusterFiles(flags.cluster, view, undefined, listed?.keep);
    view.coverage.assumeComplete = flags.assumeComplete ?? false;
    return { view, readObject: listed?.read, sync: async () => warmIndexes(view), kinds: () => [] };
  }
  const { readSecrets } = flags;
  const client = await connect(flags);
  const informer = new ClusterInformer(client, view, { log, readSecrets, customKinds: policy.producerKinds() });
  policy.onChange(() => informer.follow(policy.producerKinds()));
  // Built while the view is empty, the indexes fill up slice by slice and not in one long pause.
  warmIndexes(view);
  return {
    view,
    client,
    readObject: objectReader(client, { readSecrets }),
    sync: () => informer.start(),
    kinds: () => informer.statuses(),
  };
}
