import type { NotChecked } from '../checks/finding.js';
import type { ImageLookup } from '../checks/images/image-facts.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { WorkloadFact } from '../cluster/facts/workload.js';
import type { ClusterView } from '../cluster/view.js';
import type { Warning } from '../cluster/warnings.js';
import type { KubeObject } from '../kube/types.js';
import type { Action, DecidedFinding } from '../policy/decision.js';
import type { Policy } from '../policy/policy.js';

/** A top owner: an object that a person manages, with the workloads and pods under it. */
export interface Owner extends ObjectRef {
  uid?: string;
  /** Includes the owner itself, if it is a workload in the view. */
  workloads: WorkloadFact[];
  pods: PodFact[];
}

export interface AuditContext {
  view: ClusterView;
  policy: Policy;
  /** In epoch milliseconds, for exceptions that expire. */
  now: number;
  /** A pod that was created after this time, and shows no error, counts as still starting. */
  graceCutoff: number;
  warningsAbout(object: ObjectRef): readonly Warning[];
  /** The Events that the webhook wrote about a top owner. */
  predictionsAbout?(owner: ObjectRef): readonly Warning[];
  /** The whole object, for the policy's own rules, where the source has it. */
  rawOf(object: ObjectRef): KubeObject | undefined;
  /** Absent when registries are not probed. */
  images?: ImageLookup;
}

/**
 * `now`: it is stuck. `next`: its next restart, rollout or run will be stuck. `rule`: it breaks a rule of the policy.
 */
export type When = 'now' | 'next' | 'rule';

export interface AuditFinding extends DecidedFinding {
  when: When;
  /** The pods that are stuck for this cause. `object` is the first. */
  stuckPods?: readonly string[];
  /** The message of the scheduler, kubelet or controller. */
  clusterSays?: string;
  /** What the webhook would do if the workload were created today. */
  atAdmission?: Action;
}

export interface OwnerAudit {
  owner: Owner;
  findings: AuditFinding[];
  notChecked: NotChecked[];
}
