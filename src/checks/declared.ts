import type { Kind } from '../cluster/kinds.js';
import type { DeclaredPlatforms } from '../knowledge/platforms.js';
import type { DeclaredProducers, Producer } from '../knowledge/producers.js';
import type { DeclaredDrivers } from '../knowledge/storage-drivers.js';
import type { WorkloadDescriptor } from '../knowledge/workloads.js';
import type { Labels } from '../kube/types.js';
import type { RegistryTrust } from './images/registry-trust.js';

/** Facts about the cluster that its API does not show. The policy declares them. */
export interface DeclaredFacts extends DeclaredProducers, DeclaredPlatforms, DeclaredDrivers {
  /**
   * `on`: nodes of any type may be added. `off`: no node will be added. `detect`, the default: look for autoscalers.
   */
  autoscaling?: 'detect' | 'on' | 'off';
  /** Schedulers that run besides `default-scheduler`. */
  schedulers?: readonly string[];
  /** Unsafe sysctls that kubelets allow, by name or as `prefix*`. Absent means unknown. */
  allowedSysctls?: readonly string[];
  /** The node selector that admission adds to pods, by namespace. The key `*` covers all other namespaces. */
  defaultNodeSelectors?: Readonly<Record<string, Labels>>;
  /** The zones in which no node can be added. Only `what-if` sets this. */
  lostZones?: readonly string[];
  producers?: readonly Producer[];
  registries?: readonly RegistryTrust[];
  workloads?: readonly WorkloadDescriptor[];
}

/** The custom kinds that podflight must read from the cluster because the policy declares them. */
export function declaredKindsOf({ producers = [], workloads = [] }: DeclaredFacts): Kind[] {
  return [...producers, ...workloads].flatMap(({ kind }) => (kind ? [kind as Kind] : []));
}

/** What messages may name in namespaces other than the object's own. */
export interface Reveal {
  /** Workloads whose pods block the new pod, for example with a host port or with anti-affinity. */
  holders: boolean;
  secretsAndConfigMaps: boolean;
}

export const REVEAL_EVERYTHING: Reveal = { holders: true, secretsAndConfigMaps: true };
