import { type ObjectRef, refKey } from '../cluster/facts/meta.js';
import type { Gap } from '../cluster/gap.js';
import type { Kind } from '../cluster/kinds.js';

/** `certain`: it cannot start, and waiting will not help. `possible`: it may clear, or depends on something unseen. */
export type Certainty = 'certain' | 'possible';

/** Something to read straight from the API server before a denial, since the watch may be a moment behind. */
export interface Evidence {
  kind: Kind;
  /** Empty for cluster-wide kinds. */
  namespace: string;
  /** One object. Without it, those that match `labelSelector`, or all of the kind in the namespace. */
  name?: string;
  labelSelector?: string;
}

/** The check id of a stall that `audit` sees and no check explains. */
export const UNEXPLAINED = 'unexplained';

export interface Finding {
  check: string;
  certainty: Certainty;
  object: ObjectRef;
  /** From the object's root, such as `spec.template.spec.containers[0].image`. A key with dots is `["a.b/c"]`. */
  field: string;
  /** The cause with its evidence, starting in lower case. It names the objects involved. */
  message: string;
  /** What the user would have seen. */
  symptom: string;
  fix: string;
  /** Tells this cause from the check's other causes, and stays the same across versions of the object. */
  cause: string;
  /** Of the new pods that the object wants, how many would be stuck. */
  pods: { stuck: number; wanted: number };
  /** The rest of the same apply could cure it, by adding an object or pruning a holder with the same manager. */
  curable: boolean;
  evidence: readonly Evidence[];
}

/** Something that was not checked, and why. Every entry point and every report uses this one type. */
export interface NotChecked extends Gap {
  /** The check, or the family of checks, that lacked facts. Absent if it concerns all of them. */
  check?: string;
  /** Absent if it concerns no single object. */
  object?: ObjectRef;
  file?: string;
  line?: number;
  /** The flag that would let podflight check it. */
  flag?: string;
}

/** Equal for the same finding on two versions of one object. */
export function findingKey({ check, object, cause }: Finding): string {
  return `${check} ${refKey(object)} ${cause}`;
}

/** Appends a key to a field path, in brackets where a dot would be ambiguous. */
export function fieldPath(parent: string, key: string): string {
  return /^[\w-]+$/.test(key) ? `${parent}.${key}` : `${parent}[${JSON.stringify(key)}]`;
}

export const ALL_NODES: Evidence = { kind: 'Node', namespace: '' };
