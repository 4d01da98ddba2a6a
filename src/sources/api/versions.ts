import type { Fact } from '../../cluster/facts/fact.js';

const SHARDS = 32;

export type Version = string | number | undefined;

/** Versions are opaque, but nearly always small numbers, which take no room. */
export function compact(version: string | undefined): Version {
  return version && /^[1-9]\d{0,8}$/.test(version) ? Number(version) : version;
}

/** Each fact's resourceVersion. As pods come and go, one Map of 150,000 would now and then copy all of its 15 MB. */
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
