// Schedules a StatefulSet's pods, which can each have different volumes and so different feasible nodes.

import { isWithoutDoubt } from '../../checks/observation.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import { counted } from '../../util/phrases.js';
import type { Framework } from './framework.js';
import { type ScheduleResult, type Stall, scheduleBatch } from './schedule-batch.js';

const ONE_FITS: ScheduleResult = { fitting: 1, stalls: [] };

/** Corrects `together`, the result for the merged batch `whole`, by scheduling each ordinal with its own claims. */
export function scheduleOrdinals(
  batches: readonly PodBatch[],
  whole: PodBatch,
  together: ScheduleResult,
  framework: Framework,
): ScheduleResult {
  if (batches.length === 1) return together;

  const groups = new Map<string, { first: Stall; podName?: string; stuck: number }>();
  let fitting = 0;
  let { preempts } = together;
  for (const batch of batches) {
    const result = framework.rolledOut.has(batch)
      ? ONE_FITS
      : scheduleBatch({ ...batch, isWithoutSiblings: true }, framework);
    fitting += result.fitting;
    preempts ||= result.preempts;
    for (const stall of result.stalls) {
      const key = `${isWithoutDoubt(stall)} ${stall.check} ${stall.field}`;
      const group = groups.get(key) ?? { first: stall, podName: batch.podName, stuck: 0 };
      group.stuck += stall.pods.stuck;
      groups.set(key, group);
    }
  }
  const stalls = [...groups.values()].map(({ first, podName, stuck }): Stall => {
    const more = stuck - first.pods.stuck;
    return {
      ...first,
      message: `${podName ? `for pod ${podName}, ` : ''}${first.message}${more ? `; likewise for ${counted(more, 'more pod')}` : ''}`,
      symptom: first.symptom.replace(/^\d+ pods?/, counted(stuck, 'pod')),
      pods: { stuck: blocksLaterOrdinals(whole, podName) ? whole.count : stuck, wanted: whole.count },
    };
  });
  return {
    preempts,
    fitting: Math.min(fitting, together.fitting),
    stalls: stalls.length > 0 ? stalls : together.stalls,
  };
}

/**
 * Whether this is the first pod of an OrderedReady StatefulSet. If that pod is stuck, the controller creates no other.
 */
function blocksLaterOrdinals({ subject: { object, pods, replaces } }: PodBatch, podName: string | undefined): boolean {
  if (object.kind === 'Pod' || object.podManagementPolicy === 'Parallel' || pods.outdated.length > 0 || replaces)
    return false;
  return podName === `${object.name}-${object.firstOrdinal ?? 0}`;
}
