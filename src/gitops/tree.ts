import { existsSync, realpathSync, type Stats, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { InputError, type Place } from '../util/errors.js';

const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
export const CHART_FILE = 'Chart.yaml';

/** The files of one repository, in the work tree or at a revision. All paths have their symbolic links resolved. */
export interface Tree {
  root: string;
  /** The git work tree that these files are in, or were copied from. Without one, `root` is a guess. */
  checkout?: string;
  /** The path as reports show it. */
  shown(path: string): string;
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Whether a path is part of the repository. `.git` is not: in CI it often holds a token. */
export function holds({ root }: Tree, path: string): boolean {
  return isWithin(root, path) && !/(^|[\\/])\.git([\\/]|$)/i.test(path.slice(root.length));
}

/** The folder itself, then each one above it. */
export function* foldersUpFrom(folder: string): Generator<string> {
  for (let at = folder; ; at = dirname(at)) {
    yield at;
    if (dirname(at) === at) return;
  }
}

export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function isFolder(path: string): boolean {
  return statOf(path)?.isDirectory() ?? false;
}

export function isKustomizationName(name: string): boolean {
  return KUSTOMIZATION_NAMES.includes(name);
}

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => statOf(file)?.isFile());
}

export function isChart(folder: string): boolean {
  return existsSync(join(folder, CHART_FILE));
}

/** The real path of what a file refers to, or undefined if there is none. Throws if it leaves the repository. */
export function resolveInside(tree: Tree, from: string, target: string, place: Place): string | undefined {
  const path = resolve(from, target);
  const real = realPath(path);
  if (!holds(tree, real ?? path)) throw leavesRepository(target, place);
  return real;
}

export function leavesRepository(target: string, place: Place): InputError {
  return new InputError(`${target} leads outside the repository`, place);
}
