// Models the effect of an apply on live objects, for the fields that facts keep. kubectl does the merge in
// staging/src/k8s.io/kubectl/pkg/cmd/apply/patcher.go in kubernetes/kubernetes.

import type { KubeObject } from '../kube/types.js';
import { type Fact, isWorkload } from './facts/fact.js';
import { podsOf } from './owners.js';
import type { ClusterView, UnreadInput } from './view.js';

export interface Applied {
  fact: Fact;
  /** The object as written, if the entry point has it. Only a policy's own rules and mutations read it. */
  raw?: KubeObject;
  /**
   * The version that the object replaces. The default is the version in the view. `null` means that the object is new,
   * whatever the view holds.
   */
  previous?: Fact | null;
}

/** What is applied together: one admission request, or all the manifests of one `check`. */
export interface Change {
  applied: readonly Applied[];
  deleted?: readonly Fact[];
  unreadInputs?: readonly UnreadInput[];
}

export interface AppliedObject extends Applied {
  previous?: Fact;
}

export interface AppliedChange {
  /** One entry for each object. If the change has an object twice, the later one wins. */
  applied: readonly AppliedObject[];
  deleted: readonly Fact[];
  /**
   * A cache for what checks compute from the change. A WeakMap would keep the whole request in memory until a full
   * garbage collection.
   */
  derived: Map<object, unknown>;
}

/** Makes the view show the cluster as it is once the change is applied. Call it inside `view.trial`. */
export function applyChange(view: ClusterView, change: Change): AppliedChange {
  const deleted = change.deleted ?? [];
  for (const fact of deleted) {
    if (isWorkload(fact)) for (const pod of podsOf(view, fact)) view.remove(pod);
    view.markDeleted(fact);
  }
  for (const input of change.unreadInputs ?? []) view.addUnreadInput(input);
  const entries = change.applied.map(({ fact, raw, previous: stated }): AppliedObject => {
    const previous = stated === null ? undefined : (stated ?? view.getCached(fact.kind, fact.namespace, fact.name));
    return { fact: previous ? keepingServerState(previous, fact) : fact, raw, previous };
  });
  for (const { fact } of entries) view.put(fact);
  const applied = entries.filter(({ fact }) => view.getCached(fact.kind, fact.namespace, fact.name) === fact);
  return { applied, deleted, derived: new Map() };
}

/**
 * An apply keeps what the manifest does not set: the object's identity, bindings and status, and the replicas that an
 * autoscaler set.
 */
function keepingServerState(previous: Fact, next: Fact): Fact {
  if (next.uid !== undefined && next.uid === previous.uid) return next;
  const { uid, createdAt, controller } = previous;
  const merged = { ...next, uid, createdAt, controller: next.controller ?? controller };
  if (merged.kind === 'Pod' && previous.kind === 'Pod') {
    return { ...merged, nodeName: previous.nodeName ?? merged.nodeName, status: previous.status };
  }
  if (merged.kind === 'PersistentVolumeClaim' && previous.kind === 'PersistentVolumeClaim') {
    const annotations = { ...previous.annotations, ...merged.annotations };
    return { ...merged, annotations, spec: { ...previous.spec, ...merged.spec }, phase: previous.phase };
  }
  if (merged.kind === 'PersistentVolume' && previous.kind === 'PersistentVolume') {
    return { ...merged, claimRef: merged.claimRef ?? previous.claimRef, phase: previous.phase };
  }
  if (merged.kind === 'ResourceQuota' && previous.kind === 'ResourceQuota') return { ...merged, used: previous.used };
  if (merged.kind === 'ConfigMap' && previous.kind === 'ConfigMap' && merged.placeholder) {
    return { ...merged, keys: previous.keys, binaryKeys: previous.binaryKeys };
  }
  if (merged.kind === 'Namespace') return { ...merged, labels: { ...previous.labels, ...merged.labels } };
  if ('template' in merged && 'fingerprint' in previous && previous.kind !== 'ControllerRevision') {
    const { replicas, restartedAt, finished } = previous;
    // A Job's template is immutable, so a different template means a new Job, which runs. A hook runs again on every
    // apply.
    const { fingerprint, annotations } = merged;
    const runsAgain =
      fingerprint !== previous.fingerprint || 'helm.sh/hook' in annotations || 'argocd.argoproj.io/hook' in annotations;
    return {
      ...merged,
      replicas: merged.replicas ?? replicas,
      restartedAt: merged.restartedAt ?? restartedAt,
      finished: runsAgain ? undefined : finished,
    };
  }
  return merged;
}
