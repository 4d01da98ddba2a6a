import { type Dirent, readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileError, isManifestName } from '../../sources/files/text.js';
import type { InputError } from '../../util/errors.js';
import { CHART_FILE, holds, isKustomizationName, isWithin, realPath, statOf, type Tree } from '../tree.js';
import type { SkippedFile } from '../types.js';
import { isForOtherTool } from './other-tools.js';

const TOOL_FOLDERS = new Set(['.git', 'node_modules', '.terraform', '.venv']);
/** Folders of a chart that only helm can read. */
export const CHART_FOLDERS = new Set(['templates', 'charts', 'crds']);

export interface Walk {
  files: string[];
  kustomizations: string[];
  charts: string[];
  /** The files of tools that podflight does not run, such as Jsonnet. */
  scripts: string[];
  skipped: SkippedFile[];
  errors: InputError[];
}

/** Finds the YAML and JSON files, kustomizations and charts under a folder, each once and in a stable order. */
export function walk(tree: Tree, start: string, isExcluded?: (path: string) => boolean): Walk {
  const found: Walk = { files: [], kustomizations: [], charts: [], scripts: [], skipped: [], errors: [] };
  const seen = new Set<string>();
  const isNew = (path: string): boolean => seen.size < seen.add(path).size;

  function entriesOf(folder: string): Dirent[] {
    try {
      return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    } catch (error) {
      found.errors.push(fileError(error, tree.shown(folder)));
      return [];
    }
  }

  function visitFolder(folder: string): void {
    if (!isNew(folder)) return;
    const entries = entriesOf(folder);
    const isChart = entries.some(({ name }) => name === CHART_FILE);
    if (isChart) found.charts.push(folder);
    else if (entries.some(({ name }) => isKustomizationName(name))) found.kustomizations.push(folder);
    const prefix = join(folder, sep);
    for (const entry of entries) {
      const { name } = entry;
      if (TOOL_FOLDERS.has(name) || isKustomizationName(name) || isExcluded?.(prefix + name)) continue;
      if (isChart && (name === CHART_FILE || CHART_FOLDERS.has(name))) continue;
      if (entry.isSymbolicLink()) visitLink(prefix + name);
      else if (entry.isDirectory()) visitFolder(prefix + name);
      else if (isForOtherTool(name)) found.scripts.push(prefix + name);
      else if (entry.isFile() && isManifestName(name) && isNew(prefix + name)) found.files.push(prefix + name);
    }
  }

  function visitLink(link: string): void {
    const real = realPath(link);
    const stats = real === undefined ? undefined : statOf(real);
    if (!stats?.isDirectory() && !isManifestName(link)) return;
    const skip = (reason: string): number => found.skipped.push({ file: tree.shown(link), reason });
    if (real === undefined) skip('it is a symbolic link to nothing');
    else if (!holds(tree, real)) skip('it is a symbolic link that leads outside the repository');
    // A link to a parent folder is not followed: it would add everything beside the folder that was asked for.
    else if (stats?.isDirectory() && !isWithin(real, start)) visitFolder(real);
    else if (stats?.isFile() && isNew(real)) found.files.push(real);
  }

  visitFolder(start);
  return found;
}
