// Models the scheduler's TaintToleration and NodeUnschedulable plugins:
// pkg/scheduler/framework/plugins/{tainttoleration,nodeunschedulable} in kubernetes/kubernetes.

import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { isTransientTaint } from '../../knowledge/platforms.js';
import { ZONE } from '../../kube/node-requirements.js';
import { CORDON, describeTaint, isUntolerated } from '../../kube/taints.js';
import type { PodSpec, Taint } from '../../kube/types.js';
import { distinct } from '../../util/distinct.js';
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
  restsOn: ['tolerations'],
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
    // A pod with a nodeName skips the scheduler, and the kubelet checks only NoExecute taints.
    const blocks = (taint: Taint): boolean =>
      (!spec.nodeName || taint.effect === 'NoExecute') &&
      isUntolerated(taint, spec.tolerations) &&
      mode.countsTaint(taint);
    // The nodes of a pool share one array of taints, so each array is tested once.
    let blockers: Map<readonly Taint[], Taint | undefined> | undefined;
    const findBlockingTaint = ({ taints }: NodeInfo): Taint | undefined => {
      if (taints.length === 0) return undefined;
      blockers ??= new Map();
      if (!blockers.has(taints)) blockers.set(taints, taints.find(blocks));
      return blockers.get(taints);
    };
    return [
      {
        dependsOn: 'taints',
        shortReason: 'cordoned or with an untolerated taint',
        reasonOn: (node) =>
          node.taints
            .filter(blocks)
            .map((taint) => (taint.key === CORDON.key ? 'cordoned' : `tainted ${describeTaint(taint)}`))
            .join(', '),
        podCapacity: (node) => (findBlockingTaint(node) ? 0 : UNLIMITED),
        admitsCopyOf: (node) =>
          !declared.lostZones?.includes(node.labels[ZONE] ?? '') &&
          !node.taints.some((taint) => !taint.isLasting && !isTransientTaint(declared, taint) && blocks(taint)),
        explain: (nodes, where) => ({
          ...explainTaints(
            nodes.flatMap((node) => {
              const taint = findBlockingTaint(node);
              return taint ? { node, taint: node.taints.find(({ isLasting }) => isLasting) ?? taint } : [];
            }),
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
    taints.some((taint) => !isTransientTaint(declared, taint) && isUntolerated(taint, template.tolerations));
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
  blocked: readonly { node: NodeInfo; taint: Taint }[],
  where: string,
  batch: PodBatch,
  context: FilterContext,
): FilterFailure {
  const { subject } = batch;
  const { declared } = context;
  const all = [...new Set(blocked.map(({ taint }) => taint))];
  const taints = distinct(all, describeTaint);
  const names = taints.map(describeTaint).sort();
  const shared = { field: `${subject.specPath}.tolerations`, cause: names.join(), newNodes: 'help' } as const;
  const nodesWith = (test: (taint: Taint) => boolean): string[] => {
    const matching = new Set(all.filter(test));
    return blocked
      .filter(({ taint }) => matching.has(taint))
      .map(({ node }) => node.name)
      .sort();
  };
  const taken = nodesWith(({ isLasting }) => isLasting === true);
  if (taken.length === blocked.length) {
    return {
      ...shared,
      message: `it can run only on ${taken.length > 1 ? 'nodes' : 'node'} ${listed(taken)}`,
      schedulerMessage: taints[0]?.key === CORDON.key ? 'were unschedulable' : 'had untolerated taint',
      fix: `first add a node like ${taken[0]}, or let the pod use other nodes`,
      remedy: 'keep-node',
    };
  }
  if (taken.length > 0)
    return explainTaints(
      blocked.filter(({ taint }) => !taint.isLasting),
      'the nodes that remain',
      batch,
      context,
    );
  const [cordoned, ...alsoCordoned] = nodesWith(({ key }) => key === CORDON.key);
  const lasting = taints
    .filter(({ key }) => key !== CORDON.key)
    .map(describeTaint)
    .sort();
  const untolerated = `it does not tolerate the ${lasting.length > 1 ? 'taints' : 'taint'} ${listed(lasting)}`;
  if (cordoned) {
    const which = `${alsoCordoned.length > 0 ? 'nodes' : 'node'} ${listed([cordoned, ...alsoCordoned])}`;
    return {
      ...shared,
      message: `it could run on ${which}, which ${alsoCordoned.length > 0 ? 'are' : 'is'} cordoned${lasting.length > 0 ? `; elsewhere ${untolerated}` : ''}`,
      schedulerMessage: 'were unschedulable',
      fix: `run kubectl uncordon ${cordoned}, or wait until its maintenance ends`,
      remedy: 'wait',
    };
  }
  const failure = { ...shared, message: `${untolerated} on ${where}`, schedulerMessage: 'had untolerated taint' };
  // Never suggest a toleration while other nodes have only a transient taint.
  const recovering = nodesWith((taint) => isTransientTaint(declared, taint));
  // Suggest a toleration for the control plane only as a last resort.
  const rank = ({ key }: Taint): string => `${Number(CONTROL_PLANE.test(key))}${key}`;
  const [toTolerate] = taints.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
  if (recovering.length > 0 || !toTolerate) {
    return {
      ...failure,
      fix: `repair node ${recovering[0]}, wait for it to recover, or select other nodes`,
      remedy: 'wait',
    };
  }
  const value = toTolerate.value ? `value: "${toTolerate.value}"` : 'operator: Exists';
  return {
    ...failure,
    fix: `add the toleration {key: ${toTolerate.key}, ${value}, effect: ${toTolerate.effect}}, or select other nodes`,
    remedy: CONTROL_PLANE.test(toTolerate.key) ? 'use-control-plane' : 'tolerate',
  };
}
