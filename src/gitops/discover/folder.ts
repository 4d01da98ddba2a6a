import { dirname } from 'node:path';
import { parseDocuments } from '../../sources/files/documents.js';
import { withoutZeros } from '../../sources/files/text.js';
import { type RenderTask, readShown } from '../render-task.js';
import { foldersUpFrom } from '../tree.js';
import type { Draft } from '../types.js';
import { walk } from './walk.js';

export interface FolderContent {
  /** The files that look like manifests, except those inside a chart or under a kustomization. */
  files: string[];
  /** Only the outermost kustomizations. */
  kustomizations: string[];
  scripts: string[];
}

/** What Flux or Argo CD finds in a folder that has no kustomization of its own. */
export function contentOf(task: RenderTask, folder: string): FolderContent {
  const found = walk(task.tree, folder);
  for (const error of found.errors) task.fail(error);
  const owners = new Set([...found.kustomizations, ...found.charts]);
  const isOwned = (path: string): boolean =>
    [...foldersUpFrom(dirname(path))].some((above) => owners.has(above) && above !== folder);
  return {
    files: found.files.filter(
      (file) => !isOwned(file) && /\bkind["']?\s*:/.test(withoutZeros(readShown(task.tree, file))),
    ),
    kustomizations: found.kustomizations.filter((inner) => !isOwned(inner)),
    scripts: found.scripts.filter((file) => file.endsWith('.jsonnet')),
  };
}

/** Reads plain manifests. A broken one does not hide the others. */
export function readPlainFiles(task: RenderTask, files: readonly string[]): Draft[] {
  return files.flatMap((file) => {
    task.used.add(file);
    const text = readShown(task.tree, file);
    const { documents, errors } = parseDocuments(text, task.tree.shown(file));
    if (errors.length > 0) task.failInPart(errors, task.tree.shown(file), text);
    return documents;
  });
}
