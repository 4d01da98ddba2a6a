import { join, relative, sep } from 'node:path';
import { readText } from '../../sources/files/text.js';
import { InputError, messageOf } from '../../util/errors.js';
import type { Tree } from '../tree.js';
import { realPath } from '../tree.js';

const IGNORE_FILE = '.podflightignore';

/** Tests whether `--exclude` or the repository's ignore file leaves a path out. Patterns start at the top of the repository. */
export async function exclusionTest(
  tree: Tree,
  patterns: readonly string[] = [],
): Promise<((path: string) => boolean) | undefined> {
  const file = join(tree.root, IGNORE_FILE);
  const hasFile = realPath(file) === file;
  if (!hasFile && patterns.length === 0) return undefined;
  const { parseIgnoreRules } = await import('../ignore-rules.js');
  const text = [hasFile ? readText(file) : '', ...patterns].join('\n');
  try {
    const rules = parseIgnoreRules(text);
    return (path) =>
      rules.findLast((rule) => rule.matches(relative(tree.root, path).split(sep).join('/')))?.keeps === false;
  } catch (error) {
    throw new InputError(`in --exclude or ${IGNORE_FILE}, ${messageOf(error)}`);
  }
}
