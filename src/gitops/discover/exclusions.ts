import { join, relative, sep } from 'node:path';
import { InputError } from '../../util/errors.js';
import { parseIgnoreRules } from '../ignore-rules.js';
import { readShown, Unrenderable } from '../render-task.js';
import type { Tree } from '../tree.js';
import { realPath } from '../tree.js';

const IGNORE_FILE = '.podflightignore';

/** Tests whether `--exclude` or the repository's ignore file leaves a path out. Patterns start at the top of the repository. */
export function exclusionTest(tree: Tree, patterns: readonly string[] = []): (path: string) => boolean {
  const file = join(tree.root, IGNORE_FILE);
  const lines = [realPath(file) === file ? readShown(tree, file) : '', ...patterns];
  try {
    const rules = parseIgnoreRules(lines.join('\n'));
    return (path) =>
      rules.findLast((rule) => rule.matches(relative(tree.root, path).split(sep).join('/')))?.keeps === false;
  } catch (error) {
    throw error instanceof Unrenderable ? new InputError(`in --exclude or ${IGNORE_FILE}, ${error.message}`) : error;
  }
}
