import { distinct } from '../util/distinct.js';
import type { AdmittedField } from './admitted-fields.js';
import type { Doubt } from './doubt.js';

/** What a check saw. The engine adds the check's id, the object and the certainty. */
export interface Observation {
  /** The path from the object's root, such as `spec.template.spec.containers[0].image`. See `fieldPath`. */
  field: string;
  /** The cause, starting in lower case. It names the objects that are involved. */
  message: string;
  /** What the user would see in the cluster. */
  symptom: string;
  fix: string;
  /** A key that tells this cause from the check's other causes. It stays the same when the object is edited. */
  cause: string;
  /** Why the pods may start anyway. */
  doubts?: readonly Doubt[];
  /** How many of the new pods would be stuck. By default, all. */
  pods?: { stuck: number; wanted: number };
  /**
   * Later objects of the same apply could fix the problem: the apply may add an object, or prune a blocking workload.
   */
  curable?: boolean;
  /** The fields that admission could change so that the pods start. By default, those that the check names. */
  restsOn?: readonly AdmittedField[];
}

export function isWithoutDoubt({ doubts }: Pick<Observation, 'doubts'>): boolean {
  return !doubts?.length;
}

/** The observation with more doubts. A doubt that it already has is not repeated. */
export function withDoubts<O extends Pick<Observation, 'doubts'>>(observation: O, added: readonly Doubt[]): O {
  if (added.length === 0) return observation;
  return { ...observation, doubts: distinct([...(observation.doubts ?? []), ...added], ({ text }) => text) };
}

/** Appends a key to a field path, in brackets where a dot would be ambiguous. */
export function fieldPath(parent: string, key: string): string {
  return /^[\w-]+$/.test(key) ? `${parent}.${key}` : `${parent}[${JSON.stringify(key)}]`;
}
