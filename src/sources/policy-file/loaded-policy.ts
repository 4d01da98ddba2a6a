import type { Policy } from '../../policy/policy.js';
import type { ProbeGuard } from '../registry/guard.js';

export interface LoadedPolicy extends Policy {
  /** Which hosts registry probes may reach. */
  probes?: ProbeGuard;
  /** It names CA files that could not be read here, so it declares nothing about what nodes trust. */
  lacksTrustFiles?: boolean;
}
