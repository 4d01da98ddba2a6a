// Recounts the usage of a ResourceQuota, and splits it into permanent and transient usage.
// Kubernetes counts usage in pkg/controller/resourcequota, in kubernetes/kubernetes.

import type { QuotaFact } from '../../cluster/facts/admission.js';
import { describeRef, type FactMeta, refKey } from '../../cluster/facts/meta.js';
import { isFinished, type PodFact } from '../../cluster/facts/pod.js';
import type { Gap } from '../../cluster/gap.js';
import { isOwnerGoing, ownerChain, topOwner } from '../../cluster/owners.js';
import type { ClusterView } from '../../cluster/view.js';
import { thousandths } from '../../kube/quantity.js';
import { FINISHED_POD_USAGE, isClaimResource, podInScopes, podQuotaUsage } from '../../kube/quota.js';
import { isDeadNodeTaint } from '../../kube/taints.js';
import type { ChangeContext } from '../context.js';
import { perChange } from '../per-change.js';
import type { Subject } from '../subject.js';
import { presentPods } from '../subject.js';
import { createsPods } from './new-pods.js';
import { claimCharge, computeDemands, totalOf } from './quota-demand.js';

/** One resource of one quota that the change may exhaust. */
export interface QuotaUsage {
  quota: QuotaFact;
  resource: string;
  hard: bigint;
  /** The amount used by objects that will stay. */
  permanent: bigint;
  /** The amount used by objects that are finishing or being deleted, or that the view does not show. */
  transient: bigint;
  /** What each workload of the change asks for. */
  asked: ReadonlyMap<Subject, bigint>;
  /** The amount used by each pod that the change replaces, until that pod is deleted. */
  replaced: ReadonlyMap<PodFact, bigint>;
  /** The names of the workloads and objects with permanent usage, largest first. */
  holders(): string[];
  /** Why the real usage may be higher than these amounts. */
  gap?: Gap;
}

const usagesOfChange = perChange(() => new Map<QuotaFact, QuotaUsage[]>());

export function quotasOf({ object }: Subject, { view }: ChangeContext): QuotaFact[] {
  return view.coverage.staleness('ResourceQuota') ? [] : view.list('ResourceQuota', object.namespace);
}

/**
 * Pods and claims are recounted only for the resources where the quota's status shows too little left for the change.
 */
export function quotasNearLimit(quota: QuotaFact, context: ChangeContext): QuotaUsage[] {
  const known = usagesOfChange(context).get(quota);
  if (known) return known;
  const { view, change } = context;
  const subjects = context.subjects.filter(({ object }) => object.namespace === quota.namespace);
  const demands = subjects.map((subject) => [subject, computeDemands(view, quota, subject)] as const);
  const addsClaims = change.applied.some(({ fact }) => fact.kind === 'PersistentVolumeClaim');
  const usages = Object.entries(quota.hard).flatMap(([resource, limit]) => {
    const asked = new Map(demands.map(([subject, demand]) => [subject, totalOf(demand, resource)]));
    const total = sum(asked.values());
    const hard = thousandths(limit);
    const used = addsClaims && isClaimResource(resource) ? undefined : quota.used?.[resource];
    if (total === 0n || (used !== undefined && thousandths(used) + total <= hard)) return [];
    return { quota, resource, hard, asked, ...countUsage(quota, resource, subjects, context) };
  });
  usagesOfChange(context).set(quota, usages);
  return usages;
}

export function sum(amounts: Iterable<bigint>): bigint {
  let total = 0n;
  for (const amount of amounts) total += amount;
  return total;
}

function holderKind(resource: string): 'Pod' | 'PersistentVolumeClaim' {
  return isClaimResource(resource) ? 'PersistentVolumeClaim' : 'Pod';
}

type CountedUsage = Pick<QuotaUsage, 'permanent' | 'transient' | 'replaced' | 'holders' | 'gap'>;

function countUsage(
  quota: QuotaFact,
  resource: string,
  subjects: readonly Subject[],
  context: ChangeContext,
): CountedUsage {
  const { view, change } = context;
  const { namespace } = quota;
  const kind = holderKind(resource);
  const leaving = leavingPods(subjects);
  const notYetCreated = new Set<FactMeta>(subjects.filter(createsPods).map(({ object }) => object));
  const added = new Set<FactMeta>(change.applied.filter(({ previous }) => !previous).map(({ fact }) => fact));
  const held = new Map<FactMeta, bigint>();
  const replaced = new Map<PodFact, bigint>();
  let transient = 0n;
  let explained = 0n;
  for (const fact of view.coverage.staleness(kind) ? [] : view.list(kind, namespace)) {
    const charge = fact.kind === 'Pod' ? podCharge(quota, fact) : claimCharge(view, quota, fact);
    const amount = charge?.get(resource) ?? 0n;
    if (amount === 0n || notYetCreated.has(fact)) continue;
    if (!added.has(fact)) explained += amount;
    // The claim of an ephemeral volume is deleted with its pod.
    const owner = fact.controller?.kind === 'Pod' ? view.getCached('Pod', namespace, fact.controller.name) : undefined;
    const pod = fact.kind === 'Pod' ? fact : owner;
    if (pod && leaving.has(pod)) replaced.set(pod, (replaced.get(pod) ?? 0n) + amount);
    else if (fact.deleting || (pod && isEnding(view, pod))) transient += amount;
    else held.set(fact, amount);
  }

  // Any further usage in the quota's status is stale, or comes from objects outside the view. It may also be usage that
  // this change releases.
  const unexplained = thousandths(quota.used?.[resource]) - explained;
  const isSeen = view.coverage.hasSeen(kind, namespace);
  const mayBeOwn =
    change.deleted.some((fact) => fact.namespace === namespace) ||
    (!isSeen && subjects.some(({ previous }) => previous));
  if (unexplained > 0n && !mayBeOwn) transient += unexplained;
  const gap = mayBeOwn || quota.used?.[resource] === undefined ? view.gap(kind, namespace) : undefined;
  return { permanent: sum(held.values()), transient, replaced, gap, holders: () => largestHolders(view, held) };
}

function podCharge({ scopes }: QuotaFact, pod: PodFact): ReadonlyMap<string, bigint> | undefined {
  if (!podInScopes(pod.spec, scopes)) return undefined;
  return isFinished(pod) ? FINISHED_POD_USAGE : podQuotaUsage(pod.spec);
}

/** The pods that the change replaces or scales down, and the unscheduled pods that `newPods` already counts. */
function leavingPods(subjects: readonly Subject[]): Set<PodFact> {
  const leaving = new Set<PodFact>();
  for (const subject of subjects) {
    const { object, pods, replicas } = subject;
    // A paused workload wants no new pod, and keeps those that it has.
    if (object.kind === 'Pod' || (replicas === 0 && object.replicas !== 0)) continue;
    const kept = createsPods(subject) ? pods.kept.filter(({ nodeName }) => nodeName) : pods.kept;
    const staying = new Set(kept.slice(0, replicas));
    for (const pod of presentPods(subject)) if (!staying.has(pod)) leaving.add(pod);
  }
  return leaving;
}

function isEnding(view: ClusterView, pod: PodFact): boolean {
  if (view.getCached('Node', '', pod.nodeName ?? '')?.taints.some(isDeadNodeTaint)) return true;
  if (isFinished(pod) || (pod.spec.restartPolicy ?? 'Always') !== 'Always' || pod.controller?.kind === 'Job')
    return true;
  return isOwnerGoing(view, pod) || ownerChain(view, pod).some(({ deleting }) => deleting);
}

function largestHolders(view: ClusterView, held: ReadonlyMap<FactMeta, bigint>): string[] {
  const byOwner = new Map<string, { name: string; amount: bigint }>();
  for (const [fact, amount] of held) {
    const owner = topOwner(view, fact);
    byOwner.set(refKey(owner), {
      name: describeRef(owner),
      amount: (byOwner.get(refKey(owner))?.amount ?? 0n) + amount,
    });
  }
  const owners = [...byOwner.values()].sort((a, b) => Number(b.amount - a.amount) || a.name.localeCompare(b.name));
  return owners.map(({ name }) => name);
}
