// Models Pod Security admission: staging/src/k8s.io/pod-security-admission/admission/admission.go in
// kubernetes/kubernetes.

import { BASELINE_CONTROLS, type Control, type SecuredPod, type Violation } from './pod-security-baseline.js';
import { RESTRICTED_CONTROLS } from './pod-security-restricted.js';
import type { Labels } from './types.js';
import type { VersionRange } from './version.js';

export const ENFORCE_LABEL = 'pod-security.kubernetes.io/enforce';

export interface SecurityStandard {
  level: 'baseline' | 'restricted';
  /** The name in the API server's messages, such as `restricted:v1.30`. */
  name: string;
  /** The minor version that the namespace pins. Absent for `latest`. */
  pinnedMinor?: number;
}

export interface SecurityViolation extends Violation {
  /** The control's name in the API server's refusal. */
  control: string;
}

/** What a namespace's labels enforce. Undefined if they let every pod in. */
export function enforcedStandard(namespaceLabels: Labels): SecurityStandard | undefined {
  const level = namespaceLabels[ENFORCE_LABEL];
  if (level !== 'baseline' && level !== 'restricted') return undefined;
  const pinned = /^v1\.(\d+)$/.exec(namespaceLabels[`${ENFORCE_LABEL}-version`] ?? '');
  return { level, name: `${level}:${pinned?.[0] ?? 'latest'}`, pinnedMinor: pinned ? Number(pinned[1]) : undefined };
}

/**
 * Each way in which the pod breaks the standard on an API server of version 1.`server`. A server treats a pin above its
 * own version as `latest`.
 */
function securityViolations(
  pod: SecuredPod,
  { level, pinnedMinor }: SecurityStandard,
  server: number,
): SecurityViolation[] {
  const minor = Math.min(pinnedMinor ?? server, server);
  const inForce = (controls: readonly Control[]): Control[] => controls.filter(({ since = 0 }) => since <= minor);
  const strict = level === 'restricted' ? inForce(RESTRICTED_CONTROLS) : [];
  const basic = inForce(BASELINE_CONTROLS).filter(({ name }) => !strict.some(({ replaces }) => replaces === name));
  return [...basic, ...strict].flatMap(({ name, violations }) =>
    violations(pod, minor, server).map((violation) => ({ ...violation, control: name })),
  );
}

/** The pod's violations on each version in the range, from the oldest to the newest. */
export function violationsByVersion(
  pod: SecuredPod,
  standard: SecurityStandard,
  { oldest, newest }: VersionRange,
): SecurityViolation[][] {
  const on = (server: number): SecurityViolation[] => securityViolations(pod, standard, server);
  // A pod that complies at both ends of the range complies in between. The exception is `procMount` in a user
  // namespace, whose rule changes twice.
  const mayViolate =
    on(oldest).length > 0 || (newest > oldest && on(newest).length > 0) || pod.spec.hostUsers === false;
  return mayViolate ? Array.from({ length: newest - oldest + 1 }, (_, step) => on(oldest + step)) : [[]];
}
