// Simulates the rollouts of several workloads in one change, which can block each other.

import { withDoubts } from '../../checks/observation.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import type { Framework } from '../scheduler/framework.js';
import { assignOrPreempt, type Stall, scheduleBatch } from '../scheduler/schedule-batch.js';
import { type Random, runsFor, seeded, shuffled } from '../scheduler/simulation.js';
import { findRolloutDeadlock, isRolling } from './rolling-update.js';

const MOST_RUNS = 6;
const MOST_ROUNDS = 8;

/**
 * Finds rollouts that block each other. Each rollout would finish alone, and all the new pods fit together. But one
 * workload's old or new pods may hold what another workload's surge pod needs. The order of the rollouts is a matter of
 * chance, so these stalls are never certain.
 */
export function jointDeadlocks(batches: readonly PodBatch[], framework: Framework): Map<Subject, Stall> {
  const bySubject = new Map<Subject, PodBatch[]>();
  for (const batch of batches) bySubject.set(batch.subject, [...(bySubject.get(batch.subject) ?? []), batch]);
  const rolling = [...bySubject.keys()].filter(isRolling);
  if (rolling.length === 0 || bySubject.size < 2) return new Map();
  const pods = batches.reduce((sum, { count }) => sum + count, 0);
  for (let run = 0; run < Math.min(MOST_RUNS, runsFor(8 * pods)); run++) {
    const stalls = framework.view.trial(() => {
      for (const subject of rolling) for (const pod of subject.pods.outdated) framework.view.put(pod);
      const random = seeded(run);
      return rollOutInOrder(shuffled([...bySubject], random), framework, random);
    });
    if (stalls.size > 0) return stalls;
  }
  return new Map();
}

/**
 * Rolls out the workloads one after another. Retries those that stall, as long as some other workload makes progress.
 */
function rollOutInOrder(order: [Subject, PodBatch[]][], framework: Framework, random: Random): Map<Subject, Stall> {
  const stalls = new Map<Subject, Stall>();
  let waiting = order;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    stalls.clear();
    const left = waiting.filter(([subject, batches]) => {
      const stall = rollOut(subject, batches, framework, random);
      if (stall)
        stalls.set(subject, {
          ...withDoubts(stall, [{ code: 'by-chance', text: 'it depends on which rollout goes first' }]),
          message: `while the rest of this change rolls out, ${stall.message}`,
        });
      return stall !== undefined;
    });
    if (left.length === waiting.length) return stalls;
    waiting = left;
  }
  return new Map();
}

/**
 * Rolls out one workload, and replaces its old pods in the view with new ones. If a rolling update stalls, its old pods
 * stay.
 */
function rollOut(
  subject: Subject,
  batches: readonly PodBatch[],
  framework: Framework,
  random: Random,
): Stall | undefined {
  const { view } = framework;
  const { outdated } = subject.pods;
  for (const pod of outdated) view.remove(pod);
  const stall =
    batches.flatMap((batch) => scheduleBatch(batch, framework).stalls)[0] ?? findRolloutDeadlock(batches, framework);
  if (!stall) {
    for (const batch of batches) framework.assume(batch, assignOrPreempt(batch, framework, random).nodes);
  } else if (isRolling(subject)) {
    for (const pod of outdated) view.put(pod);
  }
  return stall;
}
