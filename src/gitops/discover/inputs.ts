import { existsSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { displayName, fileError, STANDARD_INPUT } from '../../sources/files/text.js';
import type { InputError } from '../../util/errors.js';
import { foldersUpFrom, isWithin, realPath, type Tree } from '../tree.js';
import { type Input, ownerFinder } from './file-inventory.js';

export interface Argument extends Input {
  /** Why the path cannot be read in the work tree. It may still exist at the base revision. */
  error?: InputError;
}

/** Finds each PATH, and the repository that it is in. */
export function resolveArguments(paths: readonly string[]): Argument[] {
  const cwd = realPath('.') ?? resolve('.');
  const given = new Map<string, string>();
  const trees = new Map<string, Tree>();
  const checkouts = new Map<string, string | undefined>();
  const ownerOf = ownerFinder();

  function checkoutOf(folder: string): string | undefined {
    if (!checkouts.has(folder)) {
      const above = dirname(folder) === folder ? undefined : dirname(folder);
      checkouts.set(folder, existsSync(join(folder, '.git')) ? folder : above && checkoutOf(above));
    }
    return checkouts.get(folder);
  }

  /** Flux keeps its clusters in a folder at the top of the repository. */
  function guessRoot(folder: string): string {
    const clusters = [...foldersUpFrom(folder)].find((above) => basename(above) === 'clusters');
    const guesses = [folder, ownerOf(folder), clusters && dirname(clusters), isWithin(cwd, folder) ? cwd : undefined];
    return guesses.reduce<string>((widest, guess) => (guess && isWithin(guess, widest) ? guess : widest), folder);
  }

  function treeOf(folder: string, isGivenAbsolute: boolean): Tree {
    const checkout = checkoutOf(folder);
    const root = checkout ?? guessRoot(folder);
    const fromHere = (path: string): string =>
      path.startsWith(cwd + sep) ? path.slice(cwd.length + 1) : relative(cwd, path) || '.';
    const shown = (path: string): string => given.get(path) ?? (isGivenAbsolute ? path : fromHere(path));
    const tree = trees.get(root) ?? { root, checkout, shown };
    trees.set(root, tree);
    return tree;
  }

  return paths.map((written): Argument => {
    const path = realPath(written) ?? resolve(cwd, written);
    try {
      const stats = written === STANDARD_INPUT ? undefined : statSync(written);
      if (stats?.isDirectory()) return { tree: treeOf(path, isAbsolute(written)), path, type: 'folder' };
      if (stats?.isFile() && !written.startsWith('/dev/')) {
        given.set(path, written);
        return { tree: treeOf(dirname(path), isAbsolute(written)), path, type: 'file' };
      }
      given.set(written, displayName(written));
      return { tree: treeOf(cwd, false), path: written, type: 'stream' };
    } catch (error) {
      return { tree: treeOf(dirname(path), isAbsolute(written)), path, type: 'file', error: fileError(error, written) };
    }
  });
}
