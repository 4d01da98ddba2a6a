import type { Observation } from '../../checks/check.js';
import { rolloutDeadlock } from '../../checks/placement/rollout-deadlock.js';
import type { Subject } from '../../checks/subject.js';
import type { ClusterView } from '../../cluster/view.js';
import { reasonForNoRollout } from './live-additions.js';
import { BELOW_PARTITION, holdsBackEveryOrdinal } from './partition.js';

/** Weakens a finding about pods that the change may not make at all. */
export function unlessNoPodIsMade(view: ClusterView, subject: Subject, check: string, seen: Observation): Observation {
  const doubt = seen.certainty === 'certain' ? doubtAbout(view, subject, check) : undefined;
  return doubt ? { ...seen, certainty: 'possible', message: `${seen.message}; ${doubt}` } : seen;
}

function doubtAbout(view: ClusterView, subject: Subject, check: string): string | undefined {
  if (holdsBackEveryOrdinal(view, subject)) return BELOW_PARTITION;
  return check === rolloutDeadlock.id ? reasonForNoRollout(subject) : undefined;
}
