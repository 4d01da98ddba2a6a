// The doubts that come from the workload itself, whichever check made the finding.

import { type Doubt, doubtIf } from '../../checks/doubt.js';
import { builtInCheck, type CheckId } from '../../checks/list.js';
import type { Observation } from '../../checks/observation.js';
import type { Subject } from '../../checks/subject.js';
import { findHorizontalAutoscaler } from '../../cluster/indexes/pod-autoscalers.js';
import { shortKind } from '../../cluster/kind-names.js';
import { isBuiltIn } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import { reasonForNoRollout } from './live-additions.js';
import { BELOW_PARTITION, holdsBackEveryOrdinal } from './partition.js';

/** A built-in check's finding is about new pods. Returns the doubts about whether the controllers create those pods. */
export function controllerDoubts(
  view: ClusterView,
  subject: Subject,
  check: CheckId,
  observation: Observation,
): readonly Doubt[] {
  if (holdsBackEveryOrdinal(view, subject)) return [BELOW_PARTITION];
  const noRollout = check === 'rollout-deadlock' && reasonForNoRollout(subject);
  const owner = unfinishedOwner(subject);
  return [
    ...doubtIf(noRollout, 'no-new-pod', noRollout || ''),
    ...doubtIf(
      mayScaleBelow(view, subject, check, observation),
      'autoscaler',
      'its HorizontalPodAutoscaler may lower the replicas to a number that fits',
    ),
    ...doubtIf(
      owner && observation.curable && builtInCheck(check)?.family === 'references',
      'may-be-created',
      `the controller of ${owner} has just made this object, and may create what it needs next`,
    ),
  ];
}

function mayScaleBelow(
  view: ClusterView,
  { object, replicas }: Subject,
  check: CheckId,
  { pods }: Observation,
): boolean {
  const autoscaler = pods && builtInCheck(check)?.growsWithReplicas && findHorizontalAutoscaler(view, object);
  return !!autoscaler && replicas - pods.stuck >= autoscaler.minReplicas;
}

/** An operator often creates a pod first, so that the pod's Secret or claim can name the pod as its owner. */
function unfinishedOwner({ object: { controller }, previous }: Subject): string | undefined {
  if (!controller || previous || isBuiltIn(controller.kind)) return undefined;
  return `${shortKind(controller.kind)} ${controller.name}`;
}
