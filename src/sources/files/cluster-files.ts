import { createReadStream, statSync } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { toLiveFact } from '../../cluster/apply/ownership.js';
import type { Fact } from '../../cluster/facts/fact.js';
import type { ClusterView } from '../../cluster/view.js';
import type { KubeObject } from '../../kube/types.js';
import { InputError } from '../../util/errors.js';
import { isMap, valueAt } from '../../util/json.js';
import { LARGEST_SNAPSHOT_BYTES } from '../snapshot/format.js';
import { addSnapshot, isSnapshot, type SnapshotExtras } from '../snapshot/read.js';
import { isInWrittenLayout, streamSnapshot } from '../snapshot/stream.js';
import { type Document, parseDocuments } from './documents.js';
import { LARGEST_CLUSTER_FILE_BYTES } from './limits.js';
import { manifestsIn } from './manifests.js';
import { atMost, decodeText, displayName, fileError, STANDARD_INPUT, tooLarge } from './text.js';

/** Enough of a file to hold a snapshot's header. */
const START_BYTES = 512 * 1024;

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
  let objects = 0;
  for (const path of paths) {
    const file = displayName(path);
    const content = await contentOf(path, view).catch((error: unknown) => {
      throw fileError(error, file);
    });
    if (typeof content !== 'string') {
      read.push({ file, ...content });
      continue;
    }
    const { documents, errors } = parseDocuments(content, file);
    if (errors[0]) throw errors[0];
    const snapshots = documents.map(({ value }) => value).filter(isSnapshot);
    const ages = snapshots.map((snapshot) => ({ file, ...addSnapshot(snapshot, file, view) }));
    const listings = documents.filter(({ value }) => !isSnapshot(value));
    for (const raw of ages.length === 0 || listings.length > 0 ? objectsIn(listings, file) : []) {
      const fact = toLiveFact(raw, namespace, view.declaredWorkloads);
      addListed([fact], view);
      onObject?.(fact, raw);
      objects++;
    }
    read.push(...ages);
  }
  if (paths.length > 0 && objects + read.length === 0 && !view.coverage.assumeComplete) {
    throw new InputError('the listing holds no object, so nothing could be checked against it', {
      file: paths.map(displayName).join(', '),
    });
  }
  return read;
}

/** The file's text. A snapshot as podflight wrote it goes straight into the view instead, because it can be very large. */
async function contentOf(path: string, view: ClusterView): Promise<string | SnapshotExtras> {
  const file = displayName(path);
  const stored: Readable = path === STANDARD_INPUT ? process.stdin : createReadStream(path);
  const stream = path.endsWith('.gz') ? pipeline(stored, createGunzip(), () => {}) : stored;
  const chunks: AsyncIterableIterator<Buffer> = stream.iterator({ destroyOnReturn: true });
  const first: Buffer[] = [];
  for (let size = 0; size < START_BYTES; ) {
    const { done, value } = await chunks.next();
    if (done) break;
    first.push(value);
    size += value.length;
  }
  async function* bytes(): AsyncGenerator<Buffer> {
    yield* first;
    yield* chunks;
  }
  if (isInWrittenLayout(Buffer.concat(first)))
    return streamSnapshot(atMost(bytes(), LARGEST_SNAPSHOT_BYTES, file), file, view);
  if (path !== STANDARD_INPUT && statSync(path).size > LARGEST_CLUSTER_FILE_BYTES)
    throw tooLarge(file, LARGEST_CLUSTER_FILE_BYTES);
  return decodeText(await buffer(atMost(bytes(), LARGEST_CLUSTER_FILE_BYTES, file)));
}

function objectsIn(documents: readonly Document[], file: string): KubeObject[] {
  const { manifests, errors } = manifestsIn(documents);
  if (errors[0]) throw errors[0];
  if (documents.some(({ value }) => valueAt(value, 'metadata', 'continue'))) {
    throw new InputError('it is one page of a longer listing: save all of it, as kubectl get does', { file });
  }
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
