// What the HTML page shows. `audit` and `what-if` each turn their report into this.

import type { ObjectRef } from '../../cluster/facts/meta.js';
import type { Origin } from '../origin.js';

/** From the worst to the mildest. Each has its own symbol, so that colour is never the only sign. */
export const SEVERITIES = { broken: '✖', certain: '▲', possible: '?', note: 'i' } as const;

export type Severity = keyof typeof SEVERITIES;

/** A class of findings, such as "stuck now". The page has a total, a column and a filter for each. */
export interface Verdict {
  label: string;
  severity: Severity;
}

export interface PageFinding {
  verdict: Verdict;
  /** The workload that suffers. */
  owner: ObjectRef;
  check: string;
  /** How many pods it stops. Findings of one severity are sorted by this. */
  pods: number;
  message: string;
  /** The pod and field, or the scenario. */
  where?: string;
  /** Each is a label and its text. */
  notes: readonly (readonly [string, string])[];
}

export interface PageNode {
  name: string;
  /** Empty if the node has no zone label. */
  zone: string;
  /** The requested share of what is allocatable, from 0 to 1. Absent if it is unknown. */
  cpu?: number;
  memory?: number;
  /** Why it takes no new pods, such as `cordoned`. */
  closed?: string;
  /** The workloads that have a stuck pod on it. */
  stuck: readonly string[];
  /** What its loss would strand. Empty if it can be lost, or if that was not tried. */
  strands: readonly string[];
}

export interface Page {
  title: string;
  /** The answer in one or two sentences. */
  answer: string;
  origin: Origin;
  /** When the facts were read, in epoch milliseconds. */
  asOf: number;
  /** The verdicts that get a total even if no finding has them. */
  verdicts: readonly Verdict[];
  findings: readonly PageFinding[];
  nodes: readonly PageNode[];
  /** For each zone that cannot be lost, what its loss would strand. */
  zoneStrands: ReadonlyMap<string, readonly string[]>;
  /** What "cannot be lost" means on this page. */
  lossMeans: string;
  notChecked: readonly string[];
}
