// Models the text form of label selectors: staging/src/k8s.io/apimachinery/pkg/labels/selector.go in
// kubernetes/kubernetes.

import type { LabelSelector, Requirement } from './types.js';

const COMMA_OUTSIDE_PARENTHESES = /,(?![^(]*\))/;
const REQUIREMENT = /^(!?)([\w./-]+)(?:\s*(!=|==?|>|<)\s*([\w.-]*)|\s+(in|notin)\s*\(([^)]*)\))?$/;
const OPERATORS: Record<string, string> = {
  '=': 'In',
  '==': 'In',
  in: 'In',
  '!=': 'NotIn',
  notin: 'NotIn',
  '>': 'Gt',
  '<': 'Lt',
};

/** Parses a selector in the form of the API's `labelSelector` query parameter. */
export function parseLabelSelector(text = ''): LabelSelector {
  return { matchExpressions: text ? text.split(COMMA_OUTSIDE_PARENTHESES).map(parseRequirement) : [] };
}

function parseRequirement(text: string): Requirement {
  const [, negation, key, sign, value, word, values] = REQUIREMENT.exec(text.trim()) ?? [];
  if (!key) throw new Error(`"${text}" is not a label requirement`);
  const operator = OPERATORS[sign ?? word ?? ''];
  if (!operator) return { key, operator: negation ? 'DoesNotExist' : 'Exists' };
  return { key, operator, values: (value ?? values ?? '').split(',').map((one) => one.trim()) };
}
