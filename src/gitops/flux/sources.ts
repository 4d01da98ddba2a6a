// Finds the content of a Flux source in this repository. Upstream: fluxcd/source-controller,
// api/v1/gitrepository_types.go; fluxcd/source-watcher, docs/spec/v1beta1/artifactgenerators.md.

import { posix } from 'node:path';
import type { KubeObject } from '../../kube/types.js';
import { fieldsOf, mapsOf, textOf, valueAt } from '../../util/json.js';
import { type KnownObjects, type Reference, referenceFrom } from '../gitops-resource.js';
import { type RenderTask, Unrenderable } from '../render-task.js';
import { findSourcePath, isMainLine, isOwnUrl, repositoryName, type SourcePath } from '../source-match.js';

/** What `flux bootstrap` calls the source that the cluster follows. */
const BOOTSTRAP_SOURCE = 'flux-system';

/**
 * A source must be found before a resource that uses it is rendered. The bootstrap source is the exception, because it
 * need not be in the repository.
 */
export function neededSource(source: Reference): Reference[] {
  return source.name === BOOTSTRAP_SOURCE ? [] : [source];
}

/** Finds a path of a Flux source in this repository. */
export async function findInSource(
  task: RenderTask,
  known: KnownObjects,
  source: Reference,
  path: string,
): Promise<SourcePath> {
  const [actual, actualPath] = source.kind === 'ExternalArtifact' ? copiedFrom(known, source, path) : [source, path];
  return findSourcePath(task, actualPath, `${actual.kind} ${actual.name}`, await isOwnSource(task, known, actual));
}

async function isOwnSource(task: RenderTask, known: KnownObjects, source: Reference): Promise<boolean | undefined> {
  if (source.name === BOOTSTRAP_SOURCE) return true;
  const spec = fieldsOf(known.find(source)?.spec);
  const url = textOf(spec.url);
  // An OCI artifact or a bucket may well be a published copy of this repository.
  if (source.kind !== 'GitRepository' || !url) return undefined;
  const revision = textOf(Object.values(fieldsOf(spec.ref)).at(-1));
  const bootstrap = textOf(valueAt(known.find({ kind: source.kind, name: BOOTSTRAP_SOURCE }), 'spec', 'url'));
  if (!bootstrap) return isOwnUrl(task.tree, url, revision);
  if (repositoryName(bootstrap) === repositoryName(url)) return isMainLine(revision) || undefined;
  return (await isOwnUrl(task.tree, url)) ? isOwnUrl(task.tree, url, revision) : false;
}

/** Follows an ArtifactGenerator's copy of a whole folder back to its source. */
function copiedFrom(known: KnownObjects, artifact: Reference, path: string): [Reference, string] {
  const wanted = posix.join('/', path, '/');
  const generator = known.find(artifact);
  const { artifacts, sources } = fieldsOf(generator?.spec);
  for (const { from, to } of mapsOf(mapsOf(artifacts).find(({ name }) => name === artifact.name)?.copy)) {
    const [, alias, folder] = /^@([^/]+)\/([^*]*\/|)(?:\*\*)?$/.exec(textOf(from) ?? '') ?? [];
    const target = posix.join('/', textOf(to)?.replace(/^@artifact/, '') ?? '', '/');
    const source = mapsOf(sources).find((entry) => entry.alias === alias);
    if (!generator || folder === undefined || !source || !wanted.startsWith(target)) continue;
    return [referenceFrom(generator, source), posix.join(folder, wanted.slice(target.length))];
  }
  throw new Unrenderable(`its source, ExternalArtifact ${artifact.name}, is not a folder of this repository`);
}

/** The entries of a ConfigMap or Secret. The value of an encrypted entry is undefined. */
export function entriesOf(object: KubeObject): Map<string, string | undefined> {
  const entries = new Map<string, string | undefined>();
  for (const field of ['data', 'stringData']) {
    for (const [key, written] of Object.entries(fieldsOf(object[field]))) {
      const text = String(written);
      const isEncoded = object.kind === 'Secret' && field === 'data';
      if (text.startsWith('ENC[') || (isEncoded && /[^\w+/=\s]/.test(text))) entries.set(key, undefined);
      else entries.set(key, isEncoded ? Buffer.from(text, 'base64').toString() : text);
    }
  }
  return entries;
}
