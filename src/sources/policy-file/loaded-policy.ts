import type { Policy } from '../../policy/policy.js';
import type { ProbeGuard } from '../registry/guard.js';

export interface LoadedPolicy extends Policy {
  /** Which hosts registry probes may reach. */
  probes?: ProbeGuard;
}
