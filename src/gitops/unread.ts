import { isBuiltIn, type Kind } from '../cluster/kinds.js';
import type { Doubt } from '../cluster/view.js';

/** What an object of a kind that podflight does not know may have an operator make. */
export const PRODUCTS: readonly Kind[] = ['Secret', 'ConfigMap', 'Service'];

/** What a broken file or a template may hold, going by the kinds that it names. The rest is still judged. */
export function doubtsAbout(file: string, text: string): Doubt[] {
  const named = [...text.matchAll(/(?:^ {0,2}|^- |[{,] ?|^ {4}(?="))["']?kind["']?[ \t]*:\s*["']?(\w+)/gm)];
  const kinds = new Set(named.flatMap(([, kind = '']): readonly Kind[] => (isBuiltIn(kind) ? [kind] : PRODUCTS)));
  return kinds.size > 0 ? [{ reason: `${file} could not be read`, kinds: [...kinds] }] : [];
}
