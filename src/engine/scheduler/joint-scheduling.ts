import type { Batch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import { refKey } from '../../cluster/facts/meta.js';
import { mayGainNodes } from '../autoscaler/scale-up.js';
import { jointDeadlocks } from '../rollout/concurrent.js';
import { NOW } from './filter-modes.js';
import { assign, fitOf } from './fit.js';
import type { Stage } from './framework.js';
import { cannotAllRun } from './joint-infeasibility.js';
import { bestFit, type Stall, verdictOn } from './schedule-batch.js';
import { type Random, runsFor, seeded, shuffled } from './simulation.js';

const MOST_PODS_PLACED = 20_000;

/** Places batches that each fit alone, all together. The order of the files plays no part. */
export function losersOf(batches: readonly Batch[], stage: Stage): Map<Subject, Stall> {
  const ordered = withinBudget(likelyOrder(batches), stage);
  const pods = ordered.reduce((sum, { count }) => sum + count, 0);
  stage.isPlacingAll = true;
  try {
    for (let run = 0; ordered.length > 1 && run < runsFor(pods); run++) {
      const random = seeded(run);
      const order = run === 0 ? ordered : shuffled(ordered, random).sort(byPriority);
      const losers = stage.view.trial(() => placeInOrder(order, stage, random));
      if (losers.size === 0) continue;
      return new Map([...losers].map(([batch, stall]) => [batch.subject, weighed(batch, stall, ordered, stage)]));
    }
    return jointDeadlocks(ordered, stage);
  } finally {
    stage.isPlacingAll = false;
  }
}

const byPriority = (a: Batch, b: Batch): number => (b.pod.spec.priority ?? 0) - (a.pod.spec.priority ?? 0);

/** What exists already goes first, so that a newcomer gets the finding. */
function likelyOrder(batches: readonly Batch[]): Batch[] {
  const keyed = batches.map((batch) => ({
    batch,
    key: `${batch.subject.previous ? 0 : 1}${refKey(batch.subject.object)}`,
  }));
  keyed.sort((a, b) => byPriority(a.batch, b.batch) || Number(a.key > b.key) - Number(a.key < b.key));
  return keyed.map(({ batch }) => batch);
}

function withinBudget(batches: readonly Batch[], { notes }: Stage): Batch[] {
  let left = MOST_PODS_PLACED;
  const taken = batches.filter(({ count }) => {
    if (count > left) return false;
    left -= count;
    return true;
  });
  if (taken.length < batches.length) {
    notes.skip(
      'placement',
      undefined,
      `past ${MOST_PODS_PLACED} pods, workloads are placed alone, not against each other`,
    );
  }
  return taken;
}

function placeInOrder(batches: readonly Batch[], stage: Stage, random: Random): Map<Batch, Stall> {
  const place = (batch: Batch): boolean => {
    const filters = stage.filters(batch, NOW);
    // The scheduler does not steer a pod to the node that has its disk.
    if (filters.some(({ isBlind }) => isBlind) && fitOf(batch, filters, stage).risk?.filter.isBlind) return false;
    let nodes = assign(batch, filters, stage, random);
    if (nodes.length < batch.count) nodes = assign(batch, bestFit(batch, stage).filters, stage, random);
    if (nodes.length === batch.count) stage.imagine(batch, nodes);
    return nodes.length === batch.count;
  };
  // A pod may be waiting for one that comes later, and the scheduler would try it again.
  const mayWait = ({ pod: { spec } }: Batch): boolean =>
    !!(spec.affinity?.podAffinity || spec.topologySpreadConstraints);
  let left = batches.filter((batch) => !place(batch));
  for (let before = batches.length; left.length > 0 && left.length < before; ) {
    before = left.length;
    left = left.filter((batch) => !mayWait(batch) || !place(batch));
  }
  const losers = new Map<Batch, Stall>();
  let awaitsNewNodes = false;
  for (const batch of left) {
    const [stall] = verdictOn(batch, stage).stalls;
    if (stall) losers.set(batch, stall);
    else awaitsNewNodes ||= mayGainNodes(stage);
    stage.imagine(batch, assign(batch, stage.filters(batch, NOW), stage, random));
  }
  // The pod to be near may be among those that a scale-up will place.
  for (const [batch, { cause }] of losers) if (awaitsNewNodes && cause.startsWith('near ')) losers.delete(batch);
  return losers;
}

/** One run shows only what can happen. Only counting shows what must. */
function weighed(loser: Batch, stall: Stall, batches: readonly Batch[], stage: Stage): Stall {
  const isCertain = stall.certainty === 'certain' && cannotAllRun(loser, stall, batches, stage);
  const isAlone = batches.every(({ subject }) => subject === loser.subject);
  const rest = isAlone ? 'its other pods' : 'the other pods of this change';
  return { ...stall, certainty: isCertain ? 'certain' : 'possible', message: `with ${rest} placed, ${stall.message}` };
}
