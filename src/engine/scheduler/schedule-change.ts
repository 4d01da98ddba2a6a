import type { Batch } from '../../checks/placement/filter.js';
import { newPodCount, type Subject } from '../../checks/subject.js';
import { deadlockOf } from '../rollout/rolling-update.js';
import { ordinalOf } from '../subject/own-pods.js';
import { batchesOf, merged } from './batches.js';
import type { Stage } from './framework.js';
import { losersOf } from './joint-scheduling.js';
import { verdictOnOrdinals } from './ordinals.js';
import type { Stall, Verdict } from './schedule-batch.js';

const FAMILY = 'placement';

/** Places every workload of the change: alone, through its rollout, and then against the others. */
export function placeChange(stage: Stage): Map<Subject, Verdict> {
  const { view, notes, context } = stage;
  const verdicts = new Map<Subject, Verdict>();
  const gap = stage.gap();
  if (gap) {
    for (const { object, replicas } of context.subjects) if (replicas > 0) notes.skip(FAMILY, object, gap);
    return verdicts;
  }
  view.trial(() => {
    for (const subject of context.subjects) makeWay(subject, stage);
    const rivals: Batch[] = [];
    for (const subject of context.subjects) {
      notes.contain(FAMILY, subject.object, () => {
        const batches = batchesOf(subject, stage);
        const { fitting, stalls } = placeAlone(batches, stage);
        verdicts.set(subject, { fitting: subject.replicas - newPodCount(subject) + fitting, stalls });
        if (stalls.length === 0 && runsAlongside(subject)) for (const batch of batches) rivals.push(batch);
      });
    }
    if (rivals.length < 2) return;
    for (const [subject, stall] of notes.contain(FAMILY, undefined, () => losersOf(rivals, stage)) ?? []) {
      const pods = { stuck: stall.pods.stuck, wanted: newPodCount(subject) };
      verdicts.set(subject, { fitting: subject.replicas - pods.stuck, stalls: [{ ...stall, pods }] });
    }
  });
  return verdicts;
}

/** Takes out the pods that the change replaces, and those that it has yet to place. */
function makeWay(subject: Subject, { view, leaving }: Stage): void {
  const { object, pods, replicas } = subject;
  if (object.kind === 'Pod') {
    if (object.nodeName && newPodCount(subject) > 0) view.remove(object);
    return;
  }
  if (replicas === 0 && object.replicas !== 0 && object.kind !== 'DaemonSet') return;
  for (const pod of pods.outdated) view.remove(pod);
  const end = (object.firstOrdinal ?? 0) + replicas;
  for (const pod of pods.kept) {
    const isSurplus = object.kind === 'StatefulSet' ? (ordinalOf(pod.name, object.name) ?? 0) >= end : replicas === 0;
    if (isSurplus || !pod.nodeName) view.remove(pod);
    else if (pods.kept.length > replicas && object.kind !== 'StatefulSet') leaving.add(pod);
  }
}

/** A CronJob's pods come at some other time, and a hook's before or after the rest. */
function runsAlongside({ object: { kind, annotations } }: Subject): boolean {
  return kind !== 'CronJob' && !annotations['helm.sh/hook'] && !annotations['argocd.argoproj.io/hook'];
}

function placeAlone(batches: readonly Batch[], stage: Stage): Verdict {
  const whole = merged(batches);
  if (!whole) return { fitting: 0, stalls: [] };
  const { skipCurrent } = stage.notes;
  const podGap = stage.view.gap('Pod');
  if (podGap) skipCurrent(`other pods may be in the way: ${podGap}`);
  const { object, previous, pods } = whole.subject;
  const ownerGap = !previous && pods.outdated.length > 0 && stage.view.coverage.gap(object.kind, object.namespace);
  if (ownerGap) skipCurrent(`its rollout cannot be followed: ${ownerGap}`);
  if (whole.pod.spec.resourceClaims?.length) skipCurrent('devices asked for through resourceClaims are not modelled');

  const verdict = verdictOnOrdinals(batches, stage);
  const isCertain = ({ certainty }: Stall): boolean => certainty === 'certain';
  if (verdict.stalls.some(isCertain)) return verdict;
  const deadlock = deadlockOf(batches, stage);
  const [atTheEnd] = verdict.stalls;
  if (!deadlock || (atTheEnd && !isCertain(deadlock))) return verdict;
  // No strategy is enough for pods that do not fit once the old ones are gone.
  const fix = atTheEnd ? `${deadlock.fix}; and also ${atTheEnd.fix}` : deadlock.fix;
  return { ...verdict, stalls: [{ ...deadlock, fix }] };
}
