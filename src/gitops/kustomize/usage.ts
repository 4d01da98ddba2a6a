import { InputError } from '../../util/errors.js';
import { walk } from '../discover/walk.js';
import { holds, isFolder, type Tree } from '../tree.js';
import { inputsOf, isComponent, type Kustomization, readKustomization } from './kustomization.js';

/** Records which files and folders each kustomization uses. It only reads the files, and builds nothing. */
export class Usage {
  private readonly read = new Map<string, { isComponent: boolean; inputs: string[] }>();
  private readonly users = new Map<string, Set<string>>();
  private readonly searched = new Set<Tree>();

  /** Reads a kustomization, and those that it builds on. */
  add(tree: Tree, folder: string): void {
    if (this.read.has(folder)) return;
    const kustomization = readOrNothing(tree, folder);
    const inputs = kustomization ? inputsOf(kustomization) : [];
    this.read.set(folder, { isComponent: kustomization ? isComponent(kustomization) : false, inputs });
    for (const input of inputs) {
      if (input !== folder) this.users.set(input, (this.users.get(input) ?? new Set<string>()).add(folder));
      if (isFolder(input) && (holds(tree, input) || !tree.checkout)) this.add(tree, input);
    }
  }

  /** Reads every kustomization of the repository. */
  addAll(tree: Tree): void {
    if (this.searched.has(tree)) return;
    this.searched.add(tree);
    for (const folder of walk(tree, tree.root).kustomizations) this.add(tree, folder);
  }

  isUsed(path: string): boolean {
    return this.users.has(path);
  }

  isComponent(folder: string): boolean {
    return this.read.get(folder)?.isComponent ?? false;
  }

  /** Everything that goes into a kustomization. */
  inputsUnder(folder: string): Set<string> {
    const found = new Set([folder]);
    for (const path of found) for (const input of this.read.get(path)?.inputs ?? []) found.add(input);
    return found;
  }

  /** The top-level kustomizations that use a file or folder, directly or through others. */
  rootsOver(path: string): string[] {
    const found = new Set([path]);
    for (const used of found) for (const user of this.users.get(used) ?? []) found.add(user);
    return [...found].filter((user) => this.read.has(user) && !this.isUsed(user) && !this.isComponent(user));
  }
}

/** Ignores a broken kustomization. Its error is reported when it is built. */
function readOrNothing(tree: Tree, folder: string): Kustomization | undefined {
  try {
    return readKustomization(tree, folder);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
