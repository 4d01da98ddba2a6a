import type { CoveredKinds } from '../../cluster/coverage.js';
import { MIB } from '../files/limits.js';

export const SNAPSHOT_KIND = 'PodflightSnapshot';

/**
 * A new kind or a new field needs no new version: the header says what was recorded. Raise the version when the layout
 * or the meaning of a field changes, and add a step to `upgrade.ts`.
 */
export const SNAPSHOT_VERSION = 2;

/** Everything in a snapshot except its `warnings` and `facts`. */
export interface SnapshotHeader {
  kind: typeof SNAPSHOT_KIND;
  version: number;
  /** RFC 3339. */
  takenAt: string;
  /** The API server's version, such as `v1.34.3`. Absent if it is unknown. */
  serverVersion?: string;
  /** The API versions and kinds that the cluster serves, separated by spaces. Absent if they are unknown. */
  apiVersions?: string;
  /** The version of the algorithm that made the templates' fingerprints. */
  fingerprintVersion: number;
  coverage: {
    kinds: CoveredKinds;
    /** The kinds that could not be read, each with the reason. */
    hidden: Record<string, string>;
    /** Which of `ADDED_FIELDS` the facts record. */
    fields: string[];
  };
}

/** The line that opens the list of facts. Each fact follows on a line of its own, so the file can be read as a stream. */
export const FACTS_LINE = '  "facts": [';

export const LARGEST_SNAPSHOT_BYTES = 4096 * MIB;
