// Models the checks of the restricted Pod Security Standard: staging/src/k8s.io/pod-security-admission/policy in
// kubernetes/kubernetes.

import {
  addedCapabilities,
  allContexts,
  type Control,
  containerContexts,
  isExcusedByUserNamespace,
  type SecuredPod,
  unconfinedSeccomp,
  unmaskedProc,
  type Violation,
  where,
} from './pod-security-baseline.js';
import type { ContainerSecurityContext } from './types.js';
import { VOLUME_TYPES } from './volume-types.js';

const ALLOWED_VOLUME_TYPES =
  'configMap csi downwardAPI emptyDir ephemeral persistentVolumeClaim projected secret'.split(' ');

/** Image volumes are allowed by an API server of 1.33 or later, whatever version the namespace pins. */
function volumeViolations({ spec }: SecuredPod, server: number): Violation[] {
  const isAllowed = (type: string): boolean =>
    ALLOWED_VOLUME_TYPES.includes(type) || (type === 'image' && server >= 33);
  return (spec.volumes ?? []).flatMap((volume, index) => {
    const types = Object.keys(volume).filter((field) => VOLUME_TYPES.has(field));
    if (types.length === 0 || types.some(isAllowed)) return [];
    return { path: `volumes[${index}].${types[0]}`, remedy: `remove the ${types[0]} volume ${volume.name}` };
  });
}

function omitted(
  pod: SecuredPod,
  field: string,
  remedy: string,
  lacks: (context: ContainerSecurityContext) => unknown,
): Violation[] {
  return where(containerContexts(pod), field, remedy, lacks).map((violation) => ({ ...violation, isOmission: true }));
}

function onLinux(violations: Control['violations']): Control['violations'] {
  return (pod, minor, server) => (minor >= 25 && pod.spec.os?.name === 'windows' ? [] : violations(pod, minor, server));
}

function asHostUser(violations: Control['violations']): Control['violations'] {
  return (pod, minor, server) => (isExcusedByUserNamespace(pod, minor) ? [] : violations(pod, minor, server));
}

function escalationViolations(pod: SecuredPod): Violation[] {
  const field = 'allowPrivilegeEscalation';
  const remedy = `set ${field}: false`;
  return [
    ...where(containerContexts(pod), field, remedy, (context) => context[field] === true),
    ...omitted(pod, field, remedy, (context) => typeof context[field] !== 'boolean'),
  ];
}

function rootViolations(pod: SecuredPod): Violation[] {
  const field = 'runAsNonRoot';
  const remedy = `set ${field}: true`;
  return [
    ...where(allContexts(pod), field, remedy, (context) => context[field] === false),
    ...omitted(
      pod,
      field,
      remedy,
      (context) => typeof (context[field] ?? pod.spec.securityContext?.[field]) !== 'boolean',
    ),
  ];
}

function seccompViolations(pod: SecuredPod): Violation[] {
  const field = 'seccompProfile';
  const lacks = (context: ContainerSecurityContext): boolean => !(context[field] ?? pod.spec.securityContext?.[field]);
  return [...unconfinedSeccomp(pod), ...omitted(pod, field, `set ${field}.type: RuntimeDefault`, lacks)];
}

export const RESTRICTED_CONTROLS: readonly Control[] = [
  {
    name: 'restricted volume types',
    replaces: 'hostPath volumes',
    violations: (pod, _, server) => volumeViolations(pod, server),
  },
  { name: 'allowPrivilegeEscalation != false', since: 8, violations: onLinux(escalationViolations) },
  {
    name: 'unrestricted capabilities',
    since: 22,
    replaces: 'non-default capabilities',
    violations: onLinux((pod) => [
      ...addedCapabilities(pod, ['NET_BIND_SERVICE']),
      ...omitted(
        pod,
        'capabilities.drop',
        'set capabilities.drop: [ALL]',
        ({ capabilities }) => !capabilities?.drop?.includes('ALL'),
      ),
    ]),
  },
  { name: 'runAsNonRoot != true', violations: asHostUser(rootViolations) },
  {
    name: 'runAsUser=0',
    since: 23,
    violations: asHostUser((pod) =>
      where(allContexts(pod), 'runAsUser', 'use a runAsUser other than 0', ({ runAsUser }) => runAsUser === 0),
    ),
  },
  { name: 'seccompProfile', since: 19, replaces: 'seccompProfile', violations: onLinux(seccompViolations) },
  { name: 'procMount', replaces: 'procMount', violations: (pod, _, server) => unmaskedProc(pod, server) },
];
