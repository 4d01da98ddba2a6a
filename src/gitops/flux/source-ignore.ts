// Models which files Flux leaves out of a source. Upstream: fluxcd/pkg, sourceignore/sourceignore.go.

import { join, relative, sep } from 'node:path';
import type { IgnoreRule } from '../ignore-rules.js';
import { parseIgnoreRules } from '../ignore-rules.js';
import { readShown } from '../render-task.js';
import { realPath, type Tree } from '../tree.js';

/** The default ignore patterns of Flux that can match YAML files. */
const DEFAULT_PATTERNS = '.github/\n.circleci/\n.sops.yaml\n.flux.yaml\n.goreleaser.yml\ncloudbuild.yaml';

/** Tests whether `.sourceignore` files keep a path out of the source that starts at `top`. `ignore` is the source's own list. */
export function ignoreMatcher(tree: Tree, top: string, ignore?: string): (path: string) => boolean {
  const rules = new Map<string, IgnoreRule[]>();

  function rulesIn(folder: string): IgnoreRule[] {
    const file = join(folder, '.sourceignore');
    const read = (): string => (realPath(file) === file ? readShown(tree, file) : '');
    const found =
      rules.get(folder) ??
      parseIgnoreRules(
        folder === top ? [ignore === undefined ? DEFAULT_PATTERNS : '', read(), ignore].join('\n') : read(),
      );
    rules.set(folder, found);
    return found;
  }

  return (path) => {
    const names = relative(top, path).split(sep);
    const applicable = names.flatMap((_, depth) =>
      rulesIn(join(top, ...names.slice(0, depth))).filter((rule) => rule.matches(names.slice(depth).join('/'))),
    );
    return applicable.at(-1)?.keeps === false;
  };
}
