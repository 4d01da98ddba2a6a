// Models which labels and resources Karpenter can give a new node: pkg/scheduling/requirements.go and
// pkg/apis/v1/labels.go in kubernetes-sigs/karpenter. The providers' lists are in policies/knowledge/platforms.json.

import type { NodePoolFact } from '../../cluster/facts/node-pool.js';
import { type ClusterPlatform, knownPlatforms, platformsList } from '../../knowledge/platforms.js';
import { canBeMet, canonicalLabel } from '../../kube/node-requirements.js';
import { divideRoundingUp, thousandths } from '../../kube/quantity.js';
import type { Amounts } from '../../kube/resources.js';
import { labelRequirements, parseInt64, valueMeets } from '../../kube/selectors.js';
import type { Requirement } from '../../kube/types.js';
import { similarName } from '../../util/similar-names.js';
import { fitsWildcards } from '../../util/wildcards.js';
import type { Framework } from '../scheduler/framework.js';

export const POOL_LABEL = 'karpenter.sh/nodepool';

const RESOURCES_OF_EVERY_NODE = ['cpu', 'memory', 'pods', 'ephemeral-storage'];
const domainOf = (key: string): string => key.slice(0, key.indexOf('/') + 1);

/**
 * Whether the NodePool can make a node that meets the requirements and has the resources. Undefined if only a
 * NodeOverlay, or a provider that is newer than podflight, could.
 */
export function canProvide(
  pool: NodePoolFact,
  wanted: readonly Requirement[],
  requests: Amounts,
  framework: Framework,
): boolean | undefined {
  const { declared } = framework.context;
  const platforms = knownPlatforms(declared);
  const offered = [
    ...pool.requirements.map(withKubernetesOperator),
    ...labelRequirements({ ...pool.nodeLabels, [POOL_LABEL]: pool.name }),
  ];
  const mentioned = new Set(offered.map(({ key }) => canonicalLabel(key)));
  const unmentioned = wanted.filter(({ key }) => !mentioned.has(canonicalLabel(key)));
  const labels = unmentioned
    .filter((requirement) => !valueMeets(undefined, requirement))
    .map(({ key }) => isWellKnown(canonicalLabel(key), framework));
  const all = [...offered, ...wanted];
  const implied = platforms.flatMap((platform) => [
    ...possibleValues(platform, unmentioned),
    ...smallestSizes(platform, requests),
  ]);
  if (labels.includes(false) || !canBeMet([...all, ...implied])) return false;
  const hasResource = (resource: string): boolean =>
    RESOURCES_OF_EVERY_NODE.includes(resource) ||
    (platformsList(declared, 'nodePoolResources', resource) && !platforms.some((one) => rulesOut(one, resource, all)));
  return (!labels.includes(undefined) && [...requests.keys()].every(hasResource)) || undefined;
}

/** Whether a NodePool that does not mention the label can still set it. Undefined if a newer provider may. */
function isWellKnown(key: string, { table, context: { declared } }: Framework): boolean | undefined {
  if (platformsList(declared, 'nodeGroupLabels', key)) return false;
  const known = knownPlatforms(declared).flatMap(({ nodePoolLabels = {} }) => Object.keys(nodePoolLabels));
  if (known.some((pattern) => fitsWildcards(pattern, key))) return true;
  const domain = domainOf(key);
  if (domain === 'karpenter.sh/' || /(^|\.)kubernetes\.io\/$/.test(domain)) return false;
  const isOfProvider = domain.startsWith('karpenter.');
  const siblings = known.filter((other) => domainOf(other) === domain);
  // Nothing is known of this provider, so any of its labels may be real.
  if (siblings.length === 0) return isOfProvider;
  const nodesWithLabel = [...(table.byLabel.get(key)?.byValue.values() ?? [])];
  if (nodesWithLabel.some((nodes) => [...nodes].some(({ labels }) => labels[POOL_LABEL]))) return true;
  return isOfProvider && !similarName(key, siblings) ? undefined : false;
}

function possibleValues({ nodePoolLabels = {} }: ClusterPlatform, wanted: readonly Requirement[]): Requirement[] {
  return Object.entries(nodePoolLabels)
    .filter(([key, values]) => values.length > 0 && wanted.some((other) => canonicalLabel(other.key) === key))
    .map(([key, values]) => ({ key, operator: 'In', values }));
}

/** A label that states an instance's size must be large enough for the pod. */
function smallestSizes({ nodePoolSizeLabels = {} }: ClusterPlatform, requests: Amounts): Requirement[] {
  return Object.entries(nodePoolSizeLabels).flatMap(([key, { resource, unit }]) => {
    const units = divideRoundingUp(requests.get(resource) ?? 0n, thousandths(unit) || 1n);
    return units > 0n ? { key, operator: 'Gt', values: [String(units - 1n)] } : [];
  });
}

/** Whether the requirements allow only instances that lack the resource. */
function rulesOut({ instancesWithout }: ClusterPlatform, resource: string, all: readonly Requirement[]): boolean {
  return Object.entries(instancesWithout?.[resource] ?? {}).some(([key, patterns]) => {
    const onKey = all.filter((requirement) => canonicalLabel(requirement.key) === key);
    return onKey
      .find(({ operator }) => operator === 'In')
      ?.values?.filter((value) => onKey.every((requirement) => valueMeets(value, requirement)))
      .every((value) => patterns.some((pattern) => fitsWildcards(pattern, value)));
  });
}

/** Karpenter's Gte and Lte are inclusive bounds. An unknown operator counts as Exists, which only allows more nodes. */
function withKubernetesOperator(requirement: Requirement): Requirement {
  const { key, operator, values } = requirement;
  if (/^(In|NotIn|Exists|DoesNotExist|Gt|Lt)$/.test(operator)) return requirement;
  const bound = parseInt64(values?.[0]);
  if (bound !== undefined && operator === 'Gte') return { key, operator: 'Gt', values: [String(bound - 1n)] };
  if (bound !== undefined && operator === 'Lte') return { key, operator: 'Lt', values: [String(bound + 1n)] };
  return { key, operator: 'Exists' };
}
