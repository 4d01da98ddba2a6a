import { isWorkload, podSetsOf } from '../cluster/facts/fact.js';
import { type ObjectRef, refKey } from '../cluster/facts/meta.js';
import { isFinished } from '../cluster/facts/pod.js';
import { shortKind } from '../cluster/kind-names.js';
import { BUILT_IN_KINDS, isBuiltIn } from '../cluster/kinds.js';
import { topOwner } from '../cluster/owners.js';
import type { PodOrWorkload } from '../cluster/pod-or-workload.js';
import { POD_AND_WORKLOAD_KINDS } from '../cluster/pod-or-workload.js';
import type { ClusterView } from '../cluster/view.js';
import type { Owner } from './types.js';

/** An object as kubectl names it: `deploy/web`. */
export interface ObjectName {
  kind: string;
  name: string;
}

const SHORT_NAMES = new Map(
  Object.entries({
    po: 'pod',
    deploy: 'deployment',
    sts: 'statefulset',
    ds: 'daemonset',
    rs: 'replicaset',
    rc: 'replicationcontroller',
    cj: 'cronjob',
  }),
);

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
const inOrder = (a: ObjectRef, b: ObjectRef): number =>
  compare(a.namespace, b.namespace) || compare(a.name, b.name) || compare(a.kind, b.kind);

/** Groups the view's Pods and workloads by top owner, in a fixed order. Objects that are being deleted are left out. */
export function ownersIn(view: ClusterView, namespace?: string): Owner[] {
  const owners = new Map<string, Owner>();
  for (const kind of POD_AND_WORKLOAD_KINDS)
    for (const fact of view.list(kind, namespace)) addToOwner(owners, fact as PodOrWorkload, view);
  for (const { workloads, pods } of owners.values()) for (const facts of [workloads, pods]) facts.sort(inOrder);
  return [...owners.values()].sort(inOrder);
}

/** Files a Pod or workload under its top owner, unless one of them is being deleted. */
export function addToOwner(owners: Map<string, Owner>, fact: PodOrWorkload, view: ClusterView): void {
  const top = topOwner(view, fact);
  if (fact.deleting || (isBuiltIn(top.kind) && view.getCached(top.kind, top.namespace, top.name)?.deleting)) return;
  const owner = owners.get(refKey(top)) ?? { ...top, workloads: [], pods: [] };
  owners.set(refKey(top), owner);
  if (fact.kind === 'Pod') owner.pods.push(fact);
  else owner.workloads.push(fact);
}

/** Whether the name is that of the owner, or of anything under it. */
export function answersTo(owner: Owner, wanted: ObjectName): boolean {
  const typed = shortKind(wanted.kind).toLowerCase();
  const kind = SHORT_NAMES.get(typed) ?? typed;
  return [owner, ...owner.workloads, ...owner.pods].some((ref) => {
    const own = shortKind(ref.kind).toLowerCase();
    return ref.name === wanted.name && (kind === own || kind === `${own}s`);
  });
}

/** The workload in the view that controls this Pod or workload. */
export function controllerIn(view: ClusterView, { controller, namespace }: PodOrWorkload): PodOrWorkload | undefined {
  const fact = controller && view.getCached(controller.kind, namespace, controller.name);
  return fact && isWorkload(fact) ? fact : podSetsOf(fact)[0];
}

/** The sources of the owner's future pods: its outermost workloads, and pods whose workload is not in the view. */
export function rootsOf({ workloads, pods }: Owner, view: ClusterView): PodOrWorkload[] {
  return [...workloads, ...pods].filter(
    (fact) =>
      !controllerIn(view, fact) &&
      (fact.kind === 'Pod' ? !isFinished(fact) : (fact.template || fact.podSetOf) && !fact.finished),
  );
}

/** Undefined for a custom kind. */
export function apiVersionOf({ kind }: ObjectRef): string | undefined {
  return isBuiltIn(kind) ? BUILT_IN_KINDS[kind].apiVersion : undefined;
}
