// The store that a Reflector writes to. Upstream: k8s.io/client-go, tools/cache/store.go.

import type { Fact } from '../../cluster/facts/fact.js';
import { addTo } from '../../cluster/indexes/definition.js';
import { isNamespaced, type Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { KubeObject } from '../../kube/types.js';
import { isEqual } from '../../util/json.js';
import type { Resource } from './client.js';
import { factOfItem } from './followed-kinds.js';
import { Pacer } from './pacer.js';

/** Writes one kind's objects into the view. A relist works in place, and leaves unchanged facts alone. */
export class KindStore {
  size = 0;
  /** During a relist, the facts that it has returned so far, by namespace. A first list needs no such record. */
  private listed: Map<string, Set<Fact>> | undefined;
  private readonly namespaced: boolean;

  constructor(
    private readonly view: ClusterView,
    private readonly kind: Kind,
  ) {
    this.namespaced = isNamespaced(kind);
  }

  put(resource: Resource, object: KubeObject): void {
    const fact = factOfItem(this.kind, resource, object, this.view);
    if (!this.held(object)) this.size++;
    this.view.put(fact);
    // The view may keep an equal fact, so read back the one that it holds.
    if (this.listed) addTo(this.listed, fact.namespace, this.held(object) ?? fact);
  }

  /** The object's fact. If the view already holds an equal one, it is that fact. */
  factOf(resource: Resource, object: KubeObject): Fact {
    const fact = factOfItem(this.kind, resource, object, this.view);
    const held = this.held(object);
    return held && isEqual(held, fact) ? held : fact;
  }

  remove(object: KubeObject): void {
    const held = this.held(object);
    if (held) this.drop(held);
  }

  beginList(): void {
    this.listed = this.size > 0 ? new Map() : undefined;
  }

  /** Removes what the list did not have. */
  async endList(): Promise<void> {
    const { view, kind, listed } = this;
    this.listed = undefined;
    const pacer = new Pacer();
    for (const namespace of listed ? view.namespacesWith(kind) : []) {
      for (const fact of view.each(kind, namespace)) {
        // A pod set belongs to its custom object, and goes with that.
        if (!fact.podSetOf && !listed?.get(namespace)?.has(fact)) this.drop(fact);
        if (pacer.isDue()) await pacer.rest();
      }
    }
  }

  clear(): Promise<void> {
    this.beginList();
    return this.endList();
  }

  private drop(fact: Fact): void {
    this.view.remove(fact);
    this.size--;
  }

  private held({ metadata }: KubeObject): Fact | undefined {
    return this.view.getCached(
      this.kind,
      this.namespaced ? metadata?.namespace || 'default' : '',
      metadata?.name ?? '',
    );
  }
}
