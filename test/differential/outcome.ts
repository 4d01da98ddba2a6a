import { setTimeout as sleep } from 'node:timers/promises';
import { unlessGone } from './api.js';
import { unschedulable } from './pod-scenario.js';
import { isRolledOut } from './workloads.js';

export const QUIET_MS = 1200;
/** For when podflight expects success, or the control plane has yet to answer. */
export const LONG_QUIET_MS = 6000;
const PATIENCE_MS = 90_000;

/** Makes controllers and the scheduler try again now, whatever their back-off. */
async function nudge({ api }, namespace, waiting) {
  const owners = await Promise.all(['ReplicaSet', 'StatefulSet', 'DaemonSet'].map((kind) => api.list(kind, namespace)));
  const metadata = { labels: { nudged: String(Date.now()) } };
  // Deleting a pod of an older ReplicaSet would be a repair, and no retry: it frees that pod's quota for the rollout.
  const revisionOf = (set) => Number(set?.metadata.annotations?.['deployment.kubernetes.io/revision'] ?? 0);
  const isOutdated = ({ metadata: { labels, ownerReferences } }) => {
    const sets = owners[0].filter(({ metadata }) => metadata.labels?.owner === labels?.owner);
    const own = sets.find(({ metadata }) => metadata.uid === ownerReferences?.[0].uid);
    return own && sets.some((other) => revisionOf(other) > revisionOf(own));
  };
  await Promise.all([
    ...owners.flat().map((owner) => api.patch(owner, { metadata }).catch(unlessGone)),
    ...waiting.filter((pod) => unschedulable(pod) && !isOutdated(pod)).map(api.remove),
  ]);
}

/** Stuck means that no pod got a node for a while, and for as long again after everything was made to retry. */
export async function outcomeOf(world, workloads, quietMs) {
  const started = Date.now();
  let nudged = { at: 0, pods: 0 };
  for (; ; await sleep(150)) {
    const now = await Promise.all(workloads.map(world.api.get));
    const names = workloads.map(({ metadata }) => metadata.name);
    const pods = [...world.pods.values()].filter(({ metadata }) => names.includes(metadata.labels?.owner));
    const waiting = pods.filter(({ status, metadata }) => status.phase !== 'Running' || metadata.deletionTimestamp);
    const isSettled = waiting.length === 0 && now.every(isRolledOut) && !(await awaitsAutoscaler(world, now));
    if (isSettled) return { isStuck: false, observed: ['rolled out'] };
    const hasRetried = nudged.at > world.lastProgress;
    const isAnswered =
      waiting.every((pod) => unschedulable(pod) && !pod.status.nominatedNodeName) &&
      now.every(({ kind, status, metadata }) => kind === 'Job' || status.observedGeneration === metadata.generation) &&
      (!hasRetried || waiting.length >= nudged.pods);
    const quietFor = Date.now() - Math.max(started, world.lastProgress, nudged.at);
    const isQuiet = quietFor > (isAnswered ? quietMs : LONG_QUIET_MS);
    if (isQuiet && Date.now() < started + PATIENCE_MS && (await awaitsAutoscaler(world, now))) continue;
    if ((isQuiet && hasRetried) || Date.now() > started + PATIENCE_MS) {
      const places = pods.map((pod) => `${pod.metadata.name}: ${pod.spec.nodeName ?? unschedulable(pod)}`);
      return { isStuck: true, observed: [...now.map(({ status }) => JSON.stringify(status)), ...places] };
    }
    if (!isQuiet) continue;
    await nudge(world, workloads[0].metadata.namespace, waiting);
    nudged = { at: Date.now(), pods: waiting.length };
  }
}

/** Whether an HPA has yet to bring a workload's replicas down to its maximum. */
async function awaitsAutoscaler({ api }, workloads) {
  const autoscalers = await api.list('HorizontalPodAutoscaler', workloads[0].metadata.namespace);
  return autoscalers.some(({ metadata, spec }) =>
    workloads.some((one) => one.metadata.name === metadata.name && one.spec.replicas > spec.maxReplicas),
  );
}
