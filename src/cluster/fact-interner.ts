import type { Fact } from './facts/fact.js';
import { podFact } from './facts/pod.js';

const REMEMBERED_FAMILIES = 4096;
const REMEMBERED_TEXTS = 32_768;

/** Finds the facts in the view that a fact is most likely to share parts with. */
export interface Relatives {
  controller(fact: Fact): Fact | undefined;
  /** Among the objects with the same controller, the one that has been in the view longest. */
  firstSibling(fact: Fact): Fact | undefined;
}

/** Lets related facts share their equal parts. Those parts would otherwise take most of the memory of a large view. */
export class FactInterner {
  /** The latest pod of each controller, and the latest fact of each kind. */
  private readonly latest = new Map<string, Fact>();
  private readonly texts = new Map<string, string>();

  constructor(private readonly relatives: Relatives) {}

  /**
   * Returns a fact that equals `fact`. If nothing changed, it returns `held`, the version that the view already has.
   */
  share(fact: Fact, held: Fact | undefined): Fact {
    let shared = held ? reusing(held, fact) : fact;
    if (shared === held) return held;
    const family = fact.kind === 'Pod' ? fact.controller?.uid : undefined;
    const newest = family === undefined ? undefined : this.latest.get(family);
    // The newest sibling has the template that is being rolled out. The first sibling has the status of a pod that has
    // finished starting.
    const first = family === undefined || (newest && !held) ? undefined : this.relatives.firstSibling(fact);
    if (newest) shared = reusing(newest, shared);
    if (first) shared = reusing(first, shared);
    shared = this.withSharedTexts(newest || first || held ? shared : this.shareWithRelatives(shared));
    if (!newest && this.latest.size >= REMEMBERED_FAMILIES) this.latest.clear();
    this.latest.set(fact.kind, shared);
    if (family !== undefined) this.latest.set(family, shared);
    return shared;
  }

  /** Even unrelated objects of one kind have the same defaults, and a controller's children repeat its template. */
  private shareWithRelatives(fact: Fact): Fact {
    const last = this.latest.get(fact.kind);
    const shared = last ? reusing(last, fact) : fact;
    const owner = this.relatives.controller(fact);
    if (!owner || !('template' in owner)) return shared;
    return reusing((fact.kind === 'Pod' ? (owner.template ?? owner) : owner) as Fact, shared);
  }

  private withSharedTexts(fact: Fact): Fact {
    if (fact.kind === 'Pod' && fact.nodeName) return podFact(fact, fact.spec, this.text(fact.nodeName), fact.status);
    if (fact.kind === 'Node' && fact.images) return { ...fact, images: fact.images.map((image) => this.text(image)) };
    return fact;
  }

  private text(text: string): string {
    const known = this.texts.get(text);
    if (known !== undefined) return known;
    if (this.texts.size >= REMEMBERED_TEXTS) this.texts.clear();
    this.texts.set(text, text);
    return text;
  }
}

/** Returns a value that equals `next`, and reuses the parts of `known` that are equal. Neither argument is changed. */
function reusing<T>(known: T, next: T): T {
  if (known === next) return known;
  if (typeof known !== 'object' || typeof next !== 'object' || !known || !next) return next;
  if (Array.isArray(known) !== Array.isArray(next)) return next;
  if (isEqual(known, next)) return known;
  if (Array.isArray(next)) return next.map((item, index) => reusing((known as unknown[])[index], item)) as T;
  const copy = { ...next };
  for (const key in next) copy[key] = reusing(known[key], next[key]) as (typeof copy)[typeof key];
  return copy;
}

function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!isEqual(a[index], b[index])) return false;
    return true;
  }
  let unmatched = 0;
  for (const key in a) {
    if (!(key in b) || !isEqual(a[key as keyof object], b[key as keyof object])) return false;
    unmatched++;
  }
  for (const _ in b) unmatched--;
  return unmatched === 0 && !Array.isArray(b);
}
