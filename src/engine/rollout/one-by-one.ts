// Models the rolling updates of StatefulSets and DaemonSets: pkg/controller/statefulset/stateful_set_control.go and
// pkg/controller/daemon/update.go in kubernetes/kubernetes.

import { withDoubts } from '../../checks/observation.js';
import type { PodBatch } from '../../checks/placement/filter.js';
import { rolloutDeadlock } from '../../checks/placement/rollout-deadlock.js';
import type { Subject } from '../../checks/subject.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { ordinalOf } from '../../cluster/revisions.js';
import { daemonSetSurges } from '../../kube/rollout.js';
import type { PodSpec } from '../../kube/types.js';
import { EARLIER_CHOICES } from '../scheduler/doubts.js';
import { CURRENT } from '../scheduler/filter-modes.js';
import type { Framework } from '../scheduler/framework.js';
import { assignOrPreempt, type Stall, scheduleBatch } from '../scheduler/schedule-batch.js';
import { type Random, runsFor, seeded, shuffled } from '../scheduler/simulation.js';

const MOST_STEPS = 32;
const MOST_RUNS = 8;

/** One new pod, and the old one that the controller deletes for it. */
interface Step {
  batch: PodBatch;
  old?: PodFact;
}

/**
 * StatefulSets and DaemonSets replace one pod after another. So each new pod must fit beside the old pods that are
 * replaced later. Call this function with the outdated pods in the view.
 */
export function replacementDeadlock(
  batches: readonly PodBatch[],
  set: WorkloadFact,
  framework: Framework,
): Stall | undefined {
  const [first] = batches;
  if (!first) return undefined;
  const { subject } = first;

  for (let run = 0; run < Math.min(MOST_RUNS, runsFor(8 * subject.replicas + framework.table.nodes.size / 4)); run++) {
    const random = seeded(run);
    const steps = set.kind === 'DaemonSet' ? nodeByNode(first, random) : ordinalByOrdinal(batches, first, set);
    const stall = framework.view.trial(() => simulateSteps(steps, first, set, framework, random));
    if (!stall) continue;
    return {
      ...stall,
      check: rolloutDeadlock.id,
      field: 'spec.updateStrategy',
      cause: `${stall.check} ${stall.cause}`,
      message: `its pods are replaced one by one, and while old pods remain, ${stall.message}`,
      symptom: `the rollout hangs with ${stall.symptom}`,
      fix: 'delete all its old pods after this change is applied',
      pods: { stuck: 1, wanted: subject.replicas },
    };
  }
  return undefined;
}

/** Whether an old pod can be in the way of another pod's replacement. */
export function mayBlockEachOther({ object, replicas, pod, pods }: Subject): boolean {
  return replicas > 1 && (object.kind !== 'DaemonSet' || [pod.spec, pods.outdated[0]?.spec].some(dependsOnOtherNodes));
}

function dependsOnOtherNodes(spec: PodSpec | undefined): boolean {
  const { podAffinity, podAntiAffinity } = spec?.affinity ?? {};
  return !!(podAffinity || podAntiAffinity || spec?.topologySpreadConstraints?.length);
}

function nodeByNode(batch: PodBatch, random: Random): Step[] {
  const old = new Map(batch.subject.pods.outdated.map((pod) => [pod.nodeName, pod]));
  const nodes = [...(batch.targets ?? [])].sort((a, b) => (a.name < b.name ? -1 : 1));
  // Nodes without an old pod go first, because the controller creates their pods immediately.
  return shuffled(nodes, random)
    .map((node) => ({ batch: { ...batch, count: 1, targets: new Set([node]) }, old: old.get(node.name) }))
    .sort((a, b) => Number(!!a.old) - Number(!!b.old));
}

/** The steps of a StatefulSet's update, from the highest ordinal to the lowest. */
function ordinalByOrdinal(
  batches: readonly PodBatch[],
  first: PodBatch,
  { name, firstOrdinal = 0 }: WorkloadFact,
): Step[] {
  const { replicas, pods } = first.subject;
  const old = new Map(pods.outdated.map((pod) => [pod.name, pod]));
  const kept = new Set(pods.kept.flatMap((pod) => (pod.nodeName ? pod.name : [])));
  const steps: Step[] = [];
  for (let ordinal = firstOrdinal + replicas - 1; ordinal >= firstOrdinal && steps.length < MOST_STEPS; ordinal--) {
    const podName = `${name}-${ordinal}`;
    const batch = batches.find((one) => one.podName === podName) ?? batches.at(-1) ?? first;
    if (!kept.has(podName))
      steps.push({ batch: batch.count === 1 ? batch : { ...batch, count: 1 }, old: old.get(podName) });
  }
  return steps;
}

/**
 * Simulates the steps. Only a stall of a StatefulSet's first new pod can be certain, because every other step depends
 * on earlier choices.
 */
function simulateSteps(
  steps: Step[],
  { subject, targets }: PodBatch,
  set: WorkloadFact,
  framework: Framework,
  random: Random,
): Stall | undefined {
  const { view } = framework;
  const limits = set.strategy?.rollingUpdate;
  const surges = set.kind === 'DaemonSet' && daemonSetSurges(limits, subject.replicas);
  const replaced = new Set(steps.map(({ old }) => old));
  const end = (set.firstOrdinal ?? 0) + subject.replicas;
  for (const pod of subject.pods.outdated) {
    if (targets ? !replaced.has(pod) : (ordinalOf(pod.name, set.name) ?? end) >= end) view.remove(pod);
  }
  for (const [index, { batch, old }] of steps.slice(0, MOST_STEPS).entries()) {
    if (old && !surges) view.remove(old);
    const filters = framework.filters(batch, CURRENT);
    const { nodes, preempts } = assignOrPreempt(batch, framework, random, filters);
    if (nodes.length === 0) {
      const [stall] = scheduleBatch(batch, framework).stalls;
      const isForced = index === 0 && !targets && (limits?.maxUnavailable ?? 1) === 1;
      return stall && (isForced ? stall : withDoubts(stall, [EARLIER_CHOICES]));
    }
    // Affinity may be met by an old pod, and the scheduler may pick a node that breaks a rule which it does not know.
    const isProof =
      !preempts && !batch.pod.spec.affinity?.podAffinity && !filters.some((one) => one.unknownToScheduler);
    if (isProof) framework.rolledOut.add(batch);
    if (index === steps.length - 1) break;
    framework.assume(batch, nodes);
    if (old) view.remove(old);
  }
  return undefined;
}
