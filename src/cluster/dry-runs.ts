// The engine asks for dry runs of pods here. The runtime fetches the answers, and the engine then runs again.

import type { KubeObject, Labels } from '../kube/types.js';
import type { PodFact } from './facts/pod.js';
import type { WorkloadFact } from './facts/workload.js';
import type { Gap } from './gap.js';

export interface DryRunRequest {
  workload: WorkloadFact | PodFact;
  /** Absent if the workload has to be read from the cluster. */
  raw?: KubeObject;
  /** The template's labels, and those that the controller adds. */
  labels: Labels;
}

/** One of the three is set. */
export interface DryRun {
  pod?: PodFact;
  refusal?: string;
  gap?: Gap;
}

export interface DryRuns {
  wanted: Map<string, DryRunRequest>;
  answers: Map<string, DryRun>;
}
