// Models claims that compete for statically provisioned PersistentVolumes.
// See pkg/controller/volume/persistentvolume/pv_controller.go in kubernetes/kubernetes.

import { refKey } from '../../cluster/facts/meta.js';
import type { VolumeFact } from '../../cluster/facts/storage.js';
import type { Subject } from '../subject.js';
import { claimsOf } from '../subject.js';
import type { OpenBinding } from './binding.js';
import type { PodClaim } from './pod-claims.js';

/** The claim's binding, if the claim is unbound and can bind only to a volume that already exists. */
export function staticBinding({ binding }: PodClaim): OpenBinding | undefined {
  return binding.state === 'open' && !binding.canProvision ? binding : undefined;
}

export function hasNothingToBind(claim: PodClaim): boolean {
  return staticBinding(claim)?.candidates.length === 0;
}

export interface VolumeShortage {
  subject: Subject;
  claim: PodClaim;
  lacking: number;
  /** The workload would lack volumes even if no other workload took any. */
  isAlone: boolean;
  /** At least one claim gets no volume, in whatever order the claims bind. */
  isUnavoidable: boolean;
}

/** Assigns volumes to claims, and remembers which claims have one. */
class VolumeAssignments {
  private readonly taken = new Set<VolumeFact>();
  private readonly assigned = new Set<string>();

  /** Starts with the claims that match the fewest volumes. Returns the first claim that does not get enough. */
  assign(subject: Subject): Pick<VolumeShortage, 'claim' | 'lacking'> | undefined {
    const choices = (claim: PodClaim): readonly VolumeFact[] => staticBinding(claim)?.candidates ?? [];
    const claims = [...claimsOf(subject)].filter(([claim]) => choices(claim).length > 0);
    let shortage: Pick<VolumeShortage, 'claim' | 'lacking'> | undefined;
    for (const [claim, pods] of claims.sort(([a], [b]) => choices(a).length - choices(b).length)) {
      const key = `${claim.namespace}/${claim.name}`;
      if (this.assigned.has(key)) continue;
      this.assigned.add(key);
      const needed = claim.isPerPod ? pods : 1;
      const given = choices(claim)
        .filter((volume) => !this.taken.has(volume))
        .slice(0, needed);
      for (const volume of given) this.taken.add(volume);
      if (given.length < needed) shortage ??= { claim, lacking: claim.isPerPod ? needed - given.length : pods || 1 };
    }
    return shortage;
  }
}

/** Finds the workloads whose claims match some existing volumes, but not enough of them. */
export function volumeShortages(subjects: readonly Subject[]): VolumeShortage[] {
  const competitors = subjects.filter(({ newPods }) => newPods.some(({ claims }) => claims.some(staticBinding)));
  const shared = new VolumeAssignments();
  return competitors
    .sort((a, b) => refKey(a.object).localeCompare(refKey(b.object)))
    .flatMap((subject) => {
      const alone = new VolumeAssignments().assign(subject);
      const together = shared.assign(subject);
      const shortage = alone ?? together;
      if (!shortage) return [];
      const isAlone = alone !== undefined;
      return [
        { subject, ...shortage, isAlone, isUnavoidable: isAlone || isOversubscribed(shortage.claim, competitors) },
      ];
    });
}

/** Whether the claims that can use only this claim's candidate volumes outnumber those volumes. */
function isOversubscribed(short: PodClaim, subjects: readonly Subject[]): boolean {
  const volumes = new Set(staticBinding(short)?.candidates);
  const volumesNeeded = new Map<string, number>();
  for (const [claim, pods] of subjects.flatMap((subject) => [...claimsOf(subject)])) {
    const candidates = staticBinding(claim)?.candidates ?? [];
    if (candidates.length === 0 || !candidates.every((volume) => volumes.has(volume))) continue;
    volumesNeeded.set(`${claim.namespace}/${claim.name}`, claim.isPerPod ? pods : 1);
  }
  return [...volumesNeeded.values()].reduce((sum, count) => sum + count, 0) > volumes.size;
}
