// Gives up parts of the view before the heap runs out. A replica that was killed would list everything again, in a loop.

import { constants, PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, getHeapStatistics } from 'node:v8';
import type { Logger } from 'pino';
import { shortKind } from '../cluster/kind-names.js';
import type { Kind } from '../cluster/kinds.js';
import type { KindStatus } from '../sources/api/informer.js';
import { MIB } from '../sources/files/limits.js';

/** The share of the heap that may still be in use after two full collections in a row, and after one. */
const [HIGH, CRITICAL] = [0.75, 0.85];
/** The share of the heap that a view should take, so that reviews have room. */
const COMFORTABLE = 0.6;
/** What the chart keeps outside the heap: a part of the container's limit, and a fixed amount. */
const [HEAP_SHARE, OUTSIDE_BYTES] = [0.9, 96 * MIB];
const STEP_BYTES = 128 * MIB;
/** V8's limit includes the young generation, which no view can use: three times the chart's semi-space. */
const YOUNG_BYTES = 24 * MIB;

export interface GuardedView {
  statuses(): readonly KindStatus[];
  giveUp(kind: Kind, reason: string): Promise<void>;
}

export class MemoryGuard {
  private bytesPerObject: number | undefined;
  private wasHigh = false;
  private isFreeing = false;
  private freedAt = 0;

  constructor(
    private readonly view: GuardedView,
    private readonly log: Pick<Logger, 'error'>,
  ) {}

  start(): void {
    new PerformanceObserver((list) => {
      const isFull = (entry: { startTime: number; detail?: { kind?: number } }): boolean =>
        entry.detail?.kind === constants.NODE_PERFORMANCE_GC_MAJOR && entry.startTime > this.freedAt;
      if (!list.getEntries().some((entry) => isFull(entry as Parameters<typeof isFull>[0]))) return;
      const { used_heap_size: all, heap_size_limit: limit } = getHeapStatistics();
      const young = getHeapSpaceStatistics().filter(({ space_name: name }) => name.startsWith('new_'));
      const used = young.reduce((rest, space) => rest - space.space_used_size, all);
      void this.afterCollection(used, limit - YOUNG_BYTES);
    }).observe({ type: 'gc' });
  }

  /** An estimate of the container's limit that the whole view needs. It is 0 until something is given up. */
  neededBytes(): number {
    if (this.bytesPerObject === undefined) return 0;
    const heap = (this.bytesPerObject * this.count(({ inCluster }) => inCluster)) / COMFORTABLE;
    return Math.ceil((heap / HEAP_SHARE + OUTSIDE_BYTES) / STEP_BYTES) * STEP_BYTES;
  }

  async afterCollection(usedBytes: number, limitBytes: number): Promise<void> {
    if (this.isFreeing) return;
    const isShort = usedBytes > limitBytes * (this.wasHigh ? HIGH : CRITICAL);
    this.wasHigh = !isShort && usedBytes > limitBytes * HIGH;
    const [largest] = this.view.statuses().toSorted((a, b) => b.objects - a.objects);
    if (!isShort || !largest?.objects) return;
    this.bytesPerObject ??= usedBytes / this.count(({ objects }) => objects);
    this.isFreeing = true;
    const { kind } = largest;
    this.log.error(
      { kind, neededMiB: this.neededBytes() / MIB },
      'gave up a kind, because the memory limit is too low',
    );
    await this.view.giveUp(kind, `podflight has too little memory to hold the kind ${shortKind(kind)}`);
    this.freedAt = performance.now();
    this.isFreeing = false;
  }

  private count(of: (status: KindStatus) => number): number {
    return this.view.statuses().reduce((sum, status) => sum + of(status), 0);
  }
}
