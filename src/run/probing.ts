import type { Gap } from '../report/report.js';

/** How long `check` and `audit` wait for registries. */
export const PROBE_DEADLINE_MS = 60_000;

export const NOT_PROBED: Gap = { check: 'images', reason: 'registries were not probed', flag: '--probe-registries' };
