import { resolve } from 'node:path';
import { type Fields, listOf, mapsOf, textOf, textsOf, valueAt } from '../../util/json.js';
import { parseOrThrow, readDocuments } from '../render-task.js';
import { realPath } from '../tree.js';
import { type BuildDirectory, pathInScratch } from './build-directory.js';
import { isRemote } from './kustomization.js';

const NO_TARGET = /no matches for Id (\w+)\.[^/\s]*\/(\S+)\.[^.\s]+;/;
const NOTHING_TO_MERGE = /Kind:"(\w+)".*?Name:"([^"]+)".*? does not exist; cannot merge or replace/;

/**
 * A patch or a merging generator fails the build if its target is in a part that was left out. This removes the one
 * that kustomize's error names, and returns whether it was found.
 */
export function dropDangling(directory: BuildDirectory, stderr: string, scratch: string, rootFolder: string): boolean {
  const innermost = [...stderr.matchAll(/of path '([^']+)'/g)].at(-1)?.[1] ?? pathInScratch(scratch, rootFolder);
  const [folder, fields] = [...directory.kustomizations].find(([at]) => pathInScratch(scratch, at) === innermost) ?? [];
  if (!folder || !fields) return false;
  const [, kind, name] = NO_TARGET.exec(stderr) ?? [];
  if (kind && name) return dropPatch(directory, folder, fields, kind, name);
  const [, generated, generatedName] = NOTHING_TO_MERGE.exec(stderr) ?? [];
  if (!generated) return false;
  const list = `${generated.toLowerCase()}generator`;
  const generators = mapsOf(fields[list]);
  fields[list] = generators.filter((generator) => generator.name !== generatedName);
  return listOf(fields[list]).length < generators.length;
}

function dropPatch(directory: BuildDirectory, folder: string, fields: Fields, kind: string, name: string): boolean {
  let isDropped = false;
  /** The patch's other documents, or undefined if no document has the missing target. */
  const remainder = (documents: readonly unknown[]): unknown[] | undefined => {
    const rest = documents.filter(
      (patch) => valueAt(patch, 'kind') !== kind || valueAt(patch, 'metadata', 'name') !== name,
    );
    isDropped ||= rest.length < documents.length;
    return rest.length < documents.length ? rest : undefined;
  };
  const inFile = (target: string): unknown[] => {
    const path = resolve(folder, target);
    const made = directory.madeAt(path);
    const real = isRemote(target) ? undefined : realPath(path);
    return made ? [made] : real ? readDocuments(directory.task.tree, real).map(({ value }) => value) : [];
  };
  const inline = (text: string): unknown[] => parseOrThrow(text, '').map(({ value }) => value);

  fields.patchesstrategicmerge = textsOf(fields.patchesstrategicmerge).flatMap(
    (target) => remainder(inFile(target))?.map((patch) => directory.add(folder, patch)) ?? [target],
  );
  fields.patches = mapsOf(fields.patches).flatMap((entry) => {
    if (entry.target) return [entry];
    const path = textOf(entry.path);
    const rest = remainder(path ? inFile(path) : inline(textOf(entry.patch) ?? ''));
    return rest?.map((patch): Fields => ({ options: entry.options, path: directory.add(folder, patch) })) ?? [entry];
  });
  return isDropped;
}
