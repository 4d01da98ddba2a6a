import { RE2JS } from 're2js';
import { Unrenderable } from './render-task.js';

/** Tests paths against a pattern with `*`, `**`, `?`, `[...]` and `{a,b}`. `star` is what one `*` may match. */
export function globMatcher(pattern: string, star: '.*' | '[^/]*'): (path: string) => boolean {
  let depth = 0;
  const source = pattern.replace(/\*\*\/?|\[[^\]]+\]|\W/g, (token) => {
    if (token.startsWith('**')) return token === '**/' ? '(?:.*/)?' : '.*';
    if (token === '*') return star;
    if (token === '?') return '[^/]';
    if (token.length > 1) return token.replace(/^\[!/, '[^');
    if (token === '{' || (token === '}' && depth > 0)) {
      depth += token === '{' ? 1 : -1;
      return token === '{' ? '(?:' : ')';
    }
    return token === ',' && depth > 0 ? '|' : RE2JS.quote(token);
  });
  try {
    // Patterns are untrusted input, and RE2 matches any pattern in linear time.
    const compiled = RE2JS.compile(source);
    return (path) => compiled.matches(path);
  } catch {
    throw new Unrenderable(`"${pattern}" is not a valid pattern`);
  }
}
