// Says what an update of a Pod or workload does to its pods.

import type { Finding } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import type { Subject } from '../checks/subject.js';
import { type Fact, isWorkload, podSetsOf } from '../cluster/facts/fact.js';
import { hasStarted, type PodFact } from '../cluster/facts/pod.js';
import type { WorkloadFact } from '../cluster/facts/workload.js';
import { podsOf } from '../cluster/owners.js';
import { isOutdated, isSameRevision, isUpToDate } from '../cluster/revisions.js';
import type { ClusterView } from '../cluster/view.js';
import type { Evaluation } from '../engine/evaluate.js';
import { containersOf } from '../kube/containers.js';

const imagesOf = ({ spec }: PodFact): string =>
  containersOf(spec)
    .map(({ container }) => container.image)
    .join();

/** A scale-down, or an edit that neither changes the template nor lets a waiting rollout go on. */
export function startsNoPod(view: ClusterView, previous: Fact, next: Fact): boolean {
  if (previous.kind === 'Pod' && next.kind === 'Pod') return imagesOf(previous) === imagesOf(next);
  if ('podSets' in next) {
    return podSetsOf(next).every((set, index) => {
      const old = podSetsOf(previous)[index];
      return (
        !!old && startsNoPod(view, old, set) && set.podSetOf?.templateFrom?.name === old.podSetOf?.templateFrom?.name
      );
    });
  }
  if (!isWorkload(previous) || !isWorkload(next)) return false;
  const resumes = (['suspended', 'paused', 'finished'] as const).some((state) => previous[state] && !next[state]);
  return (
    !resumes &&
    isSameRevision(previous, next) &&
    (next.replicas ?? previous.replicas ?? 1) <= (previous.replicas ?? 1) &&
    (next.firstOrdinal ?? 0) === (previous.firstOrdinal ?? 0) &&
    !replacesMorePods(view, previous, next)
  );
}

/** A lower partition or another strategy replaces pods that the old strategy left on an older template. */
function replacesMorePods(view: ClusterView, previous: WorkloadFact, next: WorkloadFact): boolean {
  const describe = ({ strategy }: WorkloadFact): string => {
    const { maxSurge = '25%', maxUnavailable = '25%' } = strategy?.rollingUpdate ?? {};
    return [strategy?.type ?? 'RollingUpdate', maxSurge, maxUnavailable].join();
  };
  const partitionOf = ({ strategy }: WorkloadFact): number => strategy?.rollingUpdate?.partition ?? 0;
  if (next.strategy?.type === 'OnDelete') return false;
  if (partitionOf(next) >= partitionOf(previous) && describe(next) === describe(previous)) return false;
  return podsOf(view, next).some((pod) => !pod.deleting && !isUpToDate(view, next, pod));
}

/**
 * Whether the evaluated workload has no pod of its present template that has started, for a certain cause. A doubt
 * about admission does not count here, because the pods that are stuck have already passed admission.
 */
export function isStalled(view: ClusterView, { findings, workloads: [evaluated] }: Evaluation): boolean {
  const isCause = ({ check, doubts }: Finding): boolean =>
    builtInCheck(check) !== undefined && doubts.every(({ code }) => code === 'admission');
  if (!evaluated || !findings.some(isCause)) return false;
  const { object, pods } = evaluated.subject;
  if (object.kind === 'Pod') return !hasStarted(object);
  return !pods.kept.some((pod) => hasStarted(pod) && !isOutdated(view, object, pod));
}

/** During a rollout, a Deployment divides added replicas between its ReplicaSets in proportion to their sizes. */
export function scalesOlderPods({ object, previous, pods }: Subject): boolean {
  if (object.kind !== 'Deployment' || previous?.kind !== 'Deployment' || !isSameRevision(object, previous))
    return false;
  return (object.replicas ?? 1) > (previous.replicas ?? 1) && pods.outdated.some(hasStarted);
}
