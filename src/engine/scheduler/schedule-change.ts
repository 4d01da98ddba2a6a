// The entry point of the scheduling simulation.

import { isWithoutDoubt } from '../../checks/observation.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import { newPodCount, type Subject } from '../../checks/subject.js';
import { gapAbout } from '../../cluster/gap.js';
import { isOutsideOrdinals } from '../../cluster/revisions.js';
import { findRolloutDeadlock } from '../rollout/rolling-update.js';
import { batchesOf, merged } from './batches.js';
import type { Framework } from './framework.js';
import { unschedulableTogether } from './joint-scheduling.js';
import { scheduleOrdinals } from './ordinals.js';
import { type ScheduleResult, scheduleBatch } from './schedule-batch.js';

const FAMILY = 'placement';

/** Schedules every workload of the change: first alone, then through its rollout, and then together with the others. */
export function scheduleChange(framework: Framework): Map<Subject, ScheduleResult> {
  const { view, collector, context } = framework;
  const results = new Map<Subject, ScheduleResult>();
  const gap = framework.gap();
  if (gap) {
    for (const { object, replicas } of context.subjects) if (replicas > 0) collector.skip(FAMILY, object, gap);
    return results;
  }
  view.trial(() => {
    for (const subject of context.subjects) removeReplacedPods(subject, framework);
    const competitors: PodBatch[] = [];
    for (const subject of context.subjects) {
      collector.runIsolated(FAMILY, subject.object, () => {
        const batches = batchesOf(subject, framework);
        const { fitting, stalls, preempts } = scheduleAlone(batches, framework);
        results.set(subject, { fitting: subject.replicas - newPodCount(subject) + fitting, stalls, preempts });
        if (stalls.length === 0 && runsAlongside(subject)) for (const batch of batches) competitors.push(batch);
      });
    }
    if (competitors.length < 2) return;
    for (const [subject, stall] of collector.runIsolated(FAMILY, undefined, () =>
      unschedulableTogether(competitors, framework),
    ) ?? []) {
      const pods = { stuck: stall.pods.stuck, wanted: newPodCount(subject) };
      results.set(subject, {
        ...results.get(subject),
        fitting: subject.replicas - pods.stuck,
        stalls: [{ ...stall, pods }],
      });
    }
  });
  return results;
}

/** Removes from the view the pods that the change replaces, and the pods that the simulation still has to schedule. */
function removeReplacedPods(subject: Subject, { view, scaledDown }: Framework): void {
  const { object, pods, replicas } = subject;
  if (subject.replaces) return;
  if (object.kind === 'Pod') {
    if (object.nodeName && newPodCount(subject) > 0) view.remove(object);
    return;
  }
  if (replicas === 0 && object.replicas !== 0 && object.kind !== 'DaemonSet') return;
  for (const pod of pods.outdated) view.remove(pod);
  for (const pod of pods.kept) {
    const isSurplus = object.kind === 'StatefulSet' ? isOutsideOrdinals(object, pod, replicas) : replicas === 0;
    if (isSurplus || !pod.nodeName) view.remove(pod);
    else if (pods.kept.length > replicas && object.kind !== 'StatefulSet') scaledDown.add(pod);
  }
}

/** A CronJob's pods run at another time. A Helm or Argo CD hook runs before or after the rest of the change. */
function runsAlongside({ object: { kind, annotations } }: Subject): boolean {
  return kind !== 'CronJob' && !annotations['helm.sh/hook'] && !annotations['argocd.argoproj.io/hook'];
}

function scheduleAlone(batches: readonly PodBatch[], framework: Framework): ScheduleResult {
  const whole = merged(batches);
  if (!whole) return { fitting: 0, stalls: [] };
  const { skipCurrent } = framework.collector;
  const podGap = framework.view.gap('Pod');
  if (podGap) skipCurrent(gapAbout('other pods may be in the way', podGap));
  const { object, previous, pods } = whole.subject;
  const ownerGap = !previous && pods.outdated.length > 0 && framework.view.coverage.gap(object.kind, object.namespace);
  if (ownerGap) skipCurrent(gapAbout('its rollout cannot be simulated', ownerGap));
  const together = scheduleBatch(whole, framework);
  if (together.stalls.some(isWithoutDoubt)) return together;
  const deadlock = findRolloutDeadlock(batches, framework);
  const result = scheduleOrdinals(batches, whole, together, framework);
  if (result.stalls.some(isWithoutDoubt)) return result;
  const [afterRollout] = result.stalls;
  if (!deadlock || (afterRollout && !isWithoutDoubt(deadlock))) return result;
  // A different strategy is not enough if the new pods do not fit even after the old pods are gone.
  const fix = afterRollout ? `${deadlock.fix}; and also ${afterRollout.fix}` : deadlock.fix;
  return { ...result, stalls: [{ ...deadlock, fix }] };
}
