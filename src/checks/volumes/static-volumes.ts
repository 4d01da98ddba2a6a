import { refKey } from '../../cluster/facts/meta.js';
import type { VolumeFact } from '../../cluster/facts/storage.js';
import type { Subject } from '../subject.js';
import { claimsOf } from '../subject.js';
import type { OpenBinding } from './binding.js';
import type { PodClaim } from './pod-claims.js';

/** The binding of an unbound claim that only an existing volume can serve. */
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
  /** It would be short even with all the volumes to itself. */
  isAlone: boolean;
  /** Some claim goes without, whichever binds first. */
  isUnavoidable: boolean;
}

/** Hands out volumes, and remembers which claims have one. */
class VolumeAssignments {
  private readonly taken = new Set<VolumeFact>();
  private readonly served = new Set<string>();

  /** Serves the choosiest claims first. Returns the first claim that goes short. */
  serve(subject: Subject): Pick<VolumeShortage, 'claim' | 'lacking'> | undefined {
    const choices = (claim: PodClaim): readonly VolumeFact[] => staticBinding(claim)?.candidates ?? [];
    const claims = [...claimsOf(subject)].filter(([claim]) => choices(claim).length > 0);
    let shortage: Pick<VolumeShortage, 'claim' | 'lacking'> | undefined;
    for (const [claim, pods] of claims.sort(([a], [b]) => choices(a).length - choices(b).length)) {
      const key = `${claim.namespace}/${claim.name}`;
      if (this.served.has(key)) continue;
      this.served.add(key);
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

/** Workloads whose claims match some existing volumes, but too few. */
export function volumeShortages(subjects: readonly Subject[]): VolumeShortage[] {
  const rivals = subjects.filter(({ newPods }) => newPods.some(({ claims }) => claims.some(staticBinding)));
  const shared = new VolumeAssignments();
  return rivals
    .sort((a, b) => refKey(a.object).localeCompare(refKey(b.object)))
    .flatMap((subject) => {
      const alone = new VolumeAssignments().serve(subject);
      const together = shared.serve(subject);
      const shortage = alone ?? together;
      if (!shortage) return [];
      const isAlone = alone !== undefined;
      return [{ subject, ...shortage, isAlone, isUnavoidable: isAlone || isOversubscribed(shortage.claim, rivals) }];
    });
}

/** Whether more claims depend on this claim's volumes alone than there are such volumes. */
function isOversubscribed(short: PodClaim, subjects: readonly Subject[]): boolean {
  const volumes = new Set(staticBinding(short)?.candidates);
  const needs = new Map<string, number>();
  for (const [claim, pods] of subjects.flatMap((subject) => [...claimsOf(subject)])) {
    const candidates = staticBinding(claim)?.candidates ?? [];
    if (candidates.length === 0 || !candidates.every((volume) => volumes.has(volume))) continue;
    needs.set(`${claim.namespace}/${claim.name}`, claim.isPerPod ? pods : 1);
  }
  return [...needs.values()].reduce((sum, count) => sum + count, 0) > volumes.size;
}
