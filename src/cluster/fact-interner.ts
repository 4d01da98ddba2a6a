import { type Fields, isEqual } from '../util/json.js';
import type { Fact } from './facts/fact.js';

import { ValuePool } from './value-pool.js';

const POOL_SIZE = 2 ** 15;

/** Finds the facts in the view that a fact is most likely to share parts with. */
export interface Relatives {
  controller(fact: Fact): Fact | undefined;
  /** The objects with the same controller, oldest in the view first. */
  siblings(fact: Fact): Iterable<Fact>;
}

/** Siblings differ in their template during a rollout, and in their status while they start. */
const SIBLINGS_COMPARED = 3;

/**
 * The view keeps copies of these facts, although a copy is a little larger. If it kept the originals, Node would expect
 * the facts of every review to live as long, and would free them only in a full garbage collection.
 */
const hasPodSpec = (fact: Fact): boolean => fact.kind === 'Pod' || 'template' in fact;

/** Lets related facts share their equal parts. Those parts would otherwise take most of the memory of a large view. */
export class FactInterner {
  private readonly parts = new ValuePool(POOL_SIZE);
  /** The objects of one release have the same labels. They are of many kinds, so they arrive far apart. */
  private readonly metadata = new ValuePool(POOL_SIZE);

  constructor(private readonly relatives: Relatives) {}

  /**
   * Returns a fact that equals `fact` and shares parts with others. If nothing changed, it returns `held`, the version
   * that the view already has.
   */
  share(fact: Fact, held: Fact | undefined): Fact {
    if (held && isEqual(held, fact)) return held;
    const alike = this.alike(fact, held) as unknown as Fields[];
    const owner = this.relatives.controller(fact);
    // A controller's children repeat its template.
    const model = (fact.kind === 'Pod' && owner && 'template' in owner ? owner.template : (held ?? owner)) as
      | Fields
      | undefined;
    const shared = (Object.isFrozen(fact) || hasPodSpec(fact) ? { ...fact } : fact) as unknown as Fields;
    for (const key in shared) {
      const value = shared[key];
      if (key === 'uid' || (key === 'name' && fact.controller) || !value) continue;
      const same = alike.find((other) => isEqual(other[key], value));
      const pool = key === 'labels' || key === 'annotations' ? this.metadata : this.parts;
      shared[key] = same ? same[key] : pool.share(value, model?.[key] ?? alike[0]?.[key]);
    }
    return shared as unknown as Fact;
  }

  private alike(fact: Fact, held: Fact | undefined): Fact[] {
    const found = held ? [held] : [];
    for (const sibling of this.relatives.siblings(fact)) if (found.push(sibling) >= SIBLINGS_COMPARED) break;
    return found;
  }
}
