import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { fileError } from '../../sources/files/text.js';
import { InputError, type Place } from '../../util/errors.js';
import type { Fields } from '../../util/json.js';
import { ALLOW_REMOTE, type RenderTask, Unrenderable } from '../render-task.js';
import { withoutCredentials } from '../source-match.js';
import { holds, isFolder, isWithin, kustomizationIn, leavesRepository, realPath, statOf } from '../tree.js';
import type { Draft } from '../types.js';
import type { Kustomization } from './kustomization.js';

/**
 * A copy of only the files that one build needs, at the same paths under a scratch folder. kustomize runs there, so it
 * sees only files that podflight has inspected, and cannot write into the repository.
 */
export class BuildDirectory {
  /** Some kustomization reads a file outside its own folder, which kustomize refuses by default. */
  reachesOutside = false;
  /** Some remote resource or generator was left out, so a patch may miss its target. */
  leftOut?: Unrenderable;
  /** The patch files, in the reverse of the order in which they are applied. */
  readonly patches: string[] = [];
  /** The object in each file that podflight generated for the build, by path. */
  readonly rendered = new Map<string, Draft>();
  /** The copy of each kustomization, by folder. It may be edited until it is written. */
  readonly kustomizations = new Map<string, Fields>();
  private readonly copies = new Map<string, string>();
  private readonly written = new Map<string, unknown>();

  constructor(readonly task: RenderTask) {}

  /** The real path of a local file or folder that the kustomization names. */
  find({ folder }: Kustomization, target: string, place: () => Place): string {
    const { tree } = this.task;
    const path = resolve(folder, target);
    const real = realPath(path);
    // Without git, the top of the repository is not known, so kustomize's own load restriction applies.
    const isOwnOrBase = (found: string): boolean => isWithin(folder, found) || kustomizationIn(found) !== undefined;
    const isAllowed = holds(tree, real ?? path) || (!tree.checkout && (!real || isOwnOrBase(real)));
    if (!isAllowed) throw leavesRepository(target, place());
    if (!real) throw new InputError(`${target} does not exist`, place());
    return real;
  }

  /** Copies a file to where the kustomization expects it, and gives its real path. */
  copy(owner: Kustomization, target: string, place: () => Place): string {
    const real = this.find(owner, target, place);
    if (!statOf(real)?.isFile()) {
      throw new InputError(`${target} is ${isFolder(real) ? 'a folder' : 'special'}, not a file`, place());
    }
    const path = resolve(owner.folder, target);
    this.reachesOutside ||= !isWithin(owner.folder, path);
    this.copies.set(path, real);
    this.task.used.add(real);
    return real;
  }

  /** Adds a generated file beside a kustomization, and returns its name. */
  add(folder: string, content: unknown, name = `podflight-${this.written.size}.yaml`): string {
    this.written.set(join(folder, name), content);
    return name;
  }

  addDraft(folder: string, draft: Draft): string {
    const name = this.add(folder, draft.value);
    this.rendered.set(join(folder, name), draft);
    return name;
  }

  madeAt(path: string): unknown {
    return this.written.get(path);
  }

  has(path: string): boolean {
    return this.copies.has(path) || this.written.has(path);
  }

  /** Throws unless kustomize is allowed to fetch the remote target. */
  allowRemote(what: string, target: string, place: () => Place): void {
    if (/^\s*(git::)?file:/i.test(target)) throw leavesRepository(target, place());
    const shown = withoutCredentials(target);
    if (!this.task.options.allowRemote) throw new Unrenderable(`the ${what} ${shown} is remote`, ALLOW_REMOTE);
  }

  /** Runs `work`. If its part cannot be rendered, the build continues without that part. */
  async orLeaveOut(work: () => Promise<string[]>, place: () => Place, namespace?: string): Promise<string[]> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Unrenderable)) throw error;
      this.leftOut ??= error;
      this.task.leaveOut(error, place(), namespace);
      return [];
    }
  }

  writeTo(scratch: string): void {
    const prepare = (path: string): string => {
      const inScratch = pathInScratch(scratch, path);
      mkdirSync(dirname(inScratch), { recursive: true });
      return inScratch;
    };
    for (const [path, real] of this.copies) {
      try {
        if (!this.written.has(path)) copyFileSync(real, prepare(path));
      } catch (error) {
        throw fileError(error, this.task.tree.shown(real));
      }
    }
    // Generated files are written last, so that no copied file can overwrite an inspected kustomization.
    for (const [path, content] of this.written) writeFileSync(prepare(path), JSON.stringify(content));
  }
}

export function pathInScratch(scratch: string, path: string): string {
  return join(scratch, path.replace(/^([a-z]):/i, '$1'));
}

/** A path that kustomize cannot take for a URL. */
export function localEntry(folder: string, path: string): string {
  return `./${relative(folder, path).split(sep).join('/')}`;
}
