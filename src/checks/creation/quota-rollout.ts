// Models a rolling update under a ResourceQuota.
// See pkg/controller/deployment/rolling.go and pkg/controller/daemon/update.go in kubernetes/kubernetes.

import { describeRef } from '../../cluster/facts/meta.js';
import { gapOf } from '../../cluster/gap.js';
import { formatQuantity } from '../../kube/quantity.js';
import { daemonSetUnavailable, deploymentBudget } from '../../kube/rollout.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import { isWithoutDoubt } from '../observation.js';
import { newPodCount, type Subject } from '../subject.js';
import { createsPods, refusal } from './new-pods.js';
import { fieldsCharged, runsToCompletion } from './quota-demand.js';
import { type QuotaUsage, quotasNearLimit, quotasOf, sum } from './quota-usage.js';

const MOST_PODS_SIMULATED = 20_000;

/** How many pods the update strategy takes down before it waits for a new one. */
function takenDownFirst({ object, previous, replicas }: Subject): number {
  if (!previous || (object.kind !== 'Pod' && object.strategy?.type === 'OnDelete')) return replicas;
  if (object.kind === 'StatefulSet') return 1;
  if (object.kind === 'DaemonSet') return daemonSetUnavailable(object.strategy?.rollingUpdate, replicas);
  if (object.kind !== 'Deployment' || object.strategy?.type === 'Recreate') return replicas;
  // A negative number keeps all the old pods, however many new ones have started.
  if (object.strategy?.keepsOldPods) return -replicas;
  return deploymentBudget(object.strategy?.rollingUpdate, replicas).unavailable;
}

/** Finds quotas that are large enough after the rollout, but too small for the mix of old and new pods during it. */
export function quotaDeadlocks(subject: Subject, context: CheckContext): Observation[] {
  if (subject.pods.outdated.length === 0 || !createsPods(subject)) return [];
  if (takenDownFirst(subject) >= subject.replicas) return [];
  return quotasOf(subject, context).flatMap((quota) => {
    const usages = quotasNearLimit(quota, context);
    if (usages.length > 0 && newPodCount(subject) > MOST_PODS_SIMULATED) {
      context.notChecked(
        gapOf('too-large', `a rollout under a quota is simulated for at most ${MOST_PODS_SIMULATED} pods`),
      );
      return [];
    }
    const found = usages.flatMap((usage) => deadlockIn(usage, subject) ?? []);
    return found.find(isWithoutDoubt) ?? found[0] ?? [];
  });
}

function heldByOldPods({ replaced }: QuotaUsage, { pods }: Subject): bigint[] {
  return pods.outdated.map((pod) => replaced.get(pod) ?? 0n).sort((a, b) => Number(a - b));
}

/**
 * How many new pods start before the rollout hangs. Undefined if it finishes. `old` is the quota usage of each old pod,
 * and pods are deleted from the end of that list.
 */
function hangsAfter(
  subject: Subject,
  down: number,
  each: bigint,
  old: readonly bigint[],
  available: bigint,
): number | undefined {
  let staying = old.length;
  let held = sum(old);
  const wanted = newPodCount(subject);
  for (let started = 0; started < wanted && staying > 0; started++) {
    for (; staying > Math.max(0, wanted - down - started); staying--) held -= old[staying - 1] ?? 0n;
    if (held + BigInt(started + 1) * each > available) return started;
  }
  return undefined;
}

function deadlockIn(usage: QuotaUsage, subject: Subject): Observation | undefined {
  const { quota, resource, hard, permanent, transient, asked } = usage;
  const wanted = newPodCount(subject);
  const own = asked.get(subject) ?? 0n;
  const competitors = [...asked].filter(([other]) => other !== subject && !runsToCompletion(other));
  // Another workload that only surges never releases its quota. Any other workload may release it at the right moment.
  const leastHeldByCompetitors = sum(
    competitors.map(([other, amount]) => {
      const held = takenDownFirst(other) === 0 ? sum(heldByOldPods(usage, other)) : 0n;
      return held < amount ? held : amount;
    }),
  );
  const available = hard - permanent - leastHeldByCompetitors;
  const leastAvailable = hard - permanent - sum(competitors.map(([, amount]) => amount));
  // If the finished rollout does not fit either, `quota-exceeded` reports it.
  if (own === 0n || own > leastAvailable) return undefined;

  const each = own / BigInt(wanted);
  const old = heldByOldPods(usage, subject);
  // A Deployment that is scaled up in the same edit first scales up its old ReplicaSet.
  const extra = subject.object.kind === 'Deployment' ? Math.max(0, wanted - old.length) : 0;
  const mostOld = [...old, ...Array<bigint>(extra).fill(old.at(-1) ?? 0n)].reverse();
  const down = takenDownFirst(subject);
  const certain = hangsAfter(subject, down, each, old, available);
  const started =
    certain ??
    (own > leastAvailable - transient
      ? undefined
      : hangsAfter(subject, down, each, mostOld, leastAvailable - transient));
  if (started === undefined) return undefined;

  const show = (amount: bigint): string => formatQuantity(resource, amount);
  const isOneEnough = down === 0 && hangsAfter(subject, 1, each, mostOld, leastAvailable - transient) === undefined;
  const others = certain === undefined ? hard - leastAvailable + transient : hard - available;
  const isDeployment = subject.object.kind === 'Deployment';
  const fallbackFix = isDeployment ? 'use strategy.type: Recreate' : 'delete the old pods after the update';
  return {
    doubts: doubtIf(
      certain === undefined,
      'by-chance',
      'it depends on the order in which pods are deleted and created in this namespace',
    ),
    field: isDeployment ? 'spec.strategy' : 'spec.updateStrategy',
    cause: `quota ${quota.name}`,
    message: `the rollout waits for a new pod, which counts ${show(each)} towards ${resource}; ${describeRef(quota)} allows ${show(hard)}, and the old pods hold ${show(sum(old))} of that${others > 0n ? ` and other workloads hold ${show(others)}` : ''}`,
    symptom: `the old pods stay, ${refusal(subject, `exceeded quota: ${quota.name}`)}`,
    fix: `${isOneEnough ? 'set maxSurge: 0 and maxUnavailable: 1' : fallbackFix}, or raise ${resource} in the quota`,
    pods: { stuck: wanted - started, wanted },
    curable: true,
    restsOn: fieldsCharged(resource),
  };
}
