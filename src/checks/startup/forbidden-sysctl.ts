// Models the kubelet's sysctl allowlist: pkg/kubelet/sysctl in kubernetes/kubernetes.

import type { PodFact } from '../../cluster/facts/pod.js';
import { gapOf } from '../../cluster/gap.js';
import { podsOf, topOwner } from '../../cluster/owners.js';
import { kubeletVersion, serverVersion } from '../../cluster/version.js';
import type { ClusterView } from '../../cluster/view.js';
import { SAFE_SYSCTLS } from '../../kube/pod-security-baseline.js';
import { isAtLeast, SUPPORTED_VERSIONS } from '../../kube/version.js';
import { fitsWildcards } from '../../util/wildcards.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf, NO_DOUBTS } from '../doubt.js';
import type { Observation } from '../observation.js';
import { webDeployment } from '../references/examples.js';
import type { Subject } from '../subject.js';

// A kubelet can allow only the sysctls that the kernel keeps per Linux namespace.
const NAMESPACED = /^(kernel\.(shm|msg|sem$|domainname$)|fs\.mqueue\.|net\.|user\.)/;

const setting = (name: string, value: string): string =>
  webDeployment({ pod: `securityContext:\n  sysctls:\n    - {name: ${name}, value: '${value}'}` });

export const forbiddenSysctl = defineCheck({
  id: 'forbidden-sysctl',
  family: 'startup',
  reads: ['Pod'],
  blocksAt: ['rejected'],
  readsFields: /\.host[A-Z]/,
  restsOn: ['securityContext'],
  doc: {
    summary: 'A pod sets a sysctl that the kubelet does not allow.',
    symptom: 'Each pod fails with SysctlForbidden as soon as it is scheduled, and its controller creates another.',
    cause:
      "Kubelets allow a short list of safe sysctls, which grows with their version. Others need the kubelet's allowedUnsafeSysctls, which the API does not " +
      'show. The finding is certain if the policy declares allowedSysctls, or if the sysctl applies to the whole node.',
    fix: 'Remove the sysctl, or allow it on the kubelets. Set a node-wide sysctl on the node.',
    failing: setting('net.core.somaxconn', '1024'),
    passing: setting('net.ipv4.tcp_syncookies', '1'),
  },
  run,
});

/** Converts a name to the dotted form. If its first separator is a slash, the roles of dots and slashes are swapped. */
function dotted(name: string): string {
  return /^[^.]*\//.test(name) ? name.replace(/[./]/g, (separator) => (separator === '.' ? '/' : '.')) : name;
}

function run(subject: Subject, context: CheckContext): Observation[] {
  const { allowedSysctls } = context.declared;
  return (subject.pod.spec.securityContext?.sysctls ?? []).flatMap(({ name: written }, index) => {
    const name = dotted(written);
    if (allowedSysctls?.some((pattern) => fitsWildcards(dotted(pattern), name))) return [];
    const isSafe = isSafeOnKubelets(name, context);
    if (isSafe || isRunningWith(written, subject, context)) return [];
    const since = SAFE_SYSCTLS.get(name);
    if (since && isVersionUnknown(context.view)) {
      const reason = `sysctl ${written} is safe from Kubernetes 1.${since}, and the kubelets' version is unknown`;
      context.notChecked(gapOf('not-in-view', reason));
      return [];
    }
    const isNodeWide = !NAMESPACED.test(name);
    const unsafe = allowedSysctls
      ? 'is not among those that the kubelets allow'
      : `is unsafe${since ? ` before Kubernetes 1.${since}` : ''}, and kubelets refuse it unless they are configured to allow it`;
    return {
      doubts: isNodeWide
        ? NO_DOUBTS
        : [
            ...doubtIf(!allowedSysctls, 'unseen-config', "the kubelets' allowedUnsafeSysctls may list it"),
            ...doubtIf(isSafe === undefined, 'version', 'some of the kubelets may be new enough to take it as safe'),
          ],
      field: `${subject.specPath}.securityContext.sysctls[${index}].name`,
      message: `sysctl ${written} ${isNodeWide ? 'applies to the whole node, so no kubelet lets a pod set it' : unsafe}`,
      symptom: `pods fail with SysctlForbidden, "forbidden sysctl: "${written}" not allowlisted"`,
      fix: isNodeWide
        ? 'set it on the node, or from a privileged init container'
        : "remove it, or add it to the kubelets' allowedUnsafeSysctls and to the policy's allowedSysctls",
      cause: name,
    };
  });
}

/** Whether the kubelets of the pod's nodes take the sysctl as safe. Undefined if only some of them may. */
function isSafeOnKubelets(name: string, { view, feasibleNodes }: CheckContext): boolean | undefined {
  const since = SAFE_SYSCTLS.get(name);
  const all = kubeletVersion(view);
  if (since === undefined) return all.newest > SUPPORTED_VERSIONS.newest ? undefined : false;
  const onAll = isAtLeast(all, since);
  if (onAll !== undefined) return onAll;
  const answers = new Set(feasibleNodes()?.map((node) => isAtLeast(kubeletVersion(view, node), since)));
  return answers.size === 1 ? [...answers][0] : undefined;
}

const isVersionUnknown = (view: ClusterView): boolean => serverVersion(view) === SUPPORTED_VERSIONS;

/** If the workload's own pods already run with the sysctl, their kubelets must allow it. */
function isRunningWith(sysctl: string, { object }: Subject, { view }: CheckContext): boolean {
  const pods: PodFact[] =
    object.kind === 'Pod' ? [object, ...podsOf(view, topOwner(view, object))] : podsOf(view, object);
  return pods.some(
    ({ spec, status }) =>
      status.phase === 'Running' && spec.securityContext?.sysctls?.some(({ name }) => name === sysctl),
  );
}
