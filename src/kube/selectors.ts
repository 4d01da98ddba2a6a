// Models label selectors and node affinity: apimachinery/pkg/labels/selector.go and
// component-helpers/scheduling/corev1/nodeaffinity under staging/src/k8s.io in kubernetes/kubernetes.

import type { LabelSelector, Labels, NodeSelector, NodeSelectorTerm, PodSpec, Requirement } from './types.js';

const INTEGER = /^[+-]?\d+$/;
const INT64_LIMIT = 2n ** 63n;

/** Reads a label without falling through to `Object.prototype`: "constructor" is a legal key. */
export function labelValue(labels: Labels, key: string): string | undefined {
  const value = labels[key];
  return typeof value === 'string' ? value : undefined;
}

export function parseInt64(text: string | undefined): bigint | undefined {
  if (text === undefined || !INTEGER.test(text)) return undefined;
  const value = BigInt(text);
  return value >= -INT64_LIMIT && value < INT64_LIMIT ? value : undefined;
}

export function valueMeets(value: string | undefined, { operator, values }: Requirement): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && (values?.includes(value) ?? false);
    case 'NotIn':
      return value === undefined || !values?.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
    case 'Lt': {
      const actual = parseInt64(value);
      const bound = values?.length === 1 ? parseInt64(values[0]) : undefined;
      if (actual === undefined || bound === undefined) return false;
      return operator === 'Gt' ? actual > bound : actual < bound;
    }
    default:
      return false;
  }
}

function meetsAll(labels: Labels, requirements: readonly Requirement[] | undefined): boolean {
  if (requirements) {
    for (const requirement of requirements) {
      if (!valueMeets(labelValue(labels, requirement.key), requirement)) return false;
    }
  }
  return true;
}

export function hasLabels(labels: Labels, wanted: Labels | undefined): boolean {
  for (const key in wanted) if (labels[key] !== wanted[key]) return false;
  return true;
}

/** An absent selector matches nothing, and an empty one everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels): boolean {
  return !!selector && hasLabels(labels, selector.matchLabels) && meetsAll(labels, selector.matchExpressions);
}

export function isEmptySelector(selector: LabelSelector): boolean {
  return !selector.matchExpressions?.length && Object.keys(selector.matchLabels ?? {}).length === 0;
}

export function labelRequirements(labels: Labels | undefined): Requirement[] {
  return Object.entries(labels ?? {}).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

export function requirementsOf(selector: LabelSelector): Requirement[] {
  return [...labelRequirements(selector.matchLabels), ...(selector.matchExpressions ?? [])];
}

export interface NamedNode {
  name: string;
  labels: Labels;
}

function termSelects({ matchExpressions, matchFields }: NodeSelectorTerm, node: NamedNode): boolean {
  if (!matchExpressions?.length && !matchFields?.length) return false;
  return (
    meetsAll(node.labels, matchExpressions) && (matchFields?.every((field) => valueMeets(node.name, field)) ?? true)
  );
}

/** Terms are alternatives, and an empty term matches nothing. */
export function selectsNode(selector: NodeSelector, node: NamedNode): boolean {
  for (const term of selector.nodeSelectorTerms ?? []) if (termSelects(term, node)) return true;
  return false;
}

export function requiredNodeAffinity(spec: PodSpec): NodeSelector | undefined {
  return spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
}

/** Whether the node passes both `nodeSelector` and required node affinity. */
export function wantsNode(spec: PodSpec, node: NamedNode): boolean {
  const affinity = requiredNodeAffinity(spec);
  return hasLabels(node.labels, spec.nodeSelector) && (!affinity || selectsNode(affinity, node));
}

export function describeRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists') return key;
  if (operator === 'DoesNotExist') return `!${key}`;
  if (operator === 'Gt' || operator === 'Lt') return `${key}${operator === 'Gt' ? '>' : '<'}${values.join()}`;
  if (operator !== 'In' && operator !== 'NotIn') return `${key} ${operator} (${values.join(', ')})`;
  if (values.length === 1) return `${key}${operator === 'NotIn' ? '!=' : '='}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.join(', ')})`;
}

export function describeSelector(selector: LabelSelector | undefined): string {
  if (!selector) return 'no selector';
  return requirementsOf(selector).map(describeRequirement).join(', ') || 'any labels';
}
