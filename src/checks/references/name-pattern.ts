const REGEX_SYNTAX = /[.*+?()[\]{}|\\]/;

/**
 * Whether a comma-separated list of regular expressions may match the text. The list comes from an annotation that any
 * user can write, so the expressions are never run. Only the literal prefix of each one is compared.
 */
export function listMayMatch(list: string | undefined, text: string): boolean {
  if (!list?.trim()) return true;
  return list.split(',').some((entry) => {
    const expression = entry.trim().replace(/^\^|\$$/g, '');
    const syntax = expression.search(REGEX_SYNTAX);
    if (syntax < 0) return expression === text;
    const isRepeated = '*?{'.includes(expression.charAt(syntax));
    return expression.includes('|') || text.startsWith(expression.slice(0, Math.max(0, syntax - Number(isRepeated))));
  });
}
