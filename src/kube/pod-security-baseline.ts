// Models the checks of the baseline Pod Security Standard: staging/src/k8s.io/pod-security-admission/policy in
// kubernetes/kubernetes.

import { containersOf } from './containers.js';
import type { Container, ContainerSecurityContext, Labels, PodSpec } from './types.js';

export interface SecuredPod {
  annotations: Labels;
  spec: PodSpec<Container & { probesOtherHost?: true }>;
}

export interface Violation {
  /** Relative to the pod spec. */
  path: string;
  remedy: string;
  /** The field is left out, so a mutating webhook could supply it. */
  isOmission?: boolean;
}

export interface Control {
  name: string;
  /** The minor version of Kubernetes that added the control. */
  since?: number;
  /** The name of the baseline control that this stricter control replaces. */
  replaces?: string;
  /** `minor` is the version of the standard, and `server` is that of the API server. */
  violations(pod: SecuredPod, minor: number, server: number): Violation[];
}

interface PlacedContext {
  context: ContainerSecurityContext;
  path: string;
}

export function containerContexts({ spec }: SecuredPod): PlacedContext[] {
  return containersOf(spec).map(({ container, path }) => ({
    context: container.securityContext ?? {},
    path: `${path}.securityContext`,
  }));
}

export function allContexts(pod: SecuredPod): PlacedContext[] {
  return [{ context: pod.spec.securityContext ?? {}, path: 'securityContext' }, ...containerContexts(pod)];
}

/** Returns a violation at `field` for each security context for which `isBad` is true. */
export function where(
  contexts: readonly PlacedContext[],
  field: string,
  remedy: string,
  isBad: (context: ContainerSecurityContext) => unknown,
): Violation[] {
  return contexts.filter(({ context }) => isBad(context)).map(({ path }) => ({ path: `${path}.${field}`, remedy }));
}

export function addedCapabilities(pod: SecuredPod, allowed: readonly string[]): Violation[] {
  return containerContexts(pod).flatMap(({ context, path }) =>
    (context.capabilities?.add ?? [])
      .filter((name) => !allowed.includes(name))
      .map((name) => ({ path: `${path}.capabilities.add`, remedy: `do not add the capability ${name}` })),
  );
}

/** Before 1.33 the API server resets `procMount` by default, so admission never sees it. */
export function unmaskedProc(pod: SecuredPod, server: number): Violation[] {
  if (server < 33) return [];
  const isUnmasked = ({ procMount }: ContainerSecurityContext): unknown => procMount && procMount !== 'Default';
  return where(containerContexts(pod), 'procMount', 'remove procMount', isUnmasked);
}

export function isExcusedByUserNamespace({ spec }: SecuredPod, minor: number): boolean {
  return minor >= 35 && spec.hostUsers === false;
}

const isUnconfined = (profile?: { type: string }): boolean =>
  !!profile && profile.type !== 'RuntimeDefault' && profile.type !== 'Localhost';

export function unconfinedSeccomp(pod: SecuredPod): Violation[] {
  return where(allContexts(pod), 'seccompProfile', 'set seccompProfile.type: RuntimeDefault', ({ seccompProfile }) =>
    isUnconfined(seccompProfile),
  );
}

const DEFAULT_CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  );

// Each sysctl has the minor version of Kubernetes that first allowed it.
export const SAFE_SYSCTLS = new Map([
  ['kernel.shm_rmid_forced', 0],
  ['net.ipv4.ip_local_port_range', 0],
  ['net.ipv4.tcp_syncookies', 0],
  ['net.ipv4.ping_group_range', 0],
  ['net.ipv4.ip_unprivileged_port_start', 0],
  ['net.ipv4.ip_local_reserved_ports', 27],
  ['net.ipv4.tcp_keepalive_time', 29],
  ['net.ipv4.tcp_fin_timeout', 29],
  ['net.ipv4.tcp_keepalive_intvl', 29],
  ['net.ipv4.tcp_keepalive_probes', 29],
  ['net.ipv4.tcp_rmem', 32],
  ['net.ipv4.tcp_wmem', 32],
  ['net.ipv4.tcp_slow_start_after_idle', 37],
  ['net.ipv4.tcp_notsent_lowat', 37],
]);
const SELINUX_TYPES = new Map([
  ['container_t', 0],
  ['container_init_t', 0],
  ['container_kvm_t', 0],
  ['container_engine_t', 31],
]);

const isAllowed = (since: ReadonlyMap<string, number>, name: string, minor: number): boolean =>
  (since.get(name) ?? Number.POSITIVE_INFINITY) <= minor;

function appArmorViolations(pod: SecuredPod): Violation[] {
  const remedy = 'use the RuntimeDefault AppArmor profile';
  const violations = where(allContexts(pod), 'appArmorProfile', remedy, ({ appArmorProfile }) =>
    isUnconfined(appArmorProfile),
  );
  for (const { container, path } of containersOf(pod.spec)) {
    const profile = pod.annotations[`container.apparmor.security.beta.kubernetes.io/${container.name}`];
    if (profile && profile !== 'runtime/default' && !profile.startsWith('localhost/')) {
      violations.push({ path, remedy: `remove the AppArmor annotation of ${container.name}` });
    }
  }
  return violations;
}

// On the host network every container port becomes a host port.
function hostPortViolations({ spec }: SecuredPod): Violation[] {
  return containersOf(spec).flatMap(({ container, path }) =>
    (container.ports ?? []).flatMap(({ hostPort }, index) => {
      if (hostPort) return { path: `${path}.ports[${index}].hostPort`, remedy: `remove hostPort ${hostPort}` };
      return spec.hostNetwork ? { path: `${path}.ports[${index}]`, remedy: 'remove hostNetwork' } : [];
    }),
  );
}

export const BASELINE_CONTROLS: readonly Control[] = [
  {
    name: 'privileged',
    violations: (pod) =>
      where(containerContexts(pod), 'privileged', 'remove privileged', ({ privileged }) => privileged),
  },
  {
    name: 'host namespaces',
    violations: ({ spec }) =>
      (['hostNetwork', 'hostPID', 'hostIPC'] as const)
        .filter((path) => spec[path])
        .map((path) => ({ path, remedy: `remove ${path}` })),
  },
  {
    name: 'hostPath volumes',
    violations: ({ spec }) =>
      (spec.volumes ?? []).flatMap(({ name, hostPath }, index) =>
        hostPath ? { path: `volumes[${index}].hostPath`, remedy: `remove the hostPath volume ${name}` } : [],
      ),
  },
  { name: 'hostPort', violations: hostPortViolations },
  { name: 'non-default capabilities', violations: (pod) => addedCapabilities(pod, DEFAULT_CAPABILITIES) },
  { name: 'forbidden AppArmor profile', violations: appArmorViolations },
  { name: 'seccompProfile', since: 19, violations: unconfinedSeccomp },
  {
    name: 'procMount',
    violations: (pod, minor, server) => (isExcusedByUserNamespace(pod, minor) ? [] : unmaskedProc(pod, server)),
  },
  {
    name: 'seLinuxOptions',
    violations: (pod, minor) =>
      where(allContexts(pod), 'seLinuxOptions', 'remove the SELinux user, role and type', ({ seLinuxOptions }) => {
        const { user, role, type } = seLinuxOptions ?? {};
        return user || role || (type && !isAllowed(SELINUX_TYPES, type, minor));
      }),
  },
  {
    name: 'forbidden sysctls',
    violations: ({ spec }, minor) =>
      (spec.securityContext?.sysctls ?? []).flatMap(({ name }, index) =>
        isAllowed(SAFE_SYSCTLS, name, minor)
          ? []
          : { path: `securityContext.sysctls[${index}]`, remedy: `remove the sysctl ${name}` },
      ),
  },
  {
    name: 'hostProcess',
    violations: (pod) =>
      where(allContexts(pod), 'windowsOptions', 'remove hostProcess', (context) => context.windowsOptions?.hostProcess),
  },
  {
    name: 'probe or lifecycle host',
    since: 34,
    violations: ({ spec }) =>
      containersOf(spec)
        .filter(({ container }) => container.probesOtherHost)
        .map(({ path }) => ({ path, remedy: 'remove host from probes and lifecycle hooks' })),
  },
];
