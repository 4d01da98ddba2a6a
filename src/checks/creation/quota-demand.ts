import type { QuotaFact } from '../../cluster/facts/admission.js';
import type { Gap } from '../../cluster/gap.js';
import type { ClusterView } from '../../cluster/view.js';
import { claimInScopes, claimQuotaUsage, podInScopes, podQuotaUsage } from '../../kube/quota.js';
import { type Amounts, addAmounts } from '../../kube/resources.js';
import type { ClaimSpec, Labels } from '../../kube/types.js';
import type { Subject } from '../subject.js';
import { defaultClass, statedClass } from '../volumes/binding.js';
import { createsPods } from './new-pods.js';

/** New pods that each cost the same. */
export interface Demand {
  count: number;
  each: Amounts;
}

const NOTHING: Amounts = new Map();

export function claimCharge(
  view: ClusterView,
  quota: QuotaFact,
  claim: { uid?: string; annotations: Labels; spec: ClaimSpec },
): Amounts {
  if (!claimInScopes(claim.spec, quota.scopes)) return NOTHING;
  return claimQuotaUsage(claim.spec, statedClass(claim) ?? (claim.uid ? undefined : defaultClass(view)?.name));
}

/** Why the view cannot tell whether the quota's scopes take in the subject's pods. */
export function scopeGap(view: ClusterView, { scopes }: QuotaFact, { object, pod }: Subject): Gap | undefined {
  const has = (name: string): boolean => scopes.some(({ scopeName }) => scopeName === name);
  const defaults = has('BestEffort') ? view.gap('LimitRange', object.namespace) : undefined;
  return defaults ?? (has('PriorityClass') && !pod.spec.priorityClassName ? view.gap('PriorityClass') : undefined);
}

/** What the subject's new pods, and the claims made for them, would be charged. In the order of their creation. */
export function demandsOf(view: ClusterView, quota: QuotaFact, subject: Subject): Demand[] {
  if (!createsPods(subject)) return [];
  const { spec } = subject.pod;
  const ofPod = podInScopes(spec, quota.scopes) && !scopeGap(view, quota, subject) ? podQuotaUsage(spec) : NOTHING;
  return subject.newPods.map(({ count, claims }) => {
    const made = claims.filter(({ isPerPod }) => isPerPod);
    const each = made.length
      ? made.reduce((sum, claim) => addAmounts(sum, claimCharge(view, quota, claim)), new Map(ofPod))
      : ofPod;
    return { count, each };
  });
}

export function totalOf(demands: readonly Demand[], resource: string): bigint {
  return demands.reduce((sum, { count, each }) => sum + BigInt(count) * (each.get(resource) ?? 0n), 0n);
}

/** How many of the pods get in. One that is charged nothing passes even a quota that is overdrawn. */
export function fittingCount(demands: readonly Demand[], resource: string, room: bigint): number {
  let fitting = 0;
  let left = room > 0n ? room : 0n;
  for (const { count, each } of demands) {
    const cost = each.get(resource) ?? 0n;
    const taken = cost > 0n ? Math.min(count, Number(left / cost)) : count;
    fitting += taken;
    left -= BigInt(taken) * cost;
  }
  return fitting;
}

/** Its pods end by themselves, and give their share back. */
export function runsToCompletion({ object, pod }: Subject): boolean {
  return object.kind === 'Job' || object.kind === 'CronJob' || (pod.spec.restartPolicy ?? 'Always') !== 'Always';
}
