// Models volumeBindingMode: Immediate, where a claim binds before its pod is scheduled.
// See pkg/controller/volume/persistentvolume/pv_controller.go in kubernetes/kubernetes.

import type { NodeFact } from '../../cluster/facts/node.js';
import { driverTopologies } from '../../cluster/indexes/storage.js';
import { canonicalLabel, ZONE } from '../../kube/node-requirements.js';
import { thousandths } from '../../kube/quantity.js';
import { selectsNode } from '../../kube/selectors.js';
import { listed } from '../../util/phrases.js';
import type { CheckContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { claimsOf } from '../subject.js';
import { describeClaim, driverOf, type PodClaim } from './pod-claims.js';
import { admitsNode, topologyOf } from './volume-topology.js';

const MAY_BIND_WELL: readonly Doubt[] = [
  { code: 'by-chance', text: 'the claim may also get a volume that the pod can use' },
];

export const VOLUME_AFFINITY_MESSAGE = "didn't match PersistentVolume's node affinity";

/** Finds claims that bind before their pod is scheduled, and so may get a volume that the pod cannot use. */
export function immediateBindingRisks(subject: Subject, context: CheckContext): Observation[] {
  const claims = [...claimsOf(subject)];
  const found = claims.flatMap(
    ([claim, count]) => wrongZoneRisk(claim, context) ?? wrongVolumeRisk(claim, count, context) ?? [],
  );
  return found.length > 0 || claims.length < 2
    ? found
    : splitZoneRisk(
        claims.map(([claim]) => claim),
        context,
      );
}

/** Provisioners keep the claims of one StatefulSet pod in the same zone. They do not do this for any other claims. */
function splitZoneRisk(claims: readonly PodClaim[], context: CheckContext): Observation[] {
  const [first, second] = claims.filter(
    (claim) => !claim.isPerPod && new Set(provisioningZones(claim, context)?.zones).size > 1,
  );
  if (!first || !second) return [];
  return [
    {
      doubts: MAY_BIND_WELL,
      field: second.field,
      cause: 'immediate claims',
      message: `claims ${first.name} and ${second.name} use Immediate binding, and may get volumes in different zones`,
      symptom: `pods Pending, "${VOLUME_AFFINITY_MESSAGE}"`,
      fix: 'use a class with volumeBindingMode: WaitForFirstConsumer',
    },
  ];
}

/** A claim with Immediate binding takes the smallest free volume, even if the pod's nodes cannot access it. */
function wrongVolumeRisk(claim: PodClaim, pods: number, context: CheckContext): Observation | undefined {
  const { binding } = claim;
  if (binding.state !== 'open' || binding.waitsForFirstConsumer || !binding.candidates.some(topologyOf))
    return undefined;
  const feasible = context.feasibleNodes();
  const { candidates } = binding;
  const last = candidates[Math.min(claim.isPerPod ? pods : 1, candidates.length) - 1];
  const inaccessible = candidates
    .filter(({ capacity }) => last && thousandths(capacity) <= thousandths(last.capacity))
    .filter((volume) => !feasible?.some((node) => admitsNode(topologyOf(volume), node)));
  // If too few volumes are accessible and there is no provisioner, another finding reports that shortage.
  const isShort = !binding.canProvision && claim.isPerPod && candidates.length - inaccessible.length < pods;
  if (!feasible?.length || inaccessible.length === 0 || isShort) return undefined;
  return {
    doubts: MAY_BIND_WELL,
    field: claim.field,
    cause: `immediate ${binding.className}`,
    message: `${describeClaim(claim)} uses Immediate binding, and may bind to PersistentVolume ${listed(inaccessible.map(({ name }) => name))}, which none of the pod's nodes can access`,
    symptom: `pods Pending, "${VOLUME_AFFINITY_MESSAGE}"`,
    fix: 'use a class with volumeBindingMode: WaitForFirstConsumer, or name the volume in volumeName',
  };
}

/** The zones in which an Immediate class may provision the claim's volume, and the node label that names them. */
function provisioningZones(claim: PodClaim, context: CheckContext): { key: string; zones: string[] } | undefined {
  const { view } = context;
  const { binding } = claim;
  if (
    binding.state !== 'open' ||
    binding.waitsForFirstConsumer ||
    !binding.canProvision ||
    binding.candidates.length > 0
  )
    return undefined;
  // Drivers of shared file systems also report topology keys, but their volumes are not limited by those keys.
  if (claim.spec.accessModes?.includes('ReadWriteMany')) return undefined;
  const prefix = `${driverOf(context, claim)} `;
  const keys = [...view.index(driverTopologies).keys()].filter((entry) => entry.startsWith(prefix));
  const key = keys.map((entry) => entry.slice(prefix.length)).find((label) => canonicalLabel(label) === ZONE);
  if (!key) return undefined;
  const allowed = binding.storageClass?.allowedTopologies;
  return {
    key,
    zones: zonesOf(
      view.list('Node').filter((node) => !allowed || selectsNode(allowed, node)),
      key,
    ),
  };
}

const zonesOf = (nodes: readonly NodeFact[], key: string): string[] => nodes.flatMap((node) => node.labels[key] ?? []);

function wrongZoneRisk(claim: PodClaim, context: CheckContext): Observation | undefined {
  const { binding } = claim;
  const provisioning = provisioningZones(claim, context);
  const feasible = provisioning && context.feasibleNodes();
  if (binding.state !== 'open' || !provisioning || !feasible?.length) return undefined;
  const usable = new Set(zonesOf(feasible, provisioning.key));
  const unusable = provisioning.zones.filter((zone) => !usable.has(zone)).sort();
  if (unusable.length === 0) return undefined;
  return {
    doubts: MAY_BIND_WELL,
    field: claim.field,
    cause: `immediate ${binding.className}`,
    message: `class ${binding.className} uses Immediate binding, and may put ${describeClaim(claim)} in zone ${listed(unusable)}, where the pod has no node`,
    symptom: `pods Pending, "${VOLUME_AFFINITY_MESSAGE}"`,
    fix: 'use a class with volumeBindingMode: WaitForFirstConsumer',
  };
}
