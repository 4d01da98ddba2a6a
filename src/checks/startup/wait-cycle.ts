// Finds workloads whose init containers wait for each other in a cycle.

import { type ObjectRef, refKey } from '../../cluster/facts/meta.js';
import { ownTemplate, type PodOrWorkload } from '../../cluster/pod-or-workload.js';
import { isSidecar } from '../../kube/containers.js';
import type { ChangeContext } from '../context.js';
import { type AwaitedName, awaitedNames } from './awaited-name.js';
import { isForOwnPod } from './own-name-wait.js';
import { cachedBackends, serviceThatNeedsPods } from './service-backends.js';

const MOST_WORKLOADS = 64;

/** The wait ends when one of these workloads becomes ready. Empty if the wait can end without that. */
function findBlockers(context: ChangeContext, wait: AwaitedName): PodOrWorkload[] {
  const service = serviceThatNeedsPods(context, wait);
  if (!service) return [];
  const { active, dormant } = cachedBackends(context, service);
  if (dormant.length > 0) return [];
  const hasSidecar = (workload: PodOrWorkload): boolean =>
    !!ownTemplate(workload)?.spec.initContainers?.some(isSidecar);
  const isServedUnready = service.publishNotReadyAddresses && (wait.demand !== 'connection' || active.some(hasSidecar));
  return isServedUnready ? [] : active;
}

/** Maps each workload that is reachable from `start` to the blockers of each of its waits. */
function explore(context: ChangeContext, start: readonly PodOrWorkload[]): Map<PodOrWorkload, PodOrWorkload[][]> {
  const graph = new Map<PodOrWorkload, PodOrWorkload[][]>();
  const reached = new Set(start);
  for (const workload of reached) {
    if (graph.size >= MOST_WORKLOADS) break;
    const spec = ownTemplate(workload)?.spec;
    const waits = (spec ? awaitedNames(context, workload, spec) : [])
      .filter((wait) => spec && !isForOwnPod(context.view, workload, spec, wait))
      .map((wait) => findBlockers(context, wait));
    graph.set(
      workload,
      waits.filter((blockers) => blockers.length > 0),
    );
    for (const blocker of waits.flat()) reached.add(blocker);
  }
  return graph;
}

/** Removes the workloads that can start. The rest wait only for each other, and keep only their endless waits. */
function dropThoseThatStart(graph: Map<PodOrWorkload, PodOrWorkload[][]>): void {
  for (let size = -1; size !== graph.size; ) {
    size = graph.size;
    for (const [workload, waits] of graph) {
      const endless = waits.filter((blockers) => blockers.every((blocker) => graph.has(blocker)));
      if (endless.length > 0) graph.set(workload, endless);
      else graph.delete(workload);
    }
  }
}

/**
 * The chain of workloads through which the wait leads back to `self`, with `self` last. Undefined if the wait can end.
 */
export function findWaitCycle(context: ChangeContext, self: ObjectRef, wait: AwaitedName): PodOrWorkload[] | undefined {
  const blockers = findBlockers(context, wait);
  const graph = explore(context, blockers);
  dropThoseThatStart(graph);
  if (!blockers.every((blocker) => graph.has(blocker))) return undefined;
  const paths = new Map(blockers.map((blocker) => [blocker, [blocker]]));
  for (const [workload, path] of paths) {
    if (refKey(workload) === refKey(self)) return path;
    for (const next of graph.get(workload)?.flat() ?? []) if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  return undefined;
}
