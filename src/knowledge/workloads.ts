import data from '../../policies/knowledge/workloads.json' with { type: 'json' };
import type { Entry } from './entry.js';

/** A number in the object. `minus` is taken off it. */
export interface Factor {
  field: string;
  default?: number;
  minus?: number;
  /** The paths of numbers between which the operator keeps this one. */
  atLeast?: string;
  atMost?: string;
}

/** A condition on the object: each field has the value, or with `true`, any value but `false`. */
export type Condition = Readonly<Record<string, string | boolean>>;

/** One set of like pods. A path that starts with `spec.` is from the object's root. Others are from the item of `each`. */
export interface PodSetDescriptor {
  each?: string;
  /** The set has no pods if this holds. */
  unless?: Condition;
  /** The first of these paths that the object has. */
  template?: readonly string[];
  replicas?: readonly Factor[];
  completions?: string;
  claimTemplates?: readonly string[];
  /** For each field of the pod spec, where the object states it. */
  podFields?: Readonly<Record<string, string>>;
  resources?: string;
  storage?: readonly string[];
  secrets?: readonly string[];
  configMaps?: readonly string[];
  /** The pods keep apart over the topology key at this path, or over nodes, if the condition holds. */
  antiAffinity?: { when: Condition; topologyKey?: string };
}

/** A custom kind that makes pods. policies/policy.schema.json describes each field. */
export interface WorkloadDescriptor extends Entry {
  kind: `${string}.${string}`;
  resource: string;
  behavesLike: 'Deployment' | 'StatefulSet' | 'DaemonSet' | 'Job' | 'CronJob';
  podSets: readonly PodSetDescriptor[];
  selector?: string;
  podLabel?: string;
  templateRef?: string;
  suspendedWhen?: readonly Condition[];
  finishedConditions?: readonly string[];
  finishedWhen?: readonly Condition[];
  strategies?: readonly { when?: Condition; unless?: Condition; limits?: string; keepsOldPods?: boolean }[];
  buildsPods?: boolean;
  fillsIn?: Readonly<Record<string, Condition>>;
  scalable?: boolean;
}

export const BUILT_IN_WORKLOADS = data.workloads as unknown as readonly WorkloadDescriptor[];

const BY_KIND = new Map(BUILT_IN_WORKLOADS.map((descriptor) => [descriptor.kind as string, descriptor]));

/** A policy's own descriptor takes the place of a shipped one. */
export function workloadDescriptorOf(
  kind: string,
  declared: readonly WorkloadDescriptor[] = [],
): WorkloadDescriptor | undefined {
  return declared.findLast((descriptor) => descriptor.kind === kind) ?? BY_KIND.get(kind);
}
