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

/** An object that a person manages, with all that runs under it. */
export interface Owner extends ObjectRef {
  uid?: string;
  /** Itself too, if the view holds it. */
  workloads: WorkloadFact[];
  pods: PodFact[];
}

export interface AuditContext {
  view: ClusterView;
  policy: Policy;
  /** In epoch milliseconds, for exceptions that expire. */
  now: number;
  /** A pod created after this, of which the cluster reports no error, is only starting. */
  graceCutoff: number;
  warningsAbout(object: ObjectRef): readonly Warning[];
  /** The whole object, for the policy's own rules, where the source has it. */
  rawOf(object: ObjectRef): KubeObject | undefined;
  /** Absent when registries are not probed. */
  images?: ImageLookup;
}

/** `now`: it is stuck. `next`: its next restart, rollout or run will be. `rule`: it breaks one of the policy's rules. */
export type When = 'now' | 'next' | 'rule';

export interface AuditFinding extends DecidedFinding {
  when: When;
  /** The pods that hang for this cause. `object` is the first. */
  stuckPods?: readonly string[];
  /** The words of the scheduler, kubelet or controller. */
  clusterSays?: string;
  /** What the webhook would do if the workload were created today. */
  atAdmission?: Action;
}

export interface OwnerAudit {
  owner: Owner;
  findings: AuditFinding[];
  notChecked: NotChecked[];
}
