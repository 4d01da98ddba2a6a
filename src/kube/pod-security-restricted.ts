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

const VOLUME_FIELDS = new Set(
  'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(' '),
);

function omitted(
  pod: SecuredPod,
  field: string,
  remedy: string,
  lacks: (context: ContainerSecurityContext) => unknown,
): Violation[] {
  return where(containerContexts(pod), field, remedy, lacks).map((violation) => ({ ...violation, isOmission: true }));
}

function onLinux(violations: Control['violations']): Control['violations'] {
  return (pod, minor) => (minor >= 25 && pod.spec.os?.name === 'windows' ? [] : violations(pod, minor));
}

function asHostUser(violations: Control['violations']): Control['violations'] {
  return (pod, minor) => (isExcusedByUserNamespace(pod, minor) ? [] : violations(pod, minor));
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
    violations: ({ spec }) =>
      (spec.volumes ?? []).flatMap((volume, index) => {
        const source = Object.keys(volume).find((field) => !VOLUME_FIELDS.has(field));
        if (!source) return [];
        return { path: `volumes[${index}].${source}`, remedy: `remove the ${source} volume ${volume.name}` };
      }),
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
  { name: 'procMount', replaces: 'procMount', violations: unmaskedProc },
];
