// Models a StatefulSet's `partition`, below which pods keep the old revision:
// pkg/controller/statefulset/stateful_set_control.go in kubernetes/kubernetes.

import type { Doubt } from '../../checks/doubt.js';
import type { Subject } from '../../checks/subject.js';
import { presentPods } from '../../checks/subject.js';
import { isUpToDate, ordinalOf } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';

export const BELOW_PARTITION: Doubt = {
  code: 'no-new-pod',
  text: 'pods below the partition are made from the old template',
};

/** How many of a StatefulSet's ordinals may stay on the old revision because of its partition. */
function heldBackCount(view: ClusterView, subject: Subject): number {
  const { object, previous, replicas } = subject;
  const count = object.kind === 'StatefulSet' && Math.min(replicas, object.strategy?.rollingUpdate?.partition ?? 0);
  if (!count || !previous) return 0;
  const present = presentPods(subject);
  return present.length > 0 && present.every((pod) => isUpToDate(view, object, pod)) ? 0 : count;
}

export function holdsBackEveryOrdinal(view: ClusterView, subject: Subject): boolean {
  return subject.replicas > 0 && heldBackCount(view, subject) === subject.replicas;
}

export function fillsHeldBackOrdinals(view: ClusterView, subject: Subject): boolean {
  const { object, pods } = subject;
  const count = heldBackCount(view, subject);
  if (count === 0 || object.kind !== 'StatefulSet') return false;
  const end = (object.firstOrdinal ?? 0) + count;
  return (
    pods.kept.filter(({ name, nodeName }) => nodeName && (ordinalOf(name, object.name) ?? end) < end).length < count
  );
}
