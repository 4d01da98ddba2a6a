import type { Finding, NotChecked } from '../checks/finding.js';
import type { KubeObject } from '../kube/types.js';

/** `audit` is recorded but not shown to the requester. `off` is what an excused or disabled finding gets. */
export type Action = 'deny' | 'warn' | 'audit' | 'off';

/** A kind of admission request. It limits a finding's action: see the table of shipped policies in docs/policy.md. */
export type Situation =
  | 'introduced'
  | 'partial'
  | 'curable'
  | 'manualPod'
  | 'controlled'
  | 'replicaSet'
  | 'deletion'
  | 'deletedTogether'
  | 'clusterChange'
  | 'rollback'
  | 'repair'
  | 'preexisting'
  | 'unchanged';

export interface DecidedFinding extends Finding {
  action: Action;
  /** Why the finding has this action, such as a situation or an override of the policy. */
  because: string;
  /** The reason of the exception or annotation that excused it. */
  excused?: string;
  /** The finding comes from one of the policy's own rules, so the pods may still start. */
  rule?: true;
}

export interface Decision {
  allowed: boolean;
  findings: DecidedFinding[];
  notChecked: NotChecked[];
  /** How many Pods and workloads were evaluated. */
  workloads: number;
  /** How many other objects were judged by their effect on running workloads. */
  clusterObjects?: number;
}

export interface Requester {
  username: string;
  groups: readonly string[];
}

export interface AdmissionRequest {
  entryPoint: 'admission';
  now: number;
  operation: 'CREATE' | 'UPDATE' | 'DELETE';
  subResource?: string;
  user: Requester;
  /** The version that an UPDATE replaces, as written. The policy's own rules read it. */
  oldObject?: KubeObject;
}

/** The entry point that a change came through. `now` is in epoch milliseconds, for exceptions that expire. */
export type ReviewRequest =
  { entryPoint: 'check'; now: number } | { entryPoint: 'audit'; now: number; restart?: boolean } | AdmissionRequest;

const SEVERITY: Record<Action, number> = { off: 0, audit: 1, warn: 2, deny: 3 };

export function isMilder(action: Action, than: Action): boolean {
  return SEVERITY[action] < SEVERITY[than];
}
