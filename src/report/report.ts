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
  /** The finding makes the run fail. */
  fails: boolean;
}

export interface FileNote extends Position {
  reason: string;
}

/** Everything that a run found, in display order. Its text comes from manifests, so each format must escape it. */
export interface Report {
  findings: readonly ReportedFinding[];
  notChecked: readonly NotChecked[];
  /** An entry of `notChecked` that the branch changed makes the run fail. */
  failsOnUnchecked?: boolean;
  skipped: readonly FileNote[];
  /** Input that could not be read. */
  errors: readonly FileNote[];
  counts: {
    workloads: number;
    /** Absent when the objects did not come from files. */
    files?: number;
    /** Findings that an exception or annotation excused, whether or not they are listed. */
    excused: number;
    /** Findings that the base revision has too, which are not listed. */
    preexisting?: number;
  };
}

export interface RenderOptions {
  /** podflight's version. */
  version: string;
  colour?: boolean;

  /** List every skipped file and unchecked object instead of folding them. */
  verbose?: boolean;
}

export function hasFailures({ findings, notChecked, failsOnUnchecked }: Report): boolean {
  return findings.some(({ fails }) => fails) || (!!failsOnUnchecked && notChecked.some(({ isChanged }) => isChanged));
}
