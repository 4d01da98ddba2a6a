// The reasons why a scheduling failure may not happen, or may not be permanent.

import type { Doubt } from '../../checks/doubt.js';
import { doubtIf, NO_DOUBTS } from '../../checks/doubt.js';
import { perChange } from '../../checks/per-change.js';
import type { FilterFailure, PodBatch } from '../../checks/placement/filter.js';
import { otherScheduler } from '../../checks/placement/unknown-scheduler.js';
import type { Subject } from '../../checks/subject.js';
import { newPodCount } from '../../checks/subject.js';
import type { Fact } from '../../cluster/facts/fact.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { grouped } from '../../util/grouped.js';
import type { ScaleUp } from '../autoscaler/scale-up.js';
import { BELOW_PARTITION, fillsHeldBackOrdinals } from '../subject/partition.js';
import type { Framework } from './framework.js';

const PAUSE_IMAGE = /(^|\/)pause(-\w+)?([:@]|$)/;

export const SCHEDULER_CHOICE: Doubt = {
  code: 'scheduler-choice',
  text: 'it depends on which nodes the scheduler picks',
};

export const EARLIER_CHOICES: Doubt = {
  code: 'scheduler-choice',
  text: 'it depends on which old pods are deleted first, and on where the first new pods are scheduled',
};

export const SCALE_UP_DOUBTS: Record<Exclude<ScaleUp, 'expected'>, readonly Doubt[]> = {
  none: NO_DOUBTS,
  possible: [{ code: 'autoscaler', text: 'an autoscaler may add a node that can run the pod' }],
  atMaxSize: [
    {
      code: 'autoscaler',
      text: 'the node groups that suit the pod cannot grow enough now, but someone may raise their maximum size',
    },
  ],
  unknownOffer: [
    {
      code: 'autoscaler',
      text: 'Karpenter is not known to make such a node, but a NodeOverlay or a newer version of it may',
    },
  ],
  elsewhere: [{ code: 'other-scheduler', text: 'the cluster has a virtual node, which may run the pod elsewhere' }],
  unseen: [{ code: 'incomplete-view', text: 'the cluster view cannot show whether an autoscaler adds nodes' }],
};

const deletedByNamespace = perChange(({ change }) => grouped(change.deleted, ({ namespace }) => namespace));

/** The doubts that apply to a failure of any filter. `fitting` is the number of the batch's pods that get a node. */
export function schedulingDoubts(
  { subject, pod }: PodBatch,
  failure: FilterFailure,
  fitting: number,
  { view, context }: Framework,
): readonly Doubt[] {
  const scheduler = otherScheduler(pod.spec);
  const runsToCompletion = (pod.spec.restartPolicy ?? 'Always') !== 'Always';
  const isRemovedFromView = (old: PodFact): boolean => view.getCached('Pod', old.namespace, old.name) !== old;
  const isEasedByOldPod = subject.pods.outdated.some((old) => isRemovedFromView(old) && failure.isEasedBy?.(old));
  // A spread rule counts only the pods of its own namespace.
  const evicted = (): readonly Fact[] =>
    failure.spreadKey ? (deletedByNamespace(context).get(subject.object.namespace) ?? []) : context.change.deleted;
  // Evictions happen one after another, so the first replacements are scheduled while other evicted pods still run.
  const isEasedByEvicted =
    !!subject.replaces &&
    !!failure.isEasedBy &&
    evicted().filter((gone) => gone.kind === 'Pod' && failure.isEasedBy?.(gone)).length > (failure.spreadKey ? 1 : 0);
  const isPlaceholder = (pod.spec.priority ?? 0) < 0 && (fitting > 0 || subject.pods.kept.some((own) => own.nodeName));
  return [
    ...doubtIf(scheduler, 'other-scheduler', `${scheduler} may schedule pods differently from the default scheduler`),
    ...doubtIf(
      (pod.spec.priority ?? 0) < 0 &&
        failure.newNodes === 'help' &&
        pod.spec.containers.every(({ image = '' }) => PAUSE_IMAGE.test(image)),
      'autoscaler',
      'it looks like a placeholder, which is meant to wait until an autoscaler adds a node',
    ),
    ...doubtIf(fitting > 0 && runsToCompletion, 'may-clear', 'the remaining pods can start when earlier ones finish'),
    ...doubtIf(isPlaceholder, 'may-clear', 'pods with a negative priority are often meant to wait for spare capacity'),
    ...doubtIf(
      isEasedByOldPod,
      'by-chance',
      'the scheduler also counts its old pods while they run, so the new pods may fit',
    ),
    ...doubtIf(
      waitsForDeletion(subject),
      'no-new-pod',
      'with OnDelete, no new pod is created until someone deletes an old one',
    ),
    ...doubtIf(isEasedByEvicted, 'by-chance', 'it depends on the order in which the pods are evicted'),
    ...(fillsHeldBackOrdinals(view, subject) ? [BELOW_PARTITION] : []),
  ];
}

/** Whether the strategy is OnDelete and the update creates no pod until someone deletes an old one. */
function waitsForDeletion(subject: Subject): boolean {
  const { object, previous, pods } = subject;
  if (object.kind === 'Pod' || !previous || object.strategy?.type !== 'OnDelete') return false;
  return pods.outdated.filter(({ nodeName }) => nodeName).length >= newPodCount(subject);
}
