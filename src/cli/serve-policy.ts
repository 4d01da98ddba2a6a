import type { Logger } from 'pino';
import { producerKindsOf } from '../checks/declared.js';
import type { Kind } from '../cluster/kinds.js';
import { withRegistryTrust } from '../policy/policy.js';
import type { LoadedPolicy } from '../sources/policy-file/load.js';
import { watchPolicy } from '../sources/policy-file/watch.js';
import { createProber, type Prober } from '../sources/registry/prober.js';
import { trustFromCaFiles } from '../sources/registry/trust-settings.js';
import type { Metrics } from '../webhook/metrics.js';
import type { ServeFlags } from './serve.js';

/** The policy in force, and what follows from it. */
export interface ServedPolicy {
  policy(): LoadedPolicy;
  /** Absent when registries are not probed. */
  prober?(): Prober;
  producerKinds(): Kind[];
  onChange(listener: () => void): void;
}

export async function servePolicy(flags: ServeFlags, metrics: Metrics, log: Logger): Promise<ServedPolicy> {
  const trust = trustFromCaFiles(flags.registryCa ?? []);
  const listeners: (() => void)[] = [];
  let prober: Prober | undefined;
  const watcher = await watchPolicy(flags.policy, {
    onChange(loaded) {
      if (JSON.stringify(loaded.probes) !== JSON.stringify(policy.probes)) {
        prober?.close();
        prober = undefined;
      }
      policy = withRegistryTrust(loaded, trust);
      metrics.policyValid.set(1);
      metrics.policyReloads.inc({ result: 'loaded' });
      for (const listener of listeners) listener();
      log.info({ policy: flags.policy }, 'reloaded the policy');
    },
    onError(error) {
      metrics.policyValid.set(0);
      metrics.policyReloads.inc({ result: 'failed' });
      log.error({ cause: error.message }, 'refused the changed policy; the last good one stays in force');
    },
  });
  let policy = withRegistryTrust(watcher.current(), trust);

  function currentProber(): Prober {
    prober ??= createProber({ guard: policy.probes, onProbe: (result) => metrics.probes.inc({ result }) });
    return prober;
  }

  return {
    policy: () => policy,
    prober: flags.probeRegistries ? currentProber : undefined,
    producerKinds: () => producerKindsOf(policy.declared),
    onChange: (listener) => listeners.push(listener),
  };
}
