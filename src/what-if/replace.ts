// Models an upgrade with one surge node: a new node joins, then an old one is drained and deleted.

import type { Doubt } from '../checks/doubt.js';
import type { Finding } from '../checks/finding.js';
import { findingKey, findingWithDoubt } from '../checks/finding.js';
import { isDaemon } from '../checks/placement/holders.js';
import type { Subject } from '../checks/subject.js';
import { refKey } from '../cluster/facts/meta.js';
import type { NodeFact } from '../cluster/facts/node.js';
import type { PodFact } from '../cluster/facts/pod.js';
import { nodeTable } from '../cluster/indexes/node-table.js';
import type { ClusterView } from '../cluster/view.js';
import { evaluate } from '../engine/evaluate.js';
import { HOSTNAME, ZONE } from '../kube/node-requirements.js';
import { wantsNode } from '../kube/selectors.js';
import { CORDON, isConditionTaint, isUntolerated } from '../kube/taints.js';
import { distinct } from '../util/distinct.js';
import { evict, withSpentBudgets } from './budgets.js';
import { NEEDS_FORCE } from './drain.js';
import { evaluateMoves, notRecreated, podsToMove, tainting } from './moves.js';
import type { Scenario, ScenarioContext, Simulated } from './types.js';

const PLACE_LABELS = [ZONE, 'topology.kubernetes.io/region'];
const LATER_IN_THE_UPGRADE: Doubt = {
  code: 'scheduler-choice',
  text: 'it depends on where earlier pods were moved, and the pod may start once more nodes are replaced',
};

const OLD_PODS_LEAVE: Doubt = { code: 'may-clear', text: 'its pods on the old nodes give their quota back' };

function successorOf(old: NodeFact, shape: NodeFact = old): NodeFact {
  const name = `${old.name}-new`;
  // A storage driver adds its own labels for the node's zone.
  const place = Object.entries(old.labels).filter(([key]) => PLACE_LABELS.includes(key) || /^topology\./.test(key));
  const keepsZone = shape.labels[ZONE] === undefined || shape.labels[ZONE] === old.labels[ZONE];
  // Some drivers of local disks label a node with its own name.
  const labels = Object.entries({ ...(keepsZone && Object.fromEntries(place)), ...shape.labels }).map(
    ([key, value]) => [key, value === old.name || value === shape.name ? name : value],
  );
  return {
    ...shape,
    name,
    uid: undefined,
    images: undefined,
    labels: { ...Object.fromEntries(labels), [HOSTNAME]: name },
    taints: shape.taints.filter((taint) => !isConditionTaint(taint)),
  };
}

function addNode(view: ClusterView, old: NodeFact, node: NodeFact): void {
  view.put(node);
  const drivers = view.getCached('CSINode', '', old.name);
  if (drivers) view.put({ ...drivers, name: node.name });
}

function addDaemonPods(view: ClusterView, node: NodeFact, daemonSets: readonly Subject[]): void {
  for (const { object, pod } of daemonSets) {
    if (!wantsNode(pod.spec, node) || node.taints.some((taint) => isUntolerated(taint, pod.spec.tolerations))) continue;
    const { kind, namespace, name } = object;
    const controller = { kind, name };
    view.put({
      ...pod,
      kind: 'Pod',
      namespace,
      name: `${name}-${node.name}`,
      controller,
      nodeName: node.name,
      status: { phase: 'Running', ready: true },
    });
  }
}

function deleteNode(view: ClusterView, { name }: NodeFact): void {
  for (const pod of [...(view.index(nodeTable).byName.get(name)?.pods ?? [])]) if (isDaemon(pod)) view.remove(pod);
  view.remove({ kind: 'Node', namespace: '', name });
}

export function simulateReplacement({ nodes }: Scenario, context: ScenarioContext): Simulated {
  const { view, options, newNode } = context;
  const pairs = nodes.map((old) => [old, successorOf(old, newNode)] as const);
  const sets = { applied: view.list('DaemonSet').map((fact) => ({ fact, previous: fact })) };
  const underQuota = {
    applied: sets.applied.filter(({ fact }) => view.list('ResourceQuota', fact.namespace).length > 0),
  };
  const present = evaluate(sets, view, options);
  const daemonSets = present.workloads.map(({ subject }) => subject);
  const leaving = podsToMove(view, nodes);
  const { evicted, findings: refused } = evict(view, leaving);

  // What cannot run once all the nodes are replaced does not depend on any order.
  const atEnd = view.trial(() => {
    for (const [old, node] of pairs) addNode(view, old, node);
    const known = new Set(present.findings.map(findingKey));
    // Each old node gives its DaemonSet pods' quota back, so the new pods need more only if the new nodes differ.
    const daemons = evaluate(sets, view, options)
      .findings.filter((finding) => !known.has(findingKey(finding)) && (newNode || finding.check !== 'quota-exceeded'))
      .map((finding) => (finding.check === 'quota-exceeded' ? findingWithDoubt(finding, OLD_PODS_LEAVE) : finding));
    for (const [, node] of pairs) addDaemonPods(view, node, daemonSets);
    for (const old of nodes) deleteNode(view, old);
    const moves = evaluateMoves(evicted, context);
    return { ...moves, findings: [...daemons, ...withSpentBudgets(view, evicted, moves.findings)] };
  });

  const onTheWay = view.trial(() => {
    const findings: Finding[] = [];
    let waiting: PodFact[] = [];
    for (const [old, node] of pairs) {
      addNode(view, old, node);
      // While both nodes exist, a DaemonSet needs quota for one more pod.
      findings.push(...evaluate(underQuota, view, options).findings.filter(({ check }) => check === 'quota-exceeded'));
      addDaemonPods(view, node, daemonSets);
      view.put(tainting(CORDON)(old));
      const moving = [...waiting, ...evict(view, podsToMove(view, [old])).evicted];
      const { findings: stalls, placed } = evaluateMoves(moving, context, true);
      findings.push(...withSpentBudgets(view, moving, stalls));
      for (const pod of moving) view.remove(pod);
      for (const pod of placed) view.put(pod);
      waiting = moving.filter((pod) => pod.controller && !view.getCached('Pod', pod.namespace, pod.name));
      deleteNode(view, old);
    }
    return findings;
  });

  const findings = [...refused, ...notRecreated(view, evicted, NEEDS_FORCE), ...atEnd.findings];
  const reported = new Set(findings.map(({ object }) => refKey(object)));
  const later = distinct(
    onTheWay.filter(({ object }) => !reported.has(refKey(object))),
    ({ check, object }) => `${check} ${refKey(object)}`,
  );
  return {
    findings: [...findings, ...later.map((finding) => findingWithDoubt(finding, LATER_IN_THE_UPGRADE))],
    notChecked: atEnd.notChecked,
    leaving,
  };
}
