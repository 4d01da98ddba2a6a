import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { NotChecked } from '../../checks/finding.js';
import { STANDARD_INPUT } from '../../sources/files/text.js';
import { InputError } from '../../util/errors.js';
import type { Argument } from '../discover/inputs.js';
import { inScratchFolder } from '../program.js';
import { FailedFetch, MissingProgram } from '../render-task.js';
import { isFolder, isWithin, realPath, type Tree } from '../tree.js';
import type { RepositoryChanges, RepositoryOptions, SourceGap } from '../types.js';
import { keysOfGaps } from './changed-gaps.js';
import { paired } from './pairing.js';
import { exportRevision } from './revision.js';

type Read = (given: readonly Argument[], options: RepositoryOptions) => Promise<RepositoryChanges>;

/** Reads the same PATHs at a git revision. Each change gets its base version, and the objects deleted since then. */
export async function compareWithBase(
  now: RepositoryChanges,
  given: readonly Argument[],
  ref: string,
  options: RepositoryOptions,
  read: Read,
): Promise<RepositoryChanges> {
  const stream = given.find(({ type }) => type === 'stream');
  if (stream) {
    const what = stream.path === STANDARD_INPUT ? 'standard input' : stream.path;
    throw new InputError(`--base needs files or folders: ${what} has no earlier version`);
  }
  const deletedPaths = new Set<InputError | undefined>();
  let earlierGaps = new Set<string>();
  const before = await inScratchFolder(async (scratch) => {
    const copies = await copiesOf(given, ref, scratch);
    const earlier = given.flatMap((argument): Argument[] => {
      const tree = copies.get(argument.tree);
      const path = tree && inCopy(tree, argument.path);
      if (!tree || !path) return [];
      deletedPaths.add(argument.error);
      return [{ tree, path, type: isFolder(path) ? 'folder' : 'file' }];
    });
    /** Where the file is in the earlier copy of its repository. `elsewhere` is the answer if it is in no such repository. */
    const inCopies = (file: string, elsewhere?: string): string | undefined => {
      const real = realPath(file) ?? file;
      const tree = [...copies.values()].find(({ checkout }) => checkout && isWithin(checkout, real));
      return tree ? inCopy(tree, real) : elsewhere;
    };
    const values = options.values?.flatMap((file) => inCopies(file, file) ?? []);
    const result = await read(earlier, { ...options, values });

    earlierGaps = new Set(keysOfGaps(result.notChecked, (file) => inCopies(file)));
    return result;
  });
  const errors = now.errors.filter((error) => !deletedPaths.has(error));
  const oldErrors = new Set(before.errors.map(({ file, reason }) => `${file} ${reason}`));
  const isOld = (error: InputError): boolean =>
    error.file !== undefined &&
    !(error instanceof MissingProgram || error instanceof FailedFetch) &&
    oldErrors.has(`${error.file} ${error.reason}`);
  const stillBroken = errors.filter(isOld).map(
    ({ file, line, reason }): NotChecked => ({
      file,
      line,
      cause: 'unread-input',
      reason: `it was already broken at ${ref}: ${reason}`,
    }),
  );
  const keys = keysOfGaps(now.notChecked, realPath);
  const gaps = now.notChecked.map(
    (gap, index): SourceGap => (gap.isAside || earlierGaps.has(keys[index] ?? '') ? gap : { ...gap, isChanged: true }),
  );
  return {
    ...now,
    changes: paired(now.changes, before.changes, options.namespace),
    notChecked: [...gaps, ...stillBroken],
    errors: errors.filter((error) => !isOld(error)),
  };
}

async function copiesOf(given: readonly Argument[], ref: string, scratch: string): Promise<Map<Tree, Tree>> {
  const copies = new Map<Tree, Tree>();
  for (const { tree, path } of given) {
    if (copies.has(tree)) continue;
    const { checkout } = tree;
    if (!checkout) throw new InputError('--base needs it to be in a git repository', { file: tree.shown(path) });
    const root = join(scratch, String(copies.size));
    // The empty .git folder marks the top of the repository.
    mkdirSync(join(root, '.git'), { recursive: true });
    await exportRevision(checkout, ref, root);
    const shown = (copied: string): string =>
      tree.shown(isWithin(root, copied) ? join(checkout, relative(root, copied)) : copied);
    copies.set(tree, { root, checkout, shown });
  }
  return copies;
}

function inCopy({ root, checkout = root }: Tree, path: string): string | undefined {
  const real = realPath(join(root, relative(checkout, path)));
  return real && isWithin(root, real) ? real : undefined;
}
