import { isDeepStrictEqual } from 'node:util';
import { declaredKindsOf } from '../checks/declared.js';
import type { NotChecked } from '../checks/finding.js';
import type { ImageLookup } from '../checks/images/image-facts.js';
import type { DryRuns } from '../cluster/dry-runs.js';
import type { Policy } from '../policy/policy.js';
import { withRegistryTrust } from '../policy/policy.js';
import type { Origin } from '../report/origin.js';
import { withDeviceSelectors } from '../sources/cel/on-demand.js';
import { displayName } from '../sources/files/text.js';
import { loadPolicy } from '../sources/policy-file/load.js';
import type { LoadedPolicy } from '../sources/policy-file/loaded-policy.js';
import type { PolicyWatchOptions } from '../sources/policy-file/watch.js';
import { watchPolicy } from '../sources/policy-file/watch.js';
import type { ImageWait, Prober, ProberOptions } from '../sources/registry/prober.js';
import { InputError } from '../util/errors.js';
import { openCluster } from './cluster.js';
import type { ClusterOptions, ClusterSource, OpenCluster } from './cluster-source.js';
import { asksForInstalledPolicy, openInstalledPolicy } from './installed-policy.js';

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
  /** `default`, `observe`, `strict`, `installed` or a policy file. */
  policy?: string;
  probeRegistries?: boolean;
  /** Submit each template to the API server as a dry run of a Pod. */
  dryRunPods?: boolean;
  /** Files of the CAs that nodes trust besides the public roots. */
  registryCa?: readonly string[];
}

/** The ways in which the commands differ on purpose. */
export interface RuntimeOptions extends Pick<ClusterOptions, 'readsWarnings'> {
  /** Probes may reach this machine, unless the policy forbids it. Only `check` allows that: its user chose the images. */
  probesLoopback?: boolean;
  /** If no policy is named and the live cluster has a webhook, use that webhook's policy. */
  prefersInstalledPolicy?: boolean;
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
  origin: Origin;
  resolve: Resolve;
  close(): void;
}

export async function openRuntime(settings: RuntimeSettings, options: RuntimeOptions = {}): Promise<Runtime> {
  if (options.watchPolicy && asksForInstalledPolicy(settings)) {
    throw new InputError('the webhook needs a policy of its own: name a shipped policy or a file');
  }
  if (settings.dryRunPods && !settings.live) throw new InputError('--dry-run-pods needs a live cluster');
  const installed = await openInstalledPolicy(settings, options.prefersInstalledPolicy ?? false);
  const policy = await openPolicy(settings, options.watchPolicy, installed.policy);
  const cluster = await openCluster(settings, {
    client: installed.client,
    customKinds: declaredKindsOf(policy().declared),
    declaredWorkloads: policy().declared.workloads,
    servesProbes: settings.probeRegistries,
    readsWarnings: options.readsWarnings,
    onObject: options.observer?.(policy()),
  });
  cluster.notChecked.push(...installed.notChecked);
  const origin = { cluster: clusterName(settings, cluster), policy: policy().name };
  const completed = await completing(cluster, settings);
  if (!settings.probeRegistries)
    return {
      policy,
      cluster,
      origin,
      resolve: (work) => completed(async () => work()),
      close: cluster.close,
    };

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
    origin,
    resolve: (work, wait) =>
      completed(() =>
        currentProber().withImages(work, { deadlineMs: PROBE_DEADLINE_MS, readObject: cluster.readObject, ...wait }),
      ),
    close() {
      latest?.prober.close();
      cluster.close();
    },
  };
}

/** Repeats some work once the device selectors or dry runs that it asked for are there. */
async function completing(
  { view, client }: OpenCluster,
  { dryRunPods }: RuntimeSettings,
): Promise<<T>(work: () => Promise<T>) => Promise<T>> {
  if (!dryRunPods || !client) return (work) => withDeviceSelectors(view, work);
  const { withDryRuns } = await import('../sources/api/dry-run-pods.js');
  const dryRuns: DryRuns = { wanted: new Map(), answers: new Map() };
  view.dryRuns = dryRuns;
  return (work) => withDryRuns(client, dryRuns, () => withDeviceSelectors(view, work));
}

function clusterName({ cluster: files = [], objects }: ClusterSource, { client }: OpenCluster): string {
  if (!client) return files.map(displayName).join(', ') || (objects?.length ? 'the given objects' : 'none');
  // The host alone, because a URL can hold a password.
  const { host } = new URL(client.server);
  return client.context ? `${client.context} (${host})` : host;
}

async function openPolicy(
  { policy: nameOrFile, registryCa = [] }: RuntimeSettings,
  watch: PolicyWatchOptions | undefined,
  installed: LoadedPolicy | undefined,
): Promise<() => LoadedPolicy> {
  const trust =
    registryCa.length > 0 ? (await import('../sources/registry/trust-settings.js')).trustFromCaFiles(registryCa) : [];
  function onChange(reloaded: LoadedPolicy): void {
    policy = withRegistryTrust(reloaded, trust);
    watch?.onChange?.(policy);
  }
  const first = watch
    ? (await watchPolicy(nameOrFile, { ...watch, onChange })).current()
    : (installed ?? (await loadPolicy(nameOrFile)));
  let policy = withRegistryTrust(first, trust);
  return () => policy;
}
