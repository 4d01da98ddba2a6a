// Decides whether any node, even a future one, could meet a pod's node selection. Karpenter does the same in
// pkg/scheduling/requirements.go in kubernetes-sigs/karpenter.

import { labelRequirements, parseInt64, requiredNodeAffinity, valueMeets } from './selectors.js';
import type { NodeSelector, PodSpec, Requirement } from './types.js';

/** A list of alternatives. A node must meet all the requirements of at least one alternative. */
export type NodeRequirements = readonly (readonly Requirement[])[];

export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
// Drivers of local volumes, such as TopoLVM and OpenEBS, name the node in a label of their own.
const NODE_NAMING_KEY = /^(kubernetes\.io\/hostname|metadata\.name|topology\..+\/node|.*openebs\.io\/node(name|id))$/;
const MOST_ALTERNATIVES = 256;

const RETIRED_LABELS = new Map([
  ['failure-domain.beta.kubernetes.io/zone', ZONE],
  ['failure-domain.beta.kubernetes.io/region', 'topology.kubernetes.io/region'],
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['beta.kubernetes.io/os', 'kubernetes.io/os'],
  ['beta.kubernetes.io/instance-type', 'node.kubernetes.io/instance-type'],
]);

/** Maps equivalent labels to one key: deprecated labels, and each CSI driver's own zone label. */
export function canonicalLabel(key: string): string {
  return RETIRED_LABELS.get(key) ?? (/^topology\..+\/zone$/.test(key) ? ZONE : key);
}

export function alternativesOf(selector: NodeSelector | undefined): NodeRequirements {
  if (!selector) return [[]];
  return (selector.nodeSelectorTerms ?? [])
    .map(({ matchExpressions = [], matchFields = [] }) => [...matchExpressions, ...matchFields])
    .filter((requirements) => requirements.length > 0);
}

/**
 * Combines two sets of requirements with AND. If the result would be too large, `second` is ignored. That is safe: it
 * can only allow more nodes.
 */
export function both(first: NodeRequirements, second: NodeRequirements): NodeRequirements {
  if (first.length * second.length > MOST_ALTERNATIVES) return first;
  return first.flatMap((left) => second.map((right) => [...left, ...right]));
}

export function podNodeRequirements(spec: PodSpec): NodeRequirements {
  return both([labelRequirements(spec.nodeSelector)], alternativesOf(requiredNodeAffinity(spec)));
}

/** Whether some set of labels could meet all the requirements. */
export function canBeMet(requirements: readonly Requirement[]): boolean {
  const byKey = new Map<string, Requirement[]>();
  for (const requirement of requirements) {
    const key = canonicalLabel(requirement.key);
    byKey.set(key, [...(byKey.get(key) ?? []), requirement]);
  }
  return [...byKey.values()].every((onKey) =>
    valuesWorthTrying(onKey).some((value) => onKey.every((requirement) => valueMeets(value, requirement))),
  );
}

function valuesWorthTrying(requirements: readonly Requirement[]): (string | undefined)[] {
  const named = requirements.flatMap(({ values = [] }) => values);
  const neighbours = named.flatMap((text) => {
    const number = parseInt64(text);
    return number === undefined ? [] : [String(number - 1n), String(number + 1n)];
  });
  return [undefined, 'any other value', ...named, ...neighbours];
}

/** Whether the requirements select nodes by name, so that no new node could meet them. */
export function namesNodes(requirements: readonly Requirement[]): boolean {
  return requirements.some(({ key, operator }) => operator === 'In' && NODE_NAMING_KEY.test(key));
}
