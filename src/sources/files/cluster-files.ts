import { toLiveFact } from '../../cluster/apply/ownership.js';
import type { Fact } from '../../cluster/facts/fact.js';
import type { ClusterView } from '../../cluster/view.js';
import type { KubeObject } from '../../kube/types.js';
import { InputError } from '../../util/errors.js';
import { isMap } from '../../util/json.js';
import { addSnapshot, isSnapshot, type SnapshotExtras } from '../snapshot/read.js';
import { type Document, parseDocuments } from './documents.js';
import { LARGEST_CLUSTER_FILE_BYTES } from './limits.js';
import { manifestsIn } from './manifests.js';
import { displayName, readInput } from './text.js';

export interface ReadSnapshot extends SnapshotExtras {
  file: string;
}

/**
 * Puts snapshots and the output of `kubectl get -o yaml|json` into the view. `onObject` gets each whole object of
 * kubectl's output. Rejects with an InputError.
 */
export async function readClusterFiles(
  paths: readonly string[],
  view: ClusterView,
  namespace = 'default',
  onObject?: (fact: Fact, raw: KubeObject) => void,
): Promise<ReadSnapshot[]> {
  const read: ReadSnapshot[] = [];
  for (const path of paths) {
    const file = displayName(path);
    const { documents, errors } = parseDocuments(await readInput(path, LARGEST_CLUSTER_FILE_BYTES), file);
    if (errors[0]) throw errors[0];
    const snapshots = documents.map(({ value }) => value).filter(isSnapshot);
    const ages = snapshots.map((snapshot) => ({ file, ...addSnapshot(snapshot, file, view) }));
    const listings = documents.filter(({ value }) => !isSnapshot(value));
    for (const raw of ages.length === 0 || listings.length > 0 ? objectsIn(listings, file) : []) {
      const fact = toLiveFact(raw, namespace, view.declaredWorkloads);
      addListed([fact], view);
      onObject?.(fact, raw);
    }
    read.push(...ages);
  }
  return read;
}

function objectsIn(documents: readonly Document[], file: string): KubeObject[] {
  const { manifests, errors } = manifestsIn(documents);
  if (errors[0]) throw errors[0];
  const isList = documents.some(({ value }) => isMap(value) && value.items !== undefined);
  if (manifests.length === 0 && !isList) {
    throw new InputError('it is neither a snapshot nor the output of kubectl get -o yaml or -o json', { file });
  }
  return manifests.map(({ object }) => object);
}

/**
 * kubectl's output does not say what was requested, so it covers a kind only in the namespaces where it has an object.
 */
export function addListed(facts: readonly Fact[], view: ClusterView): void {
  for (const fact of facts) {
    view.put(fact);
    view.coverage.cover(fact.kind, fact.namespace);
  }
}
