import { NO_DOUBTS } from '../../checks/doubt.js';
import { isWithoutDoubt, withDoubts } from '../../checks/observation.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import { refKey } from '../../cluster/facts/meta.js';
import { gapOf } from '../../cluster/gap.js';
import { mayGainNodes } from '../autoscaler/scale-up.js';
import { jointDeadlocks } from '../rollout/concurrent.js';
import { SCHEDULER_CHOICE } from './doubts.js';
import { CURRENT } from './filter-modes.js';
import { assign, fitOf } from './fit.js';
import type { Framework } from './framework.js';
import { cannotAllRun } from './joint-infeasibility.js';
import { bestFit, type Stall, scheduleBatch } from './schedule-batch.js';
import { type Random, runsFor, seeded, shuffled } from './simulation.js';

const MOST_PODS_PLACED = 20_000;

/** Places batches that each fit alone, all together. The order of the files plays no part. */
export function unschedulableTogether(batches: readonly PodBatch[], framework: Framework): Map<Subject, Stall> {
  const ordered = withinBudget(likelyOrder(batches), framework);
  const pods = ordered.reduce((sum, { count }) => sum + count, 0);
  framework.isPlacingAll = true;
  try {
    for (let run = 0; ordered.length > 1 && run < runsFor(pods); run++) {
      const random = seeded(run);
      const order = run === 0 ? ordered : shuffled(ordered, random).sort(byPriority);
      const losers = framework.view.trial(() => placeInOrder(order, framework, random));
      if (losers.size === 0) continue;
      return new Map([...losers].map(([batch, stall]) => [batch.subject, weighed(batch, stall, ordered, framework)]));
    }
    return jointDeadlocks(ordered, framework);
  } finally {
    framework.isPlacingAll = false;
  }
}

const byPriority = (a: PodBatch, b: PodBatch): number => (b.pod.spec.priority ?? 0) - (a.pod.spec.priority ?? 0);

/** What exists already goes first, so that a newcomer gets the finding. */
function likelyOrder(batches: readonly PodBatch[]): PodBatch[] {
  const keyed = batches.map((batch) => ({
    batch,
    key: `${batch.subject.previous ? 0 : 1}${refKey(batch.subject.object)}`,
  }));
  keyed.sort((a, b) => byPriority(a.batch, b.batch) || Number(a.key > b.key) - Number(a.key < b.key));
  return keyed.map(({ batch }) => batch);
}

function withinBudget(batches: readonly PodBatch[], { collector }: Framework): PodBatch[] {
  let left = MOST_PODS_PLACED;
  const taken = batches.filter(({ count }) => {
    if (count > left) return false;
    left -= count;
    return true;
  });
  if (taken.length < batches.length) {
    collector.skip(
      'placement',
      undefined,
      gapOf(
        'too-large',
        `past ${MOST_PODS_PLACED} pods, each workload is scheduled alone and not together with the others`,
      ),
    );
  }
  return taken;
}

function placeInOrder(batches: readonly PodBatch[], framework: Framework, random: Random): Map<PodBatch, Stall> {
  const place = (batch: PodBatch): boolean => {
    const filters = framework.filters(batch, CURRENT);
    // The scheduler does not steer a pod to the node that has its disk.
    if (
      filters.some(({ unknownToScheduler }) => unknownToScheduler) &&
      fitOf(batch, filters, framework).risk?.filter.unknownToScheduler
    )
      return false;
    let nodes = assign(batch, filters, framework, random);
    if (nodes.length < batch.count) nodes = assign(batch, bestFit(batch, framework).filters, framework, random);
    if (nodes.length === batch.count) framework.assume(batch, nodes);
    return nodes.length === batch.count;
  };
  // A pod may be waiting for one that comes later, and the scheduler would try it again.
  const mayWait = ({ pod: { spec } }: PodBatch): boolean =>
    !!(spec.affinity?.podAffinity || spec.topologySpreadConstraints);
  let left = batches.filter((batch) => !place(batch));
  for (let before = batches.length; left.length > 0 && left.length < before; ) {
    before = left.length;
    left = left.filter((batch) => !mayWait(batch) || !place(batch));
  }
  const losers = new Map<PodBatch, Stall>();
  let awaitsNewNodes = false;
  for (const batch of left) {
    const [stall] = scheduleBatch(batch, framework).stalls;
    if (stall) losers.set(batch, stall);
    else awaitsNewNodes ||= mayGainNodes(framework);
    framework.assume(batch, assign(batch, framework.filters(batch, CURRENT), framework, random));
  }
  // The pod to be near may be among those that a scale-up will place.
  for (const [batch, { failure }] of losers) if (awaitsNewNodes && failure?.waitsForOtherPod) losers.delete(batch);
  return losers;
}

/** One run shows only what can happen. Only counting shows what must. */
function weighed(loser: PodBatch, stall: Stall, batches: readonly PodBatch[], framework: Framework): Stall {
  const isAvoidable = isWithoutDoubt(stall) && !cannotAllRun(loser, stall, batches, framework);
  const isAlone = batches.every(({ subject }) => subject === loser.subject);
  const rest = isAlone ? 'its other pods' : 'the other pods of this change';
  return withDoubts(
    { ...stall, message: `with ${rest} placed, ${stall.message}` },
    isAvoidable ? [SCHEDULER_CHOICE] : NO_DOUBTS,
  );
}
