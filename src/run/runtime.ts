import { isDeepStrictEqual } from 'node:util';
import { producerKindsOf } from '../checks/declared.js';
import type { NotChecked } from '../checks/finding.js';
import type { ImageLookup } from '../checks/images/image-facts.js';
import type { Policy } from '../policy/policy.js';
import { withRegistryTrust } from '../policy/policy.js';
import { loadPolicy } from '../sources/policy-file/load.js';
import type { LoadedPolicy } from '../sources/policy-file/loaded-policy.js';
import type { PolicyWatchOptions } from '../sources/policy-file/watch.js';
import { watchPolicy } from '../sources/policy-file/watch.js';
import type { ImageWait, Prober, ProberOptions } from '../sources/registry/prober.js';
import { openCluster } from './cluster.js';
import type { ClusterOptions, ClusterSource, OpenCluster } from './cluster-source.js';

/** How long `check` and `audit` wait for registries. */
const PROBE_DEADLINE_MS = 60_000;

export const NOT_PROBED: NotChecked = {
  check: 'images',
  cause: 'registry',
  reason: 'registries were not probed',
  flag: '--probe-registries',
};

/** What the flags of every command say about the policy, the cluster and registries. */
export interface RuntimeSettings extends ClusterSource {
  /** `default`, `observe`, `strict` or a policy file. */
  policy?: string;
  probeRegistries?: boolean;
  /** Files of the CAs that nodes trust besides the public roots. */
  registryCa?: readonly string[];
}

/** The ways in which the commands differ on purpose. */
export interface RuntimeOptions extends Pick<ClusterOptions, 'readsWarnings'> {
  /** Probes may reach this machine, unless the policy forbids it. Only `check` allows that: its user chose the images. */
  probesLoopback?: boolean;
  /** Reload the policy file when it changes. */
  watchPolicy?: PolicyWatchOptions;
  onProbe?: ProberOptions['onProbe'];
  /** Makes the function that sees each listed object whole. */
  observer?(policy: Policy): ClusterOptions['onObject'];
}

/**
 * Runs pure `work`. If it asked for facts that need I/O, fetches them and runs it again, until it asks for nothing new
 * or the time is up.
 */
export type Resolve = <T>(work: (images?: ImageLookup) => T, wait?: Partial<ImageWait>) => Promise<T>;

/** The policy, the cluster and the registries: all that a review needs from the outside. */
export interface Runtime {
  policy(): LoadedPolicy;
  cluster: OpenCluster;
  resolve: Resolve;
  close(): void;
}

export async function openRuntime(settings: RuntimeSettings, options: RuntimeOptions = {}): Promise<Runtime> {
  const policy = await openPolicy(settings, options.watchPolicy);
  const cluster = await openCluster(settings, {
    customKinds: producerKindsOf(policy().declared),
    servesProbes: settings.probeRegistries,
    readsWarnings: options.readsWarnings,
    onObject: options.observer?.(policy()),
  });
  if (!settings.probeRegistries) return { policy, cluster, resolve: async (work) => work(), close: cluster.close };

  const { createProber } = await import('../sources/registry/prober.js');
  let latest: { probes: LoadedPolicy['probes']; prober: Prober } | undefined;
  /**
   * Makes a new prober when a reloaded policy changes `probes`, so that answers from a host it now forbids are dropped.
   */
  function currentProber(): Prober {
    const { probes } = policy();
    if (latest && isDeepStrictEqual(latest.probes, probes)) return latest.prober;
    latest?.prober.close();
    const guard = { allowLoopback: options.probesLoopback, ...probes };
    latest = { probes, prober: createProber({ guard, onProbe: options.onProbe }) };
    return latest.prober;
  }
  return {
    policy,
    cluster,
    resolve: (work, wait) =>
      currentProber().withImages(work, { deadlineMs: PROBE_DEADLINE_MS, readObject: cluster.readObject, ...wait }),
    close() {
      latest?.prober.close();
      cluster.close();
    },
  };
}

async function openPolicy(
  { policy: nameOrFile, registryCa = [] }: RuntimeSettings,
  watch: PolicyWatchOptions | undefined,
): Promise<() => LoadedPolicy> {
  const trust =
    registryCa.length > 0 ? (await import('../sources/registry/trust-settings.js')).trustFromCaFiles(registryCa) : [];
  function onChange(reloaded: LoadedPolicy): void {
    policy = withRegistryTrust(reloaded, trust);
    watch?.onChange?.(policy);
  }
  const first = watch
    ? (await watchPolicy(nameOrFile, { ...watch, onChange })).current()
    : await loadPolicy(nameOrFile);
  let policy = withRegistryTrust(first, trust);
  return () => policy;
}
