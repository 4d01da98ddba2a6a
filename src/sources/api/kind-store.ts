// The store that a Reflector writes to. Upstream: k8s.io/client-go, tools/cache/store.go.

import type { Fact } from '../../cluster/facts/fact.js';
import { isNamespaced, type Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { KubeObject } from '../../kube/types.js';
import type { Resource } from './client.js';
import { factOfItem } from './followed-kinds.js';
import { Pacer } from './pacer.js';
import { compact, Versions } from './versions.js';

/** Writes one kind's objects into the view. A relist works in place, and leaves unchanged objects alone. */
export class KindStore {
  private versions = new Versions();
  /** The objects from before the current list that the list has not returned yet. */
  private unlisted = new Versions();
  private readonly namespaced: boolean;

  constructor(
    private readonly view: ClusterView,
    private readonly kind: Kind,
  ) {
    this.namespaced = isNamespaced(kind);
  }

  get size(): number {
    return this.versions.size + this.unlisted.size;
  }

  put(resource: Resource, object: KubeObject): void {
    const version = compact(object.metadata?.resourceVersion);
    const held = this.held(object);
    const isUnchanged = held && version && this.unlisted.get(held) === version && held.uid === object.metadata?.uid;
    if (!isUnchanged) this.view.put(factOfItem(this.kind, resource, object, this.view));
    if (held) this.forget(held);
    // The view may store an equal copy of the fact, so read back the one that it holds.
    const stored = isUnchanged ? held : this.held(object);
    if (stored) this.versions.set(stored, version);
  }

  /** The object's fact. If the view already holds this version of the object, it is the same fact. */
  factOf(resource: Resource, object: KubeObject): Fact {
    const version = compact(object.metadata?.resourceVersion);
    const held = this.held(object);
    const isHeld = held && version && this.versions.get(held) === version && held.uid === object.metadata?.uid;
    return isHeld ? held : factOfItem(this.kind, resource, object, this.view);
  }

  remove(object: KubeObject): void {
    const held = this.held(object);
    if (!held) return;
    this.view.remove(held);
    this.forget(held);
  }

  beginList(): void {
    // After a list that failed part-way, both maps hold objects. Merge the smaller into the larger.
    const [fewer, more] =
      this.versions.size < this.unlisted.size ? [this.versions, this.unlisted] : [this.unlisted, this.versions];
    for (const [fact, version] of fewer) more.set(fact, version);
    this.unlisted = more;
    this.versions = new Versions();
  }

  /** Removes what the list did not have. */
  async endList(): Promise<void> {
    const pacer = new Pacer();
    for (const [fact] of this.unlisted) {
      this.view.remove(fact);
      this.unlisted.delete(fact);
      if (pacer.isDue()) await pacer.rest();
    }
  }

  clear(): Promise<void> {
    this.beginList();
    return this.endList();
  }

  private forget(fact: Fact): void {
    if (!this.versions.delete(fact)) this.unlisted.delete(fact);
  }

  private held({ metadata }: KubeObject): Fact | undefined {
    return this.view.getCached(
      this.kind,
      this.namespaced ? metadata?.namespace || 'default' : '',
      metadata?.name ?? '',
    );
  }
}
