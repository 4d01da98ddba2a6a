import type { Finding, NotChecked } from '../checks/finding.js';
import type { NodeFact } from '../cluster/facts/node.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { ClusterView } from '../cluster/view.js';
import type { EvaluateOptions } from '../engine/options.js';

export const SCENARIO_KINDS = ['drain', 'outage', 'replace'] as const;
export type ScenarioKind = (typeof SCENARIO_KINDS)[number];

/** Some nodes that are drained, lost or replaced together. */
export interface Scenario {
  /** Such as `node n1` or `topology.kubernetes.io/zone=a`. */
  name: string;
  nodes: readonly NodeFact[];
}

export interface ScenarioContext {
  view: ClusterView;
  options: EvaluateOptions;
  /** For `replace`: the shape of the new nodes. By default, each is a copy of the one that it replaces. */
  newNode?: NodeFact;
}

export interface Simulated {
  /** The object of each is the workload that suffers. */
  findings: Finding[];
  notChecked: NotChecked[];
  /** The pods that leave the nodes, or would if nothing held them. */
  leaving: readonly PodFact[];
}
