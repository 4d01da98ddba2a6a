import type { ClusterView } from '../../cluster/view.js';
import { selects } from '../../kube/selectors.js';
import type { LabelSelector } from '../../kube/types.js';

const REGEX_SYNTAX = /[.*+?()[\]{}|\\]/;

/** Whether the selector matches the namespace's labels, or may do so because the view lacks the namespace. */
export function selectorMayMatch(view: ClusterView, selector: LabelSelector, namespace: string): boolean {
  const found = view.get('Namespace', '', namespace);
  if (found.state !== 'present' || JSON.stringify(selector).includes('${')) return true;
  return selects(selector, { ...found.fact.labels, 'kubernetes.io/metadata.name': namespace });
}

/**
 * Whether a comma-separated list of regular expressions may match the text. The list comes from an annotation that any
 * user can write, so the expressions are never run. Only the literal prefix of each one is compared.
 */
export function listMayMatch(list: string, text: string): boolean {
  return list.split(',').some((entry) => {
    const expression = entry.trim().replace(/^\^|\$$/g, '');
    const syntax = expression.search(REGEX_SYNTAX);
    if (syntax < 0) return expression === text;
    const isRepeated = '*?{'.includes(expression.charAt(syntax));
    return expression.includes('|') || text.startsWith(expression.slice(0, Math.max(0, syntax - Number(isRepeated))));
  });
}
