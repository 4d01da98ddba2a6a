// Models a Deployment's rolling update, and the updates of DaemonSets and StatefulSets that cannot start:
// pkg/controller/deployment/rolling.go, pkg/controller/daemon/update.go and
// pkg/controller/statefulset/stateful_set_control.go in kubernetes/kubernetes.

import { withDoubts } from '../../checks/observation.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import { rolloutDeadlock } from '../../checks/placement/rollout-deadlock.js';
import type { Subject } from '../../checks/subject.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { revisionLabel } from '../../cluster/revisions.js';
import { daemonSetSurges, deploymentBudget, oldPodsKept, type RollingBudget } from '../../kube/rollout.js';
import { counted } from '../../util/phrases.js';
import { merged } from '../scheduler/batches.js';
import { EARLIER_CHOICES } from '../scheduler/doubts.js';
import { CURRENT } from '../scheduler/filter-modes.js';
import { assign } from '../scheduler/fit.js';
import type { Framework } from '../scheduler/framework.js';
import { assignOrPreempt, bestFit, type Stall, scheduleBatch } from '../scheduler/schedule-batch.js';
import { type Random, runsFor, seeded, shuffled } from '../scheduler/simulation.js';
import { mayBlockEachOther, replacementDeadlock } from './one-by-one.js';

const MOST_STEPS = 64;
const DELETE_FIRST: RollingBudget = { surge: 0, unavailable: 1 };
const STARTING = new Set(['ContainerCreating', 'PodInitializing']);

/** Simulates the update strategy. Remove the subject's outdated pods from the view before calling this function. */
export function findRolloutDeadlock(batches: readonly PodBatch[], framework: Framework): Stall | undefined {
  const batch = merged(batches);
  const object = batch?.subject.object;
  if (!batch || !object || object.kind === 'Pod' || !isRolling(batch.subject)) return undefined;
  if (object.kind === 'Deployment') return findDeploymentDeadlock(batch, object, framework);
  const stall =
    object.kind === 'StatefulSet' ? findStuckOrdinal(batch, object) : findDaemonSetDeadlock(batch, object, framework);
  if (stall || !mayBlockEachOther(batch.subject)) return stall;
  return withOldPods(batch, framework, () => replacementDeadlock(batches, object, framework));
}

/** Whether old pods stay while new ones start. */
export function isRolling({ object, previous, pods }: Subject): boolean {
  if (object.kind === 'Pod' || !previous || pods.outdated.length === 0 || !revisionLabel(object.kind)) return false;
  return (object.strategy?.type ?? 'RollingUpdate') === 'RollingUpdate';
}

function withOldPods<T>({ subject }: PodBatch, { view }: Framework, work: () => T): T {
  return view.trial(() => {
    view.work.spend(subject.pods.outdated.length);
    for (const pod of subject.pods.outdated) view.put(pod);
    return work();
  });
}

function findDeploymentDeadlock(batch: PodBatch, deployment: WorkloadFact, framework: Framework): Stall | undefined {
  const { replicas, pods } = batch.subject;
  const oldAndNewFit = withOldPods(batch, framework, () => {
    const { most, risk } = bestFit(batch, framework);
    return most === batch.count && !risk && pods.outdated.length >= batch.count;
  });
  if (oldAndNewFit) return undefined;
  if (deployment.strategy?.keepsOldPods) {
    const [stall] = withOldPods(batch, framework, () => scheduleBatch(batch, framework).stalls);
    return (
      stall && {
        ...stall,
        check: rolloutDeadlock.id,
        field: 'spec.strategy',
        cause: `${stall.check} ${stall.cause}`,
        message: `its strategy keeps every old pod until all the new ones are ready, and ${stall.message}`,
        symptom: `the rollout hangs with ${stall.symptom}`,
        fix: 'make room for both sets of pods, or use a canary strategy without traffic routing',
      }
    );
  }
  const stallUnder = (budget: RollingBudget): Stall | undefined => {
    for (let run = 0; run < runsFor(8 * replicas); run++) {
      const stall = withOldPods(batch, framework, () => simulateRollout(batch, budget, framework, seeded(run)));
      if (stall) return stall;
    }
    return undefined;
  };
  const budget = deploymentBudget(deployment.strategy?.rollingUpdate, replicas);
  const stall = stallUnder(budget);
  if (!stall) return undefined;
  const rule = `maxUnavailable comes to ${budget.unavailable} for ${counted(replicas, 'replica')}`;
  const wait = budget.unavailable === 0 ? 'no old pod leaves before a new one is ready' : 'too few old pods leave';
  return {
    ...stall,
    check: rolloutDeadlock.id,
    field: 'spec.strategy',
    cause: `${stall.check} ${stall.cause}`,
    message: `${rule}, so ${wait}, and ${stall.message}`,
    symptom: `the rollout hangs with ${stall.symptom}`,
    fix: deployment.podSetOf
      ? 'give its strategy maxSurge: 0 and maxUnavailable: 1'
      : stallUnder(DELETE_FIRST)
        ? 'use strategy: {type: Recreate}'
        : 'use rollingUpdate: {maxSurge: 0, maxUnavailable: 1}, or strategy: {type: Recreate}',
    pods: { stuck: batch.count, wanted: batch.count },
  };
}

/**
 * Simulates the Deployment controller once. A stall can be certain only if it comes before the controller or the
 * scheduler makes any choice.
 */
function simulateRollout(
  batch: PodBatch,
  budget: RollingBudget,
  framework: Framework,
  random: Random,
): Stall | undefined {
  const { replicas, pods } = batch.subject;
  const byName = [...pods.outdated].sort((a, b) => (a.name < b.name ? -1 : 1));
  const extras = scaleUpOldPods(batch, framework, random);
  // The controller removes unscheduled pods first, then those that are not ready.
  const keepRank = ({ nodeName, status }: PodFact): number => Number(!!nodeName) + Number(status.ready);
  const old = shuffled([...byName, ...extras], random).sort((a, b) => keepRank(b) - keepRank(a));
  let ready = replicas - batch.count;
  let hasChosen = extras.length > 0;
  for (let step = 0; step < MOST_STEPS && ready < replicas; step++) {
    for (const pod of old.splice(oldPodsKept(replicas, budget, ready))) {
      // An old pod that is about to get a node may be ready before the controller removes it. Another old pod then goes.
      hasChosen ||= pod.nodeName !== undefined || bestFit({ ...batch, pod, count: 1 }, framework).most > 0;
      framework.view.remove(pod);
    }
    if (old.length === 0) return undefined;
    const count = Math.max(1, Math.min(replicas - ready, replicas + budget.surge - old.length - ready));
    const [stall] = scheduleBatch({ ...batch, count: 1 }, framework).stalls;
    if (stall) return hasChosen ? withDoubts(stall, [EARLIER_CHOICES]) : stall;
    const placed = framework.assume(batch, assignOrPreempt({ ...batch, count }, framework, random).nodes).length;
    if (placed === 0) return undefined;
    ready += placed;
    hasChosen = true;
  }
  return undefined;
}

/**
 * The controller scales before it rolls out. If a change sets both replicas and template, it first adds pods of the old
 * template.
 */
function scaleUpOldPods(batch: PodBatch, framework: Framework, random: Random): PodFact[] {
  const { replicas, pods, previous } = batch.subject;
  const count = replicas - pods.outdated.length;
  const [sample] = pods.outdated;
  const isScaledUp = previous?.kind === 'Deployment' && (previous.replicas ?? 1) < replicas;
  if (!sample || !isScaledUp || count <= 0 || pods.kept.length > 0) return [];
  const old = { ...batch, count, pod: sample };
  return framework.assume(old, assign(old, framework.filters(old, CURRENT), framework, random));
}

function findDaemonSetDeadlock(batch: PodBatch, set: WorkloadFact, framework: Framework): Stall | undefined {
  if (!batch.targets || !daemonSetSurges(set.strategy?.rollingUpdate, batch.subject.replicas)) return undefined;
  // The controller does not wait to delete an old pod that is not ready.
  const serving = batch.subject.pods.outdated.filter(({ status }) => status.ready || !status.phase);
  const names = new Set(serving.map(({ nodeName }) => nodeName));
  const targets = new Set([...batch.targets].filter(({ name }) => names.has(name)));
  if (targets.size === 0) return undefined;
  const [stall] = withOldPods(
    batch,
    framework,
    () => scheduleBatch({ ...batch, targets, count: targets.size }, framework).stalls,
  );
  return (
    stall && {
      ...stall,
      check: rolloutDeadlock.id,
      field: 'spec.updateStrategy.rollingUpdate.maxSurge',
      cause: `${stall.check} ${stall.cause}`,
      message: `with maxSurge, a node's old pod stays until its new one is ready, and ${stall.message}`,
      symptom: `the rollout hangs with ${stall.symptom}`,
      fix: 'use rollingUpdate: {maxSurge: 0, maxUnavailable: 1}',
      pods: { stuck: stall.pods.stuck, wanted: batch.count },
    }
  );
}

/**
 * Finds a stuck old pod that blocks a StatefulSet's update. The stall is never certain, because the change may be the
 * fix for that pod and must not be denied.
 */
function findStuckOrdinal({ subject, count }: PodBatch, set: WorkloadFact): Stall | undefined {
  if (set.podManagementPolicy === 'Parallel') return undefined;
  const [stuck] = subject.pods.outdated
    .filter(({ status }) => status.troubles?.some(({ reason }) => !STARTING.has(reason)))
    .map(({ name }) => name)
    .sort();
  if (!stuck) return undefined;
  return {
    check: rolloutDeadlock.id,
    doubts: [{ code: 'may-clear', text: `pod ${stuck} may still become ready, or someone may delete it` }],
    field: 'spec.template',
    cause: 'unready ordinal',
    message: `pod ${stuck} is stuck, and a StatefulSet updates no pod until all are ready`,
    symptom: 'the stuck pod keeps its old template, and the rollout does not start',
    fix: `delete pod ${stuck} once the template is right`,
    pods: { stuck: count, wanted: count },
  };
}
