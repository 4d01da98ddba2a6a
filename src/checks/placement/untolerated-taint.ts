// Models the scheduler's TaintToleration and NodeUnschedulable plugins:
// pkg/scheduler/framework/plugins/{tainttoleration,nodeunschedulable} in kubernetes/kubernetes.

import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { isTransientTaint } from '../../knowledge/platforms.js';
import { effectiveTolerations } from '../../kube/admitted-pod.js';
import { CORDON, describeTaint, isUntolerated } from '../../kube/taints.js';
import type { PodSpec, Taint, Toleration } from '../../kube/types.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { Doubt } from '../doubt.js';
import { doubtIf, NO_DOUBTS } from '../doubt.js';
import { exampleNode, examplePod } from '../examples.js';
import { nodeSelectionFields } from '../field-patterns.js';
import type { FilterContext } from './filter.js';
import { type FilterFailure, type PodBatch, UNLIMITED } from './filter.js';
import { doubtsFromPresentNodes } from './present-pods.js';

const DEFAULT_TOLERATIONS = 'scheduler.alpha.kubernetes.io/defaultTolerations';
const CONTROL_PLANE = /^(node-role\.kubernetes\.io\/(control-plane|master)|CriticalAddonsOnly)$/;

export const untoleratedTaint = defineCheck({
  id: 'untolerated-taint',
  family: 'placement',
  reads: ['Node'],
  blocksAt: ['scheduling', 'rejected'],
  readsFields: nodeSelectionFields(/tolerations|\.resources/),
  doc: {
    summary: 'Every matching node has a taint that the pod does not tolerate, or is cordoned',
    symptom: 'The pod is Pending: "had untolerated taint" or "were unschedulable".',
    cause:
      'The nodes are reserved for other pods. A cordon or a node-condition taint is usually transient, so the finding is then only possible.',
    fix: 'Tolerate the taint, or select other nodes.',
    cluster: exampleNode('n1', { spec: 'taints: [{key: team, value: data, effect: NoSchedule}]' }),
    failing: examplePod('web'),
    passing: examplePod('web', { spec: 'tolerations: [{key: team, value: data, effect: NoSchedule}]' }),
  },
  filters(batch, context) {
    const { mode, declared } = context;
    const { spec } = batch.pod;
    let tolerations: Toleration[] | undefined;
    // A pod with a nodeName skips the scheduler, and the kubelet checks only NoExecute taints.
    const blocks = (taint: Taint): boolean => {
      tolerations ??= effectiveTolerations(spec);
      return (
        (!spec.nodeName || taint.effect === 'NoExecute') && isUntolerated(taint, tolerations) && mode.countsTaint(taint)
      );
    };
    // The nodes of a pool share one array of taints and are tested one after another, so cache the last result.
    let lastTaints: readonly Taint[] | undefined;
    let lastBlocker: Taint | undefined;
    const findBlockingTaint = ({ taints }: NodeInfo): Taint | undefined => {
      if (taints.length === 0) return undefined;
      if (taints !== lastTaints) [lastTaints, lastBlocker] = [taints, taints.find(blocks)];
      return lastBlocker;
    };
    return [
      {
        dependsOn: 'taints',
        shortReason: 'cordoned or with an untolerated taint',
        podCapacity: (node) => (findBlockingTaint(node) ? 0 : UNLIMITED),
        admitsCopyOf: (node) => !node.taints.some((taint) => !isTransientTaint(declared, taint) && blocks(taint)),
        explain: (nodes, where) => ({
          ...explainTaints(
            [...new Set(nodes.map(findBlockingTaint))].flatMap((taint) => taint ?? []),
            where,
            batch,
            context,
          ),
          doubts: tolerationDoubts(batch, context),
        }),
      },
    ];
  },
});

/** Why admission may give the pods a toleration that their template lacks. */
function tolerationDoubts({ subject, pod }: PodBatch, { view, table, declared }: FilterContext): readonly Doubt[] {
  if (subject.isAdmitted) return NO_DOUBTS;
  const { runtimeClassName } = pod.spec;
  const isRuntimeUnknown = runtimeClassName && view.get('RuntimeClass', '', runtimeClassName).state !== 'present';
  const namespace = view.getCached('Namespace', '', subject.object.namespace);
  const forbids = (template: PodSpec, { taints }: NodeInfo): boolean =>
    taints.some((taint) => !isTransientTaint(declared, taint) && isUntolerated(taint, effectiveTolerations(template)));
  return [
    ...doubtsFromPresentNodes(subject, table, forbids),
    ...doubtIf(isRuntimeUnknown, 'admission', `RuntimeClass ${runtimeClassName} may add a toleration`),
    ...doubtIf(
      namespace?.annotations[DEFAULT_TOLERATIONS],
      'admission',
      "its namespace's default tolerations may be added",
    ),
  ];
}

function explainTaints(
  taints: readonly Taint[],
  where: string,
  { subject }: PodBatch,
  { declared }: FilterContext,
): FilterFailure {
  const names = [...new Set(taints.map(describeTaint))].sort();
  const shared = { field: `${subject.specPath}.tolerations`, cause: names.join(), newNodes: 'help' } as const;
  // Suggest a toleration for the control plane only as a last resort. Never suggest one while other nodes have only a
  // transient taint.
  const rank = ({ key }: Taint): string => `${Number(CONTROL_PLANE.test(key))}${key}`;
  const toTolerate = taints.some((taint) => isTransientTaint(declared, taint))
    ? undefined
    : taints.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1))[0];
  if (taints.every(({ key }) => key === CORDON.key)) {
    return {
      ...shared,
      message: `there is a cordon on ${where}`,
      schedulerMessage: 'were unschedulable',
      fix: 'uncordon a node, or wait until one is uncordoned',
    };
  }
  const value = toTolerate?.value ? `value: "${toTolerate.value}"` : 'operator: Exists';
  return {
    ...shared,
    message: `it does not tolerate the ${names.length > 1 ? 'taints' : 'taint'} ${listed(names)} on ${where}`,
    schedulerMessage: 'had untolerated taint',
    fix: toTolerate
      ? `add the toleration {key: ${toTolerate.key}, ${value}, effect: ${toTolerate.effect}}, or select other nodes`
      : 'wait for the nodes to recover, or select other nodes',
  };
}
