import { type ObjectRef, refKey, refOf } from '../cluster/facts/meta.js';
import type { Gap } from '../cluster/gap.js';
import type { Doubt } from './doubt.js';
import { NO_DOUBTS } from './doubt.js';
import type { CheckId } from './list.js';
import type { Observation } from './observation.js';
import { withDoubts } from './observation.js';

/** `certain`: the pods cannot start, and waiting will not help. `possible`: the finding has doubts. */
export type Certainty = 'certain' | 'possible';

/** The check id that `audit` uses for a stuck pod that no check explains. */
export const UNEXPLAINED = 'unexplained';

/** The id of a policy's own rule. The brand stops the compiler from accepting a mistyped `CheckId` as a `RuleId`. */
export type RuleId = string & { readonly brand: 'rule' };

export interface Finding extends Required<Omit<Observation, 'restsOn'>> {
  check: CheckId | RuleId | typeof UNEXPLAINED;
  object: ObjectRef;
  /** It follows from `doubts`. Only the two functions below set it. */
  certainty: Certainty;
  /** The object whose change causes the finding, if that is not `object` itself. */
  changed?: ObjectRef;
}

/** Completes an observation. `wanted` is the number of pods that the object wants. */
export function findingOf(
  check: Finding['check'],
  object: ObjectRef,
  wanted: number,
  observation: Observation,
): Finding {
  const { field, message, symptom, fix, cause } = observation;
  const { doubts = NO_DOUBTS, pods = { stuck: wanted, wanted }, curable = false } = observation;
  const certainty = doubts.length === 0 ? 'certain' : 'possible';
  return {
    check,
    object: refOf(object),
    certainty,
    doubts,
    field,
    message,
    symptom,
    fix,
    cause,
    pods,
    curable,
  };
}

/** Adds a doubt to a finished finding. For code that runs after the engine. */
export function findingWithDoubt<F extends Finding>(finding: F, doubt: Doubt): F {
  return { ...withDoubts(finding, [doubt]), certainty: 'possible' };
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
  /** With `--base`: the branch changed what this is about. */
  isChanged?: true;
}

/** A key that is equal for the same finding on two versions of one object. */
export function findingKey({ check, object, cause }: Finding): string {
  return `${check} ${refKey(object)} ${cause}`;
}
