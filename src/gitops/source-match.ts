import { join, normalize, resolve } from 'node:path';
import { placeholderIn } from './placeholders.js';
import { run } from './program.js';
import { type RenderTask, Unrenderable } from './render-task.js';
import { foldersUpFrom, isWithin, leavesRepository, realPath, resolveInside, type Tree } from './tree.js';

const remoteNames = new WeakMap<Tree, Promise<string[]>>();

/** Forks and mirrors differ in host and owner, but keep the repository's name. */
export function repositoryName(url: string): string {
  return (/([^/:]+?)(\.git)?\/*$/.exec(url.trim())?.[1] ?? url).toLowerCase();
}

async function readRemoteNames(checkout: string): Promise<string[]> {
  const { output } = await run('git', ['config', '--get-regexp', '^remote\\..*\\.url$'], { cwd: checkout });
  const urls = output.toString().match(/ (?!file:)(\w+:\/\/|[\w.@-]{2,}:).*/g) ?? [];
  return urls.map(repositoryName);
}

/** Another branch of a repository may hold something else altogether. */
export function isMainLine(revision: string | undefined): boolean {
  return revision === undefined || /^(refs\/heads\/)?(HEAD|main|master)$/.test(revision);
}

/** Whether a git URL and revision refer to this checkout. Undefined if the git remotes do not show that. */
export async function isOwnUrl(tree: Tree, url: string, revision?: string): Promise<boolean | undefined> {
  if (!tree.checkout || placeholderIn(url)) return undefined;
  if (!remoteNames.has(tree)) remoteNames.set(tree, readRemoteNames(tree.checkout));
  const names = (await remoteNames.get(tree)) ?? [];
  if (names.length === 0) return undefined;
  return names.includes(repositoryName(url)) && (isMainLine(revision) || undefined);
}

export function withoutCredentials(url: string): string {
  return url.replace(/\/\/[^/]*@/, '//');
}

export interface SourcePath {
  /** The folder that the source's paths are relative to. */
  top: string;
  path: string;
}

/**
 * Finds a source's path in this repository. If it is not known whether the source is this repository, it counts as such
 * when the path exists here. This also finds a repository that is kept as a folder of a larger one.
 */
export function findSourcePath(
  task: RenderTask,
  target: string,
  source: string,
  isOwn: boolean | undefined,
): SourcePath {
  const { tree, origin } = task;
  const placeholder = placeholderIn(target);
  if (placeholder) throw new Unrenderable(`its path holds the unresolved ${placeholder}`, '--var');
  const relative = normalize(join('.', target));
  const elsewhere = new Unrenderable(`its source, ${source}, is not this checkout`);
  if (isOwn === false || (!isOwn && resolve(tree.root, relative) === tree.root)) throw elsewhere;
  if (!isWithin(tree.root, resolve(tree.root, relative))) throw leavesRepository(target, origin.place());
  const tops = [
    tree.root,
    ...[...foldersUpFrom(origin.folder)].filter((folder) => isWithin(tree.root, folder)).reverse(),
  ];
  // Relative to clusters/, another repository's ./staging would match clusters/staging, the folder that declares it.
  const isPlausible = (folder: string): boolean =>
    isOwn === true || folder === tree.root || !isWithin(resolve(folder, relative), origin.folder);
  const top = tops.find((folder) => realPath(resolve(folder, relative)) && isPlausible(folder));
  const path = top && resolveInside(tree, top, relative, origin.place());
  if (top && path) return { top, path };
  throw new Unrenderable(`its path ${target} is not in this checkout`);
}
