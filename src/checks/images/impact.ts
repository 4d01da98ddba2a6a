import type { NodeFact } from '../../cluster/facts/node.js';
import { counted } from '../../util/phrases.js';
import type { CheckContext, Observation } from '../check.js';
import type { Subject } from '../subject.js';
import type { Attempt, ProbedPull } from './attempts.js';
import { isInUse, nodesLacking } from './pull-history.js';

/** How far a failure reaches. */
export interface Impact extends Pick<Observation, 'certainty' | 'pods'> {
  /** To end the message with: what limits it. Empty if nothing does. */
  limit: string;
}

export const PULL_BACK_OFF = 'ErrImagePull, then ImagePullBackOff';

const UNSEEN = '; nodes may have CAs, mirrors or images that podflight cannot see';

/** A failure on some of the nodes stops a DaemonSet's pods there, and others only if they land there. */
export function impactOnNodes(
  subject: Subject,
  failing: readonly NodeFact[],
  feasible: readonly NodeFact[],
  isSure: boolean,
): Impact {
  const certainty = isSure ? 'certain' : 'possible';
  if (failing.length === feasible.length) return { certainty, limit: '' };
  const limit = `, on ${failing.length} of the ${counted(feasible.length, 'node')} that it can use`;
  if (subject.object.kind !== 'DaemonSet') return { certainty: 'possible', limit };
  return { certainty, limit, pods: { stuck: failing.length, wanted: feasible.length } };
}

/**
 * Weighs failed attempts against the nodes that need not pull. `alreadyFailing`: pods already fail in the same way.
 * Undefined if no node would have to pull.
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
  const isKnown = failed.every(({ isConclusive }) => isConclusive);
  const isKeptSomewhere = mayBeCached && isInUse(view, pull.reference);
  const mayMeetOtherTrust = pull.attempts.some(({ trust }) => trust.nodes) && context.mayGainNodes();
  const isSure = alreadyFailing || (isKnown && !isKeptSomewhere && !mayMeetOtherTrust);
  const doubt = isSure ? '' : isKeptSomewhere ? '; it starts only on nodes that still have the image' : UNSEEN;
  const feasible = context.feasibleNodes() ?? [];
  const pulling = failed.flatMap(({ trust }) => trust.nodes ?? feasible);
  const failing = mayBeCached ? nodesLacking(view, pulling, pull.reference) : pulling;
  if (failing.length === 0 && feasible.length > 0) {
    const limit = '; the present nodes have the image, but a new one could not pull it';
    return context.mayGainNodes() ? { certainty: 'possible', limit } : undefined;
  }
  const impact = impactOnNodes(subject, failing, feasible, isSure);
  return { ...impact, limit: impact.limit + doubt };
}
