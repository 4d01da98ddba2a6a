// Traces built objects back to their files, by kustomize's origin annotation. Upstream: kubernetes-sigs/kustomize,
// api/resource/origin.go.

import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Location } from '../../sources/files/documents.js';
import { type Path, pathOf } from '../../sources/files/lines.js';
import { InputError } from '../../util/errors.js';
import { fieldsOf, isMap, listOf, textOf, valueAt } from '../../util/json.js';
import { readDocuments } from '../render-task.js';
import { realPath } from '../tree.js';
import type { Draft } from '../types.js';
import type { BuildDirectory } from './build-directory.js';
import type { Kustomization } from './kustomization.js';

const ORIGIN = 'config.kubernetes.io/origin';

interface Trace {
  draft: Draft;
  path: Path;
  /** The source has the whole path of the field. */
  isWritten: boolean;
  /** The source also has the same value as the built object. */
  isFinal: boolean;
}

/** Gives each built object a `locate` that finds the resource or patch in which a field is written. */
export function traceOrigins(directory: BuildDirectory, root: Kustomization, built: readonly Draft[]): Draft[] {
  const { tree } = directory.task;
  const parsed = new Map<string, readonly Draft[]>();

  function draftsIn(path: string): readonly Draft[] {
    const rendered = directory.rendered.get(path);
    if (rendered) return [rendered];
    const real = realPath(path) ?? path;
    try {
      // A manifest can set the annotation itself, so read only files that the build really used.
      const drafts = parsed.get(real) ?? (directory.task.used.has(real) ? readDocuments(tree, real) : []);
      parsed.set(real, drafts);
      return drafts;
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  }

  return built.map(({ value }): Draft => {
    const origin = takeOrigin(value);
    const source = origin === undefined ? undefined : resolve(root.folder, origin);
    const isLocal = source !== undefined && directory.has(source);
    const file = isLocal ? (directory.rendered.get(source)?.file ?? tree.shown(source)) : (root.place().file ?? '');
    const locate = (field: string | Path): Location => {
      const path = typeof field === 'string' ? pathOf(field) : field;
      const own = closestMatch(isLocal ? draftsIn(source) : [], value);
      const names = [nameOf(value), nameOf(own?.value)];
      const patches = directory.patches.flatMap(draftsIn).filter((patch) => {
        return valueAt(patch.value, 'kind') === valueAt(value, 'kind') && names.includes(nameOf(patch.value));
      });
      const traces = [...(own ? [own] : []), ...patches].map((draft) => trace(draft, value, path));
      const best =
        traces.find(({ isFinal }) => isFinal) ??
        traces.findLast(({ draft, isWritten }) => isWritten && draft === own) ??
        traces.find(({ isWritten }) => isWritten) ??
        (own && traces[0]);
      return best ? best.draft.locate(best.path) : { file };
    };
    return { value, file, locate };
  });
}

/** Removes kustomize's origin annotation from the object, and returns the local path in it. */
function takeOrigin(object: unknown): string | undefined {
  const metadata = fieldsOf(valueAt(object, 'metadata'));
  const { [ORIGIN]: note, ...annotations } = fieldsOf(metadata.annotations);
  if (typeof note !== 'string') return undefined;
  metadata.annotations = annotations;
  if (Object.keys(annotations).length === 0) delete metadata.annotations;
  return /^repo: /m.test(note) ? undefined : /^(?:path|configuredIn): ['"]?(.*?)['"]?$/m.exec(note)?.[1];
}

function nameOf(object: unknown): string {
  return textOf(valueAt(object, 'metadata', 'name')) ?? '';
}

/** Finds the source of a built object. The build may have added a prefix and a suffix to its name. */
function closestMatch(drafts: readonly Draft[], built: unknown): Draft | undefined {
  const ofKind = drafts.filter(({ value }) => valueAt(value, 'kind') === valueAt(built, 'kind'));
  if (ofKind.length === 1) return ofKind[0];
  return ofKind
    .filter(({ value }) => nameOf(built).includes(nameOf(value)))
    .sort((a, b) => nameOf(b.value).length - nameOf(a.value).length)[0];
}

/** Follows a field of the built object through a source. Patches reorder lists, so items are matched by name. */
function trace(draft: Draft, built: unknown, path: Path): Trace {
  const found: (string | number)[] = [];
  let [written, final] = [draft.value, built];
  for (const step of path) {
    final = Array.isArray(final) ? final[Number(step)] : fieldsOf(final)[step];
    const key = Array.isArray(written) ? indexOfItem(written, final, Number(step)) : step;
    written = Array.isArray(written) ? written[Number(key)] : fieldsOf(written)[key];
    if (written === undefined) return { draft, path: found, isWritten: false, isFinal: false };
    found.push(key);
  }
  return { draft, path: found, isWritten: true, isFinal: isDeepStrictEqual(written, final) };
}

function indexOfItem(items: unknown, wanted: unknown, position: number): number {
  const key = ['name', 'containerPort'].find((candidate) => isMap(wanted) && candidate in wanted);
  return key ? listOf(items).findIndex((item) => valueAt(item, key) === valueAt(wanted, key)) : position;
}
