import type { Fact } from '../../cluster/facts/fact.js';

const SHARDS = 32;

export type Version = string | number | undefined;

/** A resourceVersion is opaque, but nearly always a small number. As a number it needs no memory of its own. */
export function compact(version: string | undefined): Version {
  return version && /^[1-9]\d{0,8}$/.test(version) ? Number(version) : version;
}

/**
 * Each fact's resourceVersion. The Map is sharded: as pods come and go, a single Map of 150,000 entries would sometimes
 * be rebuilt, which copies 15 MB at once.
 */
export class Versions {
  private readonly shards: Map<Fact, Version>[] = Array.from({ length: SHARDS }, () => new Map());

  get size(): number {
    return this.shards.reduce((sum, { size }) => sum + size, 0);
  }

  get(fact: Fact): Version {
    return this.shardOf(fact).get(fact);
  }

  set(fact: Fact, version: Version): void {
    this.shardOf(fact).set(fact, version);
  }

  delete(fact: Fact): boolean {
    return this.shardOf(fact).delete(fact);
  }

  *[Symbol.iterator](): Iterator<[Fact, Version]> {
    for (const shard of this.shards) yield* shard;
  }

  private shardOf({ name }: Fact): Map<Fact, Version> {
    return this.shards[(name.charCodeAt(name.length - 1) || 0) % SHARDS] as Map<Fact, Version>;
  }
}
