// Runs one Reflector for each kind, like client-go's shared informer factory. Upstream: k8s.io/client-go,
// informers/factory.go.

import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { ApiClient } from './client.js';
import { type KindOptions, kindsToRead, SECRETS_OFF } from './followed-kinds.js';
import { Reflector, type ReflectorContext, TIMING, type Timing } from './reflector.js';

export interface FollowOptions extends KindOptions {
  log: ReflectorContext['log'];
  timing?: Partial<Timing>;
}

export interface KindStatus {
  kind: Kind;
  objects: number;
  ageSeconds: number;
  isStale: boolean;
  isHidden: boolean;
  relists: number;
}

/** Keeps a view current with an API server. It retries for ever, and marks a failing kind as stale or hidden. */
export class ClusterInformer {
  private readonly reflectors = new Map<Kind, Reflector>();
  private readonly context: ReflectorContext;
  private onSynced: (() => void) | undefined;

  constructor(
    client: ApiClient,
    view: ClusterView,
    private readonly options: FollowOptions,
  ) {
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
    return new Promise((resolve) => {
      this.onSynced = resolve;
      this.follow(this.options.customKinds ?? []);
    });
  }

  /** Starts to watch more kinds, such as those that a reloaded policy names. */
  follow(customKinds: readonly Kind[]): void {
    for (const kind of kindsToRead({ ...this.options, customKinds })) {
      if (this.reflectors.has(kind)) continue;
      const reflector = new Reflector(kind, this.context);
      this.reflectors.set(kind, reflector);
      void reflector.run();
    }
  }

  statuses(): KindStatus[] {
    return [...this.reflectors.values()].map(({ kind, store, confirmedAt, isStale, isHidden, relists }) => ({
      kind,
      objects: store.size,
      ageSeconds: (performance.now() - confirmedAt) / 1000,
      isStale,
      isHidden,
      relists,
    }));
  }

  stop(): void {
    for (const reflector of this.reflectors.values()) reflector.stop();
  }
}
