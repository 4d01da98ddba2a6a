import type { KubeObject } from '../kube/types.js';
import type { Merged } from './apply/merge.js';
import { mergeWithLive } from './apply/merge.js';
import { type Fact, isWorkload } from './facts/fact.js';
import type { ObjectRef } from './facts/meta.js';
import type { PodFact } from './facts/pod.js';
import { podsOf } from './owners.js';
import type { ClusterView, UnreadInput } from './view.js';

/** How the deployer's rendering of a manifest may differ from podflight's. */
export interface Rendering {
  /** Objects from which the deployer takes values if they exist. The repository lacks them. */
  unseenInputs: readonly ObjectRef[];
  /** Why else the deployer may render the manifest otherwise. */
  doubt?: string;
}

export interface Applied {
  fact: Fact;
  /** The object as written, if the entry point has it. Only a policy's own rules and mutations read it. */
  raw?: KubeObject;
  /**
   * The version that the object replaces. The default is the version in the view. `null` means that the object is new,
   * whatever the view holds.
   */
  previous?: Fact | null;
  /** The manifest as it was before this change, if the entry point has it. It shows which fields the change drops. */
  original?: Fact;
  rendering?: Rendering;
  /** Pods of the workload that are gone. Only their replacements are evaluated, and no rollout. */
  replaces?: readonly PodFact[];
}

/** What is applied together: one admission request, or all the manifests of one `check`. */
export interface Change {
  applied: readonly Applied[];
  deleted?: readonly Fact[];
  unreadInputs?: readonly UnreadInput[];
}

export interface AppliedObject extends Applied, Merged {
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

/**
 * Makes the view show the cluster as it is once the change is applied. Call it inside `view.trial`. `keepsUnowned`
 * chooses the reading of an ambiguous apply.
 */
export function applyChange(view: ClusterView, change: Change, keepsUnowned = false): AppliedChange {
  const deleted = change.deleted ?? [];
  for (const fact of deleted) {
    if (isWorkload(fact)) for (const pod of podsOf(view, fact)) view.remove(pod);
    view.markDeleted(fact);
  }
  for (const input of change.unreadInputs ?? []) view.addUnreadInput(input);
  const entries = change.applied.map(
    ({ fact, raw, original, replaces, rendering, previous: stated }): AppliedObject => {
      const previous = stated === null ? undefined : (stated ?? view.getCached(fact.kind, fact.namespace, fact.name));
      const merged = previous && mergeWithLive(previous, fact, original, keepsUnowned);
      return {
        fact: merged?.fact ?? fact,
        raw,
        previous,
        replaces,
        rendering,
        isAmbiguous: merged?.isAmbiguous,
      };
    },
  );
  for (const { fact } of entries) view.put(fact);
  const applied = entries.filter(({ fact }) => view.getCached(fact.kind, fact.namespace, fact.name) === fact);
  return { applied, deleted, derived: new Map() };
}
