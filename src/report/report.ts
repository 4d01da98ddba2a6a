import type { NotChecked } from '../checks/finding.js';
import type { DecidedFinding } from '../policy/decision.js';

export interface Position {
  file?: string;
  line?: number;
}

export interface ReportedFinding extends DecidedFinding, Position {
  /** The source line. */
  excerpt?: string;
  /** The overlay or cluster root that it was found in, where there are several. */
  change?: string;
  /** It makes the run fail. */
  fails: boolean;
}

export interface FileNote extends Position {
  reason: string;
}

/** All that a run found, in the order to show it. Its text comes from manifests: each format escapes it. */
export interface Report {
  findings: readonly ReportedFinding[];
  notChecked: readonly NotChecked[];
  skipped: readonly FileNote[];
  /** Input that could not be read. */
  errors: readonly FileNote[];
  counts: {
    workloads: number;
    /** Absent when the objects did not come from files. */
    files?: number;
    /** Findings that an exception or annotation excused, listed or not. */
    excused: number;
    /** Findings that the base revision has too, which are not listed. */
    preexisting?: number;
  };
}

export interface RenderOptions {
  /** Of podflight. */
  version: string;
  colour?: boolean;
  /** List every skipped file and unchecked object instead of folding them. */
  verbose?: boolean;
}
