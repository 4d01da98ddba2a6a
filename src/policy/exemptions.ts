import type { FactMeta } from '../cluster/facts/meta.js';
import type { WorkloadFact } from '../cluster/facts/workload.js';
import type { Labels } from '../kube/types.js';
import type { Exception } from './document.js';
import { namesOf } from './layers.js';
import type { Policy } from './policy.js';
import type { ObjectScope } from './scope.js';

export const IGNORE_ANNOTATION = 'podflight.io/ignore';
const REASON_ANNOTATION = 'podflight.io/ignore-reason';
const DAY_MS = 24 * 60 * 60 * 1000;

export interface Excuse {
  reason: string;
  source: string;
}

/** A date without a time lasts through that day, in UTC. */
export function hasExpired({ expires }: Exception, now: number): boolean {
  return expires !== undefined && now >= Date.parse(expires) + (expires.includes('T') ? 0 : DAY_MS);
}

/** The exception that covers this check in this scope. An active exception is preferred to an expired one. */
export function exceptionFor(
  policy: Policy,
  check: string,
  scope: ObjectScope,
  now: number,
): (Excuse & { expired?: string }) | undefined {
  const names = namesOf(check, policy.rules);
  const covering = policy.exceptions.filter(
    ({ checks, matches }) => (checks?.some((name) => names.includes(name)) ?? true) && matches(scope),
  );
  const exception = covering.find((candidate) => !hasExpired(candidate, now)) ?? covering[0];
  if (!exception) return undefined;
  const source = `exceptions[${policy.exceptions.indexOf(exception)}]`;
  return { reason: exception.reason, source, expired: hasExpired(exception, now) ? exception.expires : undefined };
}

function annotationsOf(object: FactMeta): Labels[] {
  const { template } = object as Partial<WorkloadFact>;
  return template ? [object.annotations, template.annotations] : [object.annotations];
}

/** The ignore annotation that names this check, on the object, its pod template or one of its controllers. */
export function annotationFor({ rules }: Policy, check: string, { objects }: ObjectScope): Excuse | undefined {
  const names = namesOf(check, rules);
  const found = objects
    .flatMap(annotationsOf)
    .find((annotations) => annotations[IGNORE_ANNOTATION]?.split(/[\s,]+/).some((name) => names.includes(name)));
  const source = `the annotation ${IGNORE_ANNOTATION}`;
  return found && { reason: found[REASON_ANNOTATION] || source, source };
}
