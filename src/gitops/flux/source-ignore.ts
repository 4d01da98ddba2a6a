// Models which files Flux leaves out of a source. Upstream: fluxcd/pkg, sourceignore/sourceignore.go.

import { join, relative, sep } from 'node:path';
import { globMatcher } from '../glob.js';
import { readShown } from '../render-task.js';
import { realPath, type Tree } from '../tree.js';

/** The default ignore patterns of Flux that can match YAML files. */
const DEFAULT_PATTERNS = '.github/\n.circleci/\n.sops.yaml\n.flux.yaml\n.goreleaser.yml\ncloudbuild.yaml';

interface Rule {
  keeps: boolean;
  matches(path: string): boolean;
}

/** Tests whether `.sourceignore` files keep a path out of the source that starts at `top`. */
export function ignoreMatcher(tree: Tree, top: string): (path: string) => boolean {
  const rules = new Map<string, Rule[]>();

  function rulesIn(folder: string): Rule[] {
    const file = join(folder, '.sourceignore');
    const read = (): string => (realPath(file) === file ? readShown(tree, file) : '');
    const found = rules.get(folder) ?? parseRules(`${folder === top ? DEFAULT_PATTERNS : ''}\n${read()}`);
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

/** Rules work as in .gitignore, except that a later `!` rule can bring back a file from an ignored folder. */
function parseRules(text: string): Rule[] {
  const lines = text.split('\n').map((line) => line.trim());
  return lines
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => {
      const pattern = line.replace(/^!|\/$/g, '');
      const anchored = pattern.includes('/') ? pattern.replace(/^\//, '') : `**/${pattern}`;
      return { keeps: line.startsWith('!'), matches: globMatcher(`${anchored}{,/**}`, '[^/]*') };
    });
}
