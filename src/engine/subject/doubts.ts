import type { Doubt } from '../../checks/doubt.js';
import { NO_DOUBTS } from '../../checks/doubt.js';
import type { CheckId } from '../../checks/list.js';
import type { Subject } from '../../checks/subject.js';
import type { ClusterView } from '../../cluster/view.js';
import { reasonForNoRollout } from './live-additions.js';
import { BELOW_PARTITION, holdsBackEveryOrdinal } from './partition.js';

/** A built-in check's finding is about new pods. Returns the doubts about whether the change creates those pods. */
export function newPodDoubts(view: ClusterView, subject: Subject, check: CheckId): readonly Doubt[] {
  if (holdsBackEveryOrdinal(view, subject)) return [BELOW_PARTITION];
  const text = check === 'rollout-deadlock' && reasonForNoRollout(subject);
  return text ? [{ code: 'no-new-pod', text }] : NO_DOUBTS;
}
