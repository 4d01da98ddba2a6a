import { type DeclaredFacts, producerKindsOf } from '../checks/declared.js';
import type { ClusterView } from '../cluster/view.js';
import type { SourceChange } from '../gitops/types.js';
import { connect } from '../sources/api/connect.js';
import { objectReader } from '../sources/api/object-reader.js';
import { readCluster } from '../sources/api/read-cluster.js';
import type { ObjectReader } from '../sources/registry/prober.js';
import type { CheckSettings } from './check-settings.js';

/** The cluster behind `--live`. It is only ever read. */
export interface LiveCluster {
  /** The context's. */
  namespace?: string;
  readObject: ObjectReader;
  readInto(view: ClusterView, changes: readonly SourceChange[], declared: DeclaredFacts): Promise<void>;
  close(): void;
}

export async function openLiveCluster(settings: CheckSettings): Promise<LiveCluster> {
  const client = await connect(settings);
  const namespace = settings.namespace ?? client.namespace;
  return {
    namespace: client.namespace,
    readObject: objectReader(client),
    close: () => client.close(),
    readInto(view, changes, declared) {
      const objects = changes.flatMap((change) => [...change.objects, ...change.deleted]);
      const used = new Set(objects.map(({ raw }) => raw.metadata?.namespace || namespace || 'default'));
      return readCluster(client, view, {
        customKinds: producerKindsOf(declared),
        fallbackNamespaces: [...used],
      });
    },
  };
}
