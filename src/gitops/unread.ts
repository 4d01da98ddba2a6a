import { isBuiltIn, type Kind } from '../cluster/kinds.js';
import type { UnreadInput } from '../cluster/view.js';

/** What an object of a kind that podflight does not know may have an operator make. */
export const OPERATOR_MADE_KINDS: readonly Kind[] = ['Secret', 'ConfigMap', 'Service'];

/** What a broken file or a template may hold, going by the kinds that it names. The rest is still judged. */
export function unreadInputsIn(file: string, text: string): UnreadInput[] {
  const named = [...text.matchAll(/(?:^ {0,2}|^- |[{,] ?|^ {4}(?="))["']?kind["']?[ \t]*:\s*["']?(\w+)/gm)];
  const kinds = new Set(
    named.flatMap(([, kind = '']): readonly Kind[] => (isBuiltIn(kind) ? [kind] : OPERATOR_MADE_KINDS)),
  );
  return kinds.size > 0 ? [{ reason: `${file} could not be read`, kinds: [...kinds] }] : [];
}
