// Simulates the scheduler on all the workloads of one change together, because they compete for the same nodes.

import { NO_DOUBTS } from '../../checks/doubt.js';
import { isWithoutDoubt, withDoubts } from '../../checks/observation.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import { refKey } from '../../cluster/facts/meta.js';
import { gapOf } from '../../cluster/gap.js';
import { mayGainNodes } from '../autoscaler/signs.js';
import { jointDeadlocks } from '../rollout/concurrent.js';
import { SCHEDULER_CHOICE } from './doubts.js';
import { CURRENT } from './filter-modes.js';
import { assign, computeFit } from './fit.js';
import type { Framework } from './framework.js';
import { cannotAllRun } from './joint-infeasibility.js';
import { assignOrPreempt, type Stall, scheduleBatch } from './schedule-batch.js';
import { type Random, runsFor, seeded, shuffled } from './simulation.js';

const MOST_PODS_PLACED = 20_000;

/**
 * Schedules all the batches together. Each of them is known to fit alone. The result does not depend on the order of
 * the input files.
 */
export function unschedulableTogether(batches: readonly PodBatch[], framework: Framework): Map<Subject, Stall> {
  const ordered = withinBudget(likelyOrder(batches), framework);
  const pods = ordered.reduce((sum, { count }) => sum + count, 0);
  if (runsOn(framework, pods) === 1 && areRolledOut(ordered, framework)) return new Map();
  framework.isPlacingAll = true;
  try {
    for (let run = 0; ordered.length > 1 && run < runsOn(framework, pods); run++) {
      const random = seeded(run);
      const order = run === 0 ? ordered : shuffled(ordered, random).sort(byPriority);
      const failures = framework.view.trial(() => placeInOrder(order, framework, random));
      if (failures.size === 0) continue;
      return new Map(
        [...failures].map(([batch, stall]) => [batch.subject, toJointStall(batch, stall, ordered, framework)]),
      );
    }
    return jointDeadlocks(ordered, framework);
  } finally {
    framework.isPlacingAll = false;
  }
}

/** Whether the batches are the pods of one StatefulSet, which the simulation of its rollout has placed together. */
function areRolledOut(batches: readonly PodBatch[], { rolledOut }: Framework): boolean {
  return batches.every((batch) => batch.subject === batches[0]?.subject && rolledOut.has(batch));
}

/** On many nodes, the order of a few pods hardly matters. */
const runsOn = ({ table }: Framework, pods: number): number => (table.nodes.size > 20 * pods + 100 ? 1 : runsFor(pods));

const byPriority = (a: PodBatch, b: PodBatch): number => (b.pod.spec.priority ?? 0) - (a.pod.spec.priority ?? 0);

/** Sorts by priority. Within one priority, existing workloads go first, so that a new workload gets the finding. */
function likelyOrder(batches: readonly PodBatch[]): PodBatch[] {
  const keyed = batches.map((batch) => ({
    batch,
    key: `${batch.subject.previous ? 0 : 1}${refKey(batch.subject.object)}`,
  }));
  keyed.sort((a, b) => byPriority(a.batch, b.batch) || Number(a.key > b.key) - Number(a.key < b.key));
  return keyed.map(({ batch }) => batch);
}

function withinBudget(batches: readonly PodBatch[], { collector }: Framework): PodBatch[] {
  let remaining = MOST_PODS_PLACED;
  const taken = batches.filter(({ count }) => {
    if (count > remaining) return false;
    remaining -= count;
    return true;
  });
  if (taken.length < batches.length) {
    collector.skip(
      'placement',
      undefined,
      gapOf(
        'too-large',
        `the change has more than ${MOST_PODS_PLACED} pods, so some workloads are checked alone and not together with the others`,
      ),
    );
  }
  return taken;
}

function placeInOrder(batches: readonly PodBatch[], framework: Framework, random: Random): Map<PodBatch, Stall> {
  const place = (batch: PodBatch): boolean => {
    const filters = framework.filters(batch, CURRENT);
    // The scheduler does not prefer the node to which a pod's volume is already attached.
    if (
      filters.some(({ unknownToScheduler }) => unknownToScheduler) &&
      computeFit(batch, filters, framework).risk?.filter.unknownToScheduler
    )
      return false;
    const { nodes } = assignOrPreempt(batch, framework, random, filters);
    if (nodes.length === batch.count) framework.assume(batch, nodes);
    return nodes.length === batch.count;
  };
  // A pod may need another pod that is scheduled later. The scheduler would then retry it.
  const mayWait = ({ pod: { spec } }: PodBatch): boolean =>
    !!(spec.affinity?.podAffinity || spec.topologySpreadConstraints);
  let remaining = batches.filter((batch) => !place(batch));
  for (let before = batches.length; remaining.length > 0 && remaining.length < before; ) {
    before = remaining.length;
    remaining = remaining.filter((batch) => !mayWait(batch) || !place(batch));
  }
  const failures = new Map<PodBatch, Stall>();
  let awaitsNewNodes = false;
  for (const batch of remaining) {
    const [stall] = scheduleBatch(batch, framework).stalls;
    if (stall) failures.set(batch, stall);
    else awaitsNewNodes ||= mayGainNodes(framework);
    framework.assume(batch, assign(batch, framework.filters(batch, CURRENT), framework, random));
  }
  // The pod that an affinity term needs may get a node after a scale-up.
  for (const [batch, { failure }] of failures) if (awaitsNewNodes && failure?.waitsForOtherPod) failures.delete(batch);
  return failures;
}

/**
 * One simulation shows only that a failure is possible. The failure gets a doubt unless counting proves that it must
 * happen.
 */
function toJointStall(failed: PodBatch, stall: Stall, batches: readonly PodBatch[], framework: Framework): Stall {
  const isAvoidable = isWithoutDoubt(stall) && !cannotAllRun(failed, stall, batches, framework);
  const isAlone = batches.every(({ subject }) => subject === failed.subject);
  const rest = isAlone ? 'its other pods' : 'the other pods of this change';
  return withDoubts(
    { ...stall, message: `after ${rest} are scheduled, ${stall.message}` },
    isAvoidable ? [SCHEDULER_CHOICE] : NO_DOUBTS,
  );
}
