// Models which nodes can access a PersistentVolume, as the scheduler's VolumeBinding and VolumeZone plugins decide it.
// See volumebinding and volumezone under pkg/scheduler/framework/plugins in kubernetes/kubernetes.

import type { VolumeFact } from '../../cluster/facts/storage.js';
import { alternativesOf, both, canonicalLabel, type NodeRequirements, ZONE } from '../../kube/node-requirements.js';
import { describeRequirement, type NamedNode, selectsNode } from '../../kube/selectors.js';
import type { NodeSelector, Requirement } from '../../kube/types.js';

const TOPOLOGY_LABELS = [
  'topology.kubernetes.io/zone',
  'topology.kubernetes.io/region',
  'failure-domain.beta.kubernetes.io/zone',
  'failure-domain.beta.kubernetes.io/region',
];

/** Where a volume can be used: by its node affinity, and by its zone and region labels. */
export interface VolumeTopology {
  affinity?: NodeSelector;
  labels: readonly Requirement[];
}

export function topologyOf({ nodeAffinity, labels }: VolumeFact): VolumeTopology | undefined {
  const requirements = TOPOLOGY_LABELS.flatMap((key) => {
    const values = labels[key]?.split('__').map((value) => value.trim());
    return values && !values.includes('') ? [{ key, operator: 'In', values }] : [];
  });
  // The scheduler evaluates a volume's node affinity against node labels only, so `matchFields` is dropped.
  const terms = nodeAffinity?.nodeSelectorTerms?.map(({ matchExpressions }) => ({ matchExpressions }));
  const affinity = terms?.every(({ matchExpressions }) => matchExpressions?.length)
    ? { nodeSelectorTerms: terms }
    : undefined;
  return affinity || requirements.length > 0 ? { affinity, labels: requirements } : undefined;
}

export function admitsNode(topology: VolumeTopology | undefined, node: NamedNode): boolean {
  if (!topology) return true;
  if (topology.affinity && !selectsNode(topology.affinity, node)) return false;
  // A node without any topology label is accepted. A beta label on the volume also matches the node's current label.
  if (topology.labels.length === 0 || !TOPOLOGY_LABELS.some((key) => key in node.labels)) return true;
  return topology.labels.every(({ key, values }) =>
    values?.includes(node.labels[key] ?? node.labels[canonicalLabel(key)] ?? ''),
  );
}

export function requirementsOfTopology({ affinity, labels }: VolumeTopology): NodeRequirements {
  return both(alternativesOf(affinity), [labels]);
}

export function zonesOf(topology: VolumeTopology | undefined): string[] | undefined {
  const requirements = topology ? requirementsOfTopology(topology).flat() : [];
  const zones = requirements.flatMap(({ key, operator, values = [] }) =>
    canonicalLabel(key) === ZONE && operator === 'In' ? values : [],
  );
  return zones.length > 0 ? [...new Set(zones)].sort() : undefined;
}

/** Returns text such as `zone c`. If the topology names no zone, returns the requirements themselves. */
export function describeTopology(topology: VolumeTopology): string {
  const zones = zonesOf(topology);
  if (zones) return zones.join(' or ').replace(/^(?!zone)/, 'zone ');
  return requirementsOfTopology(topology)
    .map((term) => term.map(describeRequirement).join(', '))
    .join(' or ');
}
