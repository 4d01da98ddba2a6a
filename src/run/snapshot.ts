import { declaredKindsOf } from '../checks/declared.js';
import type { Kind } from '../cluster/kinds.js';
import { BUILT_IN_KINDS } from '../cluster/kinds.js';
import { kindsToRead } from '../sources/api/followed-kinds.js';
import { snapshotText } from '../sources/snapshot/write.js';
import { InputError } from '../util/errors.js';
import type { RuntimeSettings } from './runtime.js';
import { openRuntime } from './runtime.js';

export interface SnapshotSettings extends Pick<RuntimeSettings, 'kubeconfig' | 'context' | 'policy' | 'readSecrets'> {
  /** Only these namespaces. */
  namespace?: readonly string[];
}

export interface Snapshot {
  /** The file's text, in pieces. */
  text: Iterable<string>;
  /** Why each kind that is not in it could not be read. */
  leftOut: string[];
}

/** Reads the live cluster once. Rejects with an InputError if no kind could be read. */
export async function takeSnapshot({ namespace: namespaces, ...settings }: SnapshotSettings): Promise<Snapshot> {
  const { cluster, policy, close } = await openRuntime({ ...settings, live: true }, { readsWarnings: true });
  const { apiVersions } = await cluster.read({ namespaces }).then(cluster.versions).finally(close);
  cluster.view.apiVersions = apiVersions;
  const { view, warnings, asOf } = cluster;
  const wanted = kindsToRead({ customKinds: declaredKindsOf(policy().declared) });
  const leftOut = wanted.flatMap((kind) => view.coverage.trouble(kind)?.reason ?? []);
  if (Object.keys(BUILT_IN_KINDS).every((kind) => view.coverage.trouble(kind as Kind))) {
    throw new InputError(`nothing could be read, so no snapshot was written: ${leftOut[0]}`);
  }
  if (!warnings) leftOut.push('RBAC does not allow reading Events');
  return { text: snapshotText(view, wanted, new Date(asOf), warnings), leftOut };
}
