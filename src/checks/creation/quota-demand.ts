// Models what a ResourceQuota charges for new pods and claims: pkg/quota/v1/evaluator/core in kubernetes/kubernetes.

import type { QuotaFact } from '../../cluster/facts/admission.js';
import type { Gap } from '../../cluster/gap.js';
import type { ClusterView } from '../../cluster/view.js';
import { claimInScopes, claimQuotaUsage, isClaimResource, podInScopes, podQuotaUsage } from '../../kube/quota.js';
import { type Amounts, addAmounts } from '../../kube/resources.js';
import type { ClaimSpec, Labels } from '../../kube/types.js';
import type { AdmittedField } from '../admitted-fields.js';
import type { Subject } from '../subject.js';
import { defaultClass, statedClass } from '../volumes/binding.js';
import { createsPods } from './new-pods.js';

/** A group of new pods that each use the same amount of quota. */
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

/** Why the view cannot tell whether the quota's scopes match the subject's pods. */
export function scopeGap(view: ClusterView, { scopes }: QuotaFact, { object, pod }: Subject): Gap | undefined {
  const has = (name: string): boolean => scopes.some(({ scopeName }) => scopeName === name);
  const defaults = has('BestEffort') ? view.gap('LimitRange', object.namespace) : undefined;
  return defaults ?? (has('PriorityClass') && !pod.spec.priorityClassName ? view.gap('PriorityClass') : undefined);
}

/** What the quota would charge for the subject's new pods and their new claims, in order of creation. */
export function computeDemands(view: ClusterView, quota: QuotaFact, subject: Subject): Demand[] {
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

/** How many of the pods the quota admits. A pod that is charged nothing is admitted even if the quota is exceeded. */
export function fittingCount(demands: readonly Demand[], resource: string, available: bigint): number {
  let fitting = 0;
  let left = available > 0n ? available : 0n;
  for (const { count, each } of demands) {
    const cost = each.get(resource) ?? 0n;
    const taken = cost > 0n ? Math.min(count, Number(left / cost)) : count;
    fitting += taken;
    left -= BigInt(taken) * cost;
  }
  return fitting;
}

/** Whether the subject's pods finish by themselves, and so release their quota. */
export function runsToCompletion({ object, pod }: Subject): boolean {
  return object.kind === 'Job' || object.kind === 'CronJob' || (pod.spec.restartPolicy ?? 'Always') !== 'Always';
}

/** Admission can change what a pod requests, but not how many pods and claims there are. */
export function fieldsCharged(resource: string): AdmittedField[] {
  return resource.endsWith('pods') || isClaimResource(resource) ? [] : ['resources'];
}
