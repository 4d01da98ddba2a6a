import type { Fields } from '../util/json.js';

/**
 * Replaces parts of JSON values with equal parts that it has seen lately. Each part has one slot, chosen by its hash,
 * and takes that slot from the part before it. So the pool has a fixed size, and holds what is common or recent.
 */
export class ValuePool {
  private slots: unknown[] | undefined;
  /** The hash of the value that `share` returned last. */
  private hash = 0;

  /** `size` is a power of two. */
  constructor(private readonly size: number) {}

  /** Returns a value that equals `value`. Where `model` has an equal part, that one is used. Neither is changed. */
  share<T>(value: T, model?: unknown): T {
    if (typeof value === 'string') {
      this.hash = hashOf(value);
      return (value === model ? model : this.pooled(value)) as T;
    }
    if (typeof value !== 'object' || value === null) {
      this.hash = Number(value) | 0;
      return value;
    }
    const isList = Array.isArray(value);
    const like = typeof model === 'object' && model && Array.isArray(model) === isList ? (model as Fields) : undefined;
    const copy = (isList ? value.slice() : { ...value }) as Fields;
    let hash = isList ? 1 : 2;
    for (const key of isList ? value.keys() : Object.keys(value)) {
      if (copy[key] === undefined) continue;
      copy[key] = this.share(copy[key], like?.[key]);
      hash = mixed(hash, this.hash + (typeof key === 'string' ? key.length : 0));
    }
    this.hash = hash;
    return (like && hasSameParts(like, copy) ? like : this.pooled(copy)) as T;
  }

  private pooled(value: string | Fields): unknown {
    this.slots ??= Array.from({ length: this.size });
    const slot = (this.hash ^ (this.hash >>> 15)) & (this.size - 1);
    const held = this.slots[slot];
    if (typeof value === 'string' ? held === value : hasSameParts(held, value)) return held;
    this.slots[slot] = value;
    return value;
  }
}

const mixed = (hash: number, part: number): number => Math.imul(hash ^ (hash >>> 13) ^ part, 0x5bd1e995);

function hashOf(text: string): number {
  let hash = text.length;
  for (let index = 0; index < text.length; index++) hash = mixed(hash, text.charCodeAt(index));
  return hash;
}

/** Whether both have the very same parts, in the same order. Messages list labels in their order. */
function hasSameParts(a: unknown, b: Fields): boolean {
  if (typeof a !== 'object' || a === null || Array.isArray(a) !== Array.isArray(b)) return false;
  if (Array.isArray(b))
    return (a as unknown[]).length === b.length && b.every((item, at) => item === (a as Fields)[at]);
  const keys = Object.keys(a);
  let at = 0;
  for (const key in b) if (key !== keys[at++] || b[key] !== (a as Fields)[key]) return false;
  return at === keys.length;
}
