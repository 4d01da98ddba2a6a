import { globMatcher } from './glob.js';

export interface IgnoreRule {
  keeps: boolean;
  matches(path: string): boolean;
}

/** Rules work as in .gitignore, except that a later `!` rule can bring back a file from an ignored folder. */
export function parseIgnoreRules(text: string): IgnoreRule[] {
  const lines = text.split('\n').map((line) => line.trim());
  return lines
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => {
      const pattern = line.replace(/^!|\/$/g, '');
      const anchored = pattern.includes('/') ? pattern.replace(/^\.?\//, '') : `**/${pattern}`;
      return { keeps: line.startsWith('!'), matches: globMatcher(`${anchored}{,/**}`, '[^/]*') };
    });
}
