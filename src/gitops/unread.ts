import { isBuiltIn, type Kind } from '../cluster/kinds.js';
import type { UnreadInput } from '../cluster/view.js';

/** The kinds that an operator may create for an object whose kind podflight does not know. */
export const OPERATOR_MADE_KINDS: readonly Kind[] = ['Secret', 'ConfigMap', 'Service'];

/** Guesses which kinds a broken file or a template holds, from its `kind:` lines. Other kinds are still checked. */
export function unreadInputsIn(file: string, text: string): UnreadInput[] {
  const named = [...text.matchAll(/(?:^ {0,2}|^- |[{,] ?|^ {4}(?="))["']?kind["']?[ \t]*:\s*["']?(\w+)/gm)];
  const kinds = new Set(
    named.flatMap(([, kind = '']): readonly Kind[] => (isBuiltIn(kind) ? [kind] : OPERATOR_MADE_KINDS)),
  );
  return kinds.size > 0 ? [{ reason: `${file} could not be read`, kinds: [...kinds] }] : [];
}
