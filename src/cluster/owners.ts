import type { Fact } from './facts/fact.js';
import { type FactMeta, type ObjectRef, refOf } from './facts/meta.js';
import type { PodFact } from './facts/pod.js';
import { byController } from './indexes/controllers.js';
import type { WorkloadKind } from './kind-names.js';
import { WORKLOAD_KINDS } from './kind-names.js';
import type { ClusterView } from './view.js';

const LONGEST_OWNER_CHAIN = 8;

/** The Pods, ReplicaSets, Jobs and ControllerRevisions that name this object as their controller. */
export function childrenOf(view: ClusterView, owner: ObjectRef): Fact[] {
  const { kind, namespace, name } = refOf(owner);
  return [...view.index(byController).get(kind, namespace, name)];
}

/** A workload's pods, also those of its ReplicaSets or Jobs. Includes finished and terminating pods. */
export function podsOf(view: ClusterView, owner: ObjectRef): PodFact[] {
  const pods: PodFact[] = [];
  for (const child of childrenOf(view, owner)) {
    if (child.kind === 'Pod') pods.push(child);
    else for (const pod of childrenOf(view, child)) if (pod.kind === 'Pod') pods.push(pod);
  }
  return pods;
}

/** The object itself, then each of its controllers that the view holds. */
export function ownerChain(view: ClusterView, fact: FactMeta): FactMeta[] {
  const chain = [fact];
  for (let { controller } = fact; controller && chain.length < LONGEST_OWNER_CHAIN; ) {
    const owner = view.getCached(controller.kind, fact.namespace, controller.name);
    if (!owner) break;
    chain.push(owner);
    controller = owner.controller;
  }
  return chain;
}

/** The object that a person manages, such as a pod's Deployment or a bare pod. The view may lack that object. */
export function topOwner(view: ClusterView, fact: FactMeta): ObjectRef & { uid?: string } {
  const top = ownerChain(view, fact).at(-1) ?? fact;
  const { controller, namespace } = top;
  // A static pod's owner is its Node, which does not help to identify the pod.
  if (!controller || controller.kind === 'Node') return { ...refOf(top), uid: top.uid };
  const hash = top.labels['pod-template-hash'];
  if (controller.kind === 'ReplicaSet' && hash && controller.name.endsWith(`-${hash}`)) {
    return { kind: 'Deployment', namespace, name: controller.name.slice(0, -hash.length - 1) };
  }
  return { kind: controller.kind, namespace, name: controller.name, uid: controller.uid };
}

/** The Helm release, Flux Kustomization or Argo CD application that applies the object, as an opaque key. */
export function managerOf({ labels, annotations }: FactMeta): string | undefined {
  const release = annotations['meta.helm.sh/release-name'];
  if (release) return `helm:${annotations['meta.helm.sh/release-namespace']}/${release}`;
  const kustomization = labels['kustomize.toolkit.fluxcd.io/name'];
  if (kustomization) return `flux:${labels['kustomize.toolkit.fluxcd.io/namespace']}/${kustomization}`;
  const application =
    annotations['argocd.argoproj.io/tracking-id']?.split(':')[0] ??
    labels['argocd.argoproj.io/instance'] ??
    labels['app.kubernetes.io/instance'];
  return application && `argo:${application}`;
}

const APPLY_SET = 'applyset.kubernetes.io/part-of';

/** Whether one tool manages both objects, or kubectl applied both to one namespace. */
export function mayBeAppliedTogether(a: FactMeta, b: FactMeta): boolean {
  if (managerOf(a) !== undefined && managerOf(a) === managerOf(b)) return true;
  const byKubectl = (fact: FactMeta): boolean => 'isAppliedByKubectl' in fact && fact.isAppliedByKubectl === true;
  const [set, otherSet] = [a.labels[APPLY_SET], b.labels[APPLY_SET]];
  return a.namespace === b.namespace && (set || otherSet ? set === otherSet : byKubectl(a) && byKubectl(b));
}

/** Whether a controller above the pod is gone, is being deleted, or is scaled to zero. */
export function isOwnerGoing(view: ClusterView, pod: PodFact): boolean {
  let child: FactMeta = pod;
  for (let depth = 0; child.controller && depth < LONGEST_OWNER_CHAIN; depth++) {
    const { kind, name, uid } = child.controller;
    if (!WORKLOAD_KINDS.includes(kind as WorkloadKind)) return false;
    const owner = view.getCached(kind as WorkloadKind, pod.namespace, name);
    if (view.coverage.staleness(kind)) return true;
    if (!owner) return view.coverage.hasSeen(kind, pod.namespace);
    if (owner.deleting || owner.replicas === 0 || (uid && owner.uid && uid !== owner.uid)) return true;
    child = owner;
  }
  return false;
}
