// Groups a workload's new pods into batches of identical pods, so that the filters run once for each batch.

import type { PodBatch } from '../../checks/placement/filter.js';
import type { Subject } from '../../checks/subject.js';
import { isBoundPod } from '../../checks/subject.js';
import { daemonTargets, withoutKeptPod } from '../subject/demand.js';
import type { Framework } from './framework.js';

export function batchesOf(subject: Subject, { view }: Framework): PodBatch[] {
  const nodes = subject.object.kind === 'DaemonSet' ? daemonTargets(view, subject) : undefined;
  const targets = nodes && new Set(withoutKeptPod(nodes, subject));
  const isBound = isBoundPod(subject);
  const batches: PodBatch[] = [];
  for (const { count, claims, podName } of subject.newPods) {
    if (count > 0) batches.push({ subject, pod: subject.pod, count, claims, podName, targets, isBound });
  }
  return batches;
}

/** Merges the batches into one. The result keeps only the claims that the batches share. */
export function merged(batches: readonly PodBatch[]): PodBatch | undefined {
  const [first, second] = batches;
  if (!first || !second) return first;
  const count = batches.reduce((sum, batch) => sum + batch.count, 0);
  return { ...first, count, podName: undefined, claims: first.claims.filter((claim) => second.claims.includes(claim)) };
}
