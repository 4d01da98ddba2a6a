// The doubts that come from the workload itself, whichever check made the finding.

import type { ChangeContext } from '../../checks/context.js';
import { type Doubt, doubtIf } from '../../checks/doubt.js';
import { builtInCheck, type CheckId } from '../../checks/list.js';
import type { Observation } from '../../checks/observation.js';
import { appliedByKey } from '../../checks/per-change.js';
import type { Subject } from '../../checks/subject.js';
import { describeRef, refKey, refOf } from '../../cluster/facts/meta.js';
import { findHorizontalAutoscaler } from '../../cluster/indexes/pod-autoscalers.js';
import { shortKind } from '../../cluster/kind-names.js';
import type { Kind } from '../../cluster/kinds.js';
import { isBuiltIn } from '../../cluster/kinds.js';
import { isSameRevision, olderReplicaSets } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';
import { deviceTolerationDoubts } from '../admission/device-tolerations.js';
import { AdmissionDoubts } from '../admission/doubts.js';
import { versionDoubts } from '../version-doubts.js';
import { reasonForNoRollout } from './live-additions.js';
import { BELOW_PARTITION, holdsBackEveryOrdinal } from './partition.js';

/** Returns the function that gives the doubts about each link between the subject's manifest and its pods. */
export function subjectDoubts(
  subject: Subject,
  context: ChangeContext,
): (check: CheckId, observation: Observation) => Doubt[] {
  const { view, declared } = context;
  let admission: AdmissionDoubts | undefined;
  return (check, observation) => {
    const doubts = [
      ...controllerDoubts(view, subject, check, observation),
      ...versionDoubts(view, subject, check),
      ...renderingDoubts(subject, context),
    ];
    const fields = observation.restsOn ?? builtInCheck(check)?.restsOn ?? [];
    if (subject.isAdmitted || fields.length === 0 || isRefusedNow(subject, check)) return doubts;
    admission ??= new AdmissionDoubts(view, subject);
    return [
      ...doubts,
      ...admission.about(fields),
      ...(fields.includes('tolerations') ? deviceTolerationDoubts(view, subject.pod.spec, declared) : []),
    ];
  };
}

/** The controller reports that the API server refuses the pods of this very template, so admission does not save them. */
function isRefusedNow({ object, previous }: Subject, check: CheckId): boolean {
  if (object.kind === 'Pod' || previous?.kind !== object.kind || builtInCheck(check)?.family !== 'creation')
    return false;
  return previous.failure !== undefined && isSameRevision(object, previous);
}

/** A built-in check's finding is about new pods. Returns the doubts about whether the controllers create those pods. */
function controllerDoubts(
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
      check === 'rollout-deadlock' && isScaledInMidRollout(view, subject),
      'by-chance',
      'it is also scaled during the rollout, which may remove old pods',
    ),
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

/** A Deployment spreads a change of its replicas over all its ReplicaSets, whatever its strategy allows. */
function isScaledInMidRollout(view: ClusterView, { object, previous, replicas }: Subject): boolean {
  if (object.kind !== 'Deployment' || previous?.kind !== 'Deployment') return false;
  const isCorrectedByAutoscaler = (object.replicas ?? 1) !== replicas;
  return (
    isCorrectedByAutoscaler || ((previous.replicas ?? 1) !== replicas && olderReplicaSets(view, previous).length > 0)
  );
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

function renderingDoubts({ object }: Subject, context: ChangeContext): readonly Doubt[] {
  const { rendering } = appliedByKey(context).get(refKey(refOf(object))) ?? {};
  if (rendering?.doubt) return [{ code: 'rendering', text: rendering.doubt }];
  const unseen = rendering?.unseenInputs.find(
    ({ kind, namespace, name }) => context.view.get(kind as Kind, namespace, name).state !== 'absent',
  );
  return doubtIf(
    unseen,
    'rendering',
    `it was rendered without the values in ${unseen && describeRef(unseen)}, which is not in the repository`,
  );
}
