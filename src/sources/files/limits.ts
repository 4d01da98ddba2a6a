// Far above real use: the API server takes no object over 3 MiB, and the largest CRDs nest about 40 levels.

export const MIB = 1024 * 1024;
export const LARGEST_FILE_BYTES = 128 * MIB;
/** A cluster's state is larger than any change to it. V8 holds no string much longer than this. */
export const LARGEST_CLUSTER_FILE_BYTES = 500 * MIB;
export const DEEPEST_NESTING = 200;
/** How many values the aliases and merge keys of one file may add to it. */
export const MOST_ALIASED_VALUES = 1_000_000;

/** How much text they may add. */
export const MOST_ALIASED_BYTES = 8 * MIB;
