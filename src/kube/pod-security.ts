// Models Pod Security admission: staging/src/k8s.io/pod-security-admission/admission/admission.go in
// kubernetes/kubernetes.

import { BASELINE_CONTROLS, type Control, type SecuredPod, type Violation } from './pod-security-baseline.js';
import { RESTRICTED_CONTROLS } from './pod-security-restricted.js';
import type { Labels } from './types.js';

export const ENFORCE_LABEL = 'pod-security.kubernetes.io/enforce';

// `latest` means the API server's version, which no object reports. These are the oldest and newest likely versions.
const LATEST_MINORS = [33, 37];

export interface SecurityStandard {
  level: 'baseline' | 'restricted';
  /** The name in the API server's messages, such as `restricted:v1.30`. */
  name: string;
  /** The minor versions of Kubernetes whose rules may apply. */
  minors: readonly number[];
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
  return { level, name: `${level}:${pinned?.[0] ?? 'latest'}`, minors: pinned ? [Number(pinned[1])] : LATEST_MINORS };
}

/** Each way in which the pod breaks the Pod Security Standard of Kubernetes 1.`minor`. */
export function securityViolations(
  pod: SecuredPod,
  level: SecurityStandard['level'],
  minor: number,
): SecurityViolation[] {
  const inForce = (controls: readonly Control[]): Control[] => controls.filter(({ since = 0 }) => since <= minor);
  const strict = level === 'restricted' ? inForce(RESTRICTED_CONTROLS) : [];
  const basic = inForce(BASELINE_CONTROLS).filter(({ name }) => !strict.some(({ replaces }) => replaces === name));
  return [...basic, ...strict].flatMap(({ name, violations }) =>
    violations(pod, minor).map((violation) => ({ ...violation, control: name })),
  );
}
