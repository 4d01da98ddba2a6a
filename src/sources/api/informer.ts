// Runs one Reflector for each kind, like client-go's shared informer factory. Upstream: k8s.io/client-go,
// informers/factory.go.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import { withTimeout } from '../timeout.js';
import type { ApiClient } from './client.js';
import { type KindOptions, kindsToRead, SECRETS_OFF } from './followed-kinds.js';
import { LiveReader } from './live-reader.js';
import { Reflector, type ReflectorContext, TIMING, type Timing } from './reflector.js';
import { readServerVersion } from './server-version.js';

const VERSION_TIMEOUT_MS = 10_000;

export interface FollowOptions extends KindOptions {
  log: ReflectorContext['log'];
  timing?: Partial<Timing>;
}

export interface KindStatus {
  kind: Kind;
  objects: number;
  /** Includes the objects that have not been listed yet, or were given up. */
  inCluster: number;
  ageSeconds: number;
  isStale: boolean;
  isHidden: boolean;
  relists: number;
}

/** Keeps a view current with an API server. It retries for ever, and marks a failing kind as stale or hidden. */
export class ClusterInformer {
  /** Reads what the watches may not have delivered yet. */
  readonly reader: LiveReader;
  private readonly reflectors = new Map<Kind, Reflector>();
  private readonly context: ReflectorContext;
  private readonly stopping = new AbortController();
  private onSynced: (() => void) | undefined;

  constructor(
    client: ApiClient,
    view: ClusterView,
    private readonly options: FollowOptions,
  ) {
    this.reader = new LiveReader(client, view, this.reflectors);
    const onProgress = (): void => {
      if (!this.onSynced || [...this.reflectors.values()].some((reflector) => !reflector.hasSynced)) return;
      this.onSynced();
      this.onSynced = undefined;
    };
    this.context = { client, view, log: options.log, timing: { ...TIMING, ...options.timing }, onProgress };
  }

  /** Resolves once every kind has been listed, or found to be unreadable. */
  start(): Promise<void> {
    if (this.options.readSecrets === false) this.context.view.coverage.hide('Secret', SECRETS_OFF);
    void this.followVersion();
    return new Promise((resolve) => {
      this.onSynced = resolve;
      this.follow(this.options.customKinds ?? []);
    });
  }

  /** Starts to watch more kinds, such as those that a reloaded policy names. */
  follow(customKinds: readonly Kind[]): void {
    for (const kind of new Set<Kind>(['Deployment', ...kindsToRead({ ...this.options, customKinds })])) {
      if (this.reflectors.has(kind)) continue;
      const reflector = new Reflector(kind, this.context);
      this.reflectors.set(kind, reflector);
      // Pods and ReplicaSets share most of their memory with a Deployment, if the view has that first.
      const first = kind === 'Pod' || kind === 'ReplicaSet' ? this.reflectors.get('Deployment')?.tried : undefined;
      void reflector.run(first);
    }
  }

  statuses(): KindStatus[] {
    return [...this.reflectors.values()].map(({ kind, store, confirmedAt, isStale, isHidden, relists, absent }) => ({
      kind,
      objects: store.size,
      inCluster: store.size + absent,
      ageSeconds: (performance.now() - confirmedAt) / 1000,
      isStale,
      isHidden,
      relists,
    }));
  }

  async giveUp(kind: Kind, reason: string): Promise<void> {
    await this.reflectors.get(kind)?.giveUp(reason);
  }

  stop(): void {
    for (const reflector of this.reflectors.values()) reflector.stop();
    this.stopping.abort();
  }

  /** The version changes when the control plane is upgraded. While it cannot be read, it is unknown. */
  private async followVersion(): Promise<void> {
    const { client, view, timing } = this.context;
    const { signal: stopped } = this.stopping;
    while (!stopped.aborted) {
      const reading = withTimeout(VERSION_TIMEOUT_MS, stopped, (signal) => readServerVersion(client, { signal }));
      view.reportedVersion = await reading.catch(() => undefined);
      await sleep(timing.pollMs, undefined, { signal: stopped }).catch(() => {});
    }
  }
}
