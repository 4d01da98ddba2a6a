import type { NodeFact } from '../../cluster/facts/node.js';
import { counted } from '../../util/phrases.js';
import type { CheckContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import { doubtIf, NO_DOUBTS } from '../doubt.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import type { Attempt, ProbedPull } from './attempts.js';
import { isInUse, nodesLacking } from './pull-history.js';

/** Which of a workload's pods an image failure stops, and why it may stop none. */
export interface Impact extends Pick<Observation, 'doubts' | 'pods'> {
  /** The end of the message, if the failure is only on some nodes. Otherwise it is empty. */
  limit: string;
}

export const PULL_BACK_OFF = 'ErrImagePull, then ImagePullBackOff';

export const UNSEEN_NODE_SETTINGS: Doubt = {
  code: 'unseen-config',
  text: 'nodes may have CAs, mirrors or images that podflight cannot see',
};

/** A failure on some nodes stops a DaemonSet's pods there. It stops other pods only if they are scheduled there. */
export function impactOnNodes(
  subject: Subject,
  failing: readonly NodeFact[],
  feasible: readonly NodeFact[],
  doubts: readonly Doubt[],
): Impact {
  if (failing.length === feasible.length) return { doubts, limit: '' };
  const limit = `, on ${failing.length} of the ${counted(feasible.length, 'node')} that it can use`;
  if (subject.object.kind === 'DaemonSet')
    return { doubts, limit, pods: { stuck: failing.length, wanted: feasible.length } };
  return {
    doubts: [{ code: 'scheduler-choice', text: 'the scheduler may choose one of the other nodes' }, ...doubts],
    limit,
  };
}

/**
 * The impact of failed pulls, leaving out the nodes that already have the image. Undefined if no node has to pull it.
 * `alreadyFailing` means that pods in the cluster fail in the same way, which removes every doubt about the nodes'
 * settings.
 */
export function impactOfFailure(
  subject: Subject,
  pull: ProbedPull,
  failed: readonly Attempt[],
  alreadyFailing: boolean,
  context: CheckContext,
): Impact | undefined {
  const { view } = context;
  const mayBeCached = pull.policy !== 'Always';
  const feasible = context.feasibleNodes() ?? [];
  const pulling = failed.flatMap(({ trust }) => trust.nodes ?? feasible);
  const failing = mayBeCached ? nodesLacking(view, pulling, pull.reference) : pulling;
  if (failing.length === 0 && feasible.length > 0) {
    const text = 'the present nodes have the image, so only a new node would fail to pull it';
    return context.mayGainNodes() ? { doubts: [{ code: 'scheduler-choice', text }], limit: '' } : undefined;
  }
  const mayMeetOtherTrust = pull.attempts.some(({ trust }) => trust.nodes) && context.mayGainNodes();
  const doubts = [
    ...doubtIf(
      mayBeCached && isInUse(view, pull.reference),
      'scheduler-choice',
      'the pod can start on a node that still has the image',
    ),
    ...(failed.every(({ isConclusive }) => isConclusive) ? [] : [UNSEEN_NODE_SETTINGS]),
    ...doubtIf(mayMeetOtherTrust, 'autoscaler', 'an autoscaler may add a node with other registry settings'),
  ];
  return impactOnNodes(subject, failing, feasible, alreadyFailing ? NO_DOUBTS : doubts);
}
