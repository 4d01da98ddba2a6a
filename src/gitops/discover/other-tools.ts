// Recognises the files of tools that podflight does not run, and says how to check their output.

import { basename, dirname } from 'node:path';
import type { NotChecked } from '../../checks/finding.js';

const RECIPES: readonly { name: RegExp; tool: string; command(file: string): string }[] = [
  { name: /^helmfile\.ya?ml(\.gotmpl)?$/, tool: 'helmfile', command: (file) => `helmfile -f ${file} template` },
  {
    name: /^main\.jsonnet$/,
    tool: 'Tanka or Jsonnet',
    command: (file) => `tk show --dangerous-allow-redirect ${dirname(file)}`,
  },
  { name: /\.jsonnet$/, tool: 'Jsonnet', command: (file) => `jsonnet -y ${file}` },
];

export const isForOtherTool = (name: string): boolean => RECIPES.some((recipe) => recipe.name.test(name));

export function otherToolNotes(files: readonly string[]): NotChecked[] {
  // These folders hold libraries.
  const own = files.filter((file) => !/(^|\/)(vendor|lib)\//.test(file));
  return own.flatMap((file) => {
    const recipe = RECIPES.find(({ name }) => name.test(basename(file)));
    const quoted = /^[\w./-]+$/.test(file) ? file : `'${file.replaceAll("'", "'\\''")}'`;
    return recipe
      ? {
          file,
          cause: 'not-rendered' as const,
          reason: `podflight does not run ${recipe.tool}: use ${recipe.command(quoted)} | podflight check -`,
        }
      : [];
  });
}
