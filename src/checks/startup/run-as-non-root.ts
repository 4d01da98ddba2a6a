// Models the kubelet's runAsNonRoot check: pkg/kubelet/kuberuntime/security_context_others.go in kubernetes/kubernetes.

import type { ContainerFact, PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { podsOf } from '../../cluster/owners.js';
import { containersOf } from '../../kube/containers.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import { askDetail, attemptsWith, type ProbedPull, probedPulls } from '../images/attempts.js';
import { podRunning } from '../images/example.js';
import { UNSEEN_NODE_SETTINGS } from '../images/impact.js';
import { clusterPlatforms, platformNamed, platformNameOf } from '../images/node-platforms.js';
import { podsFail } from '../images/pull-history.js';
import { oncePerCause } from '../images/pulls.js';
import type { Observation } from '../observation.js';
import { platformsWith } from '../platforms.js';
import type { Subject } from '../subject.js';

const CONFIG_ERROR = 'CreateContainerConfigError';
const USUAL_PLATFORM = 'linux/amd64';
const PLAIN_NAME = /^[\w.-]{1,32}$/;

export const runAsNonRoot = defineCheck({
  id: 'run-as-non-root',
  family: 'startup',
  reads: ['Namespace', 'Node', 'Pod'],
  blocksAt: ['configuring'],
  restsOn: ['securityContext', 'image'],
  doc: {
    summary: 'A container has runAsNonRoot, but it would run as root, or the kubelet cannot verify its user.',
    symptom: 'CreateContainerConfigError, with "container has runAsNonRoot and image will run as root".',
    cause:
      "runAsNonRoot is true and runAsUser is 0. Or runAsUser is not set, and the image's user is root or is a name instead of a number.",
    fix: 'Set runAsUser to a number other than 0, or give the image a numeric USER.',
    images: { 'registry.example/web:1': { outcome: 'found', user: 'nobody' } },
    failing: podRunning('registry.example/web:1', { spec: 'securityContext: {runAsNonRoot: true}' }),
    passing: podRunning('registry.example/web:1', { spec: 'securityContext: {runAsNonRoot: true, runAsUser: 65534}' }),
  },
  run(subject, context) {
    const { spec } = subject.pod;
    // Windows has no user IDs, and the kubelet applies a different rule there.
    if ((spec.os?.name ?? spec.nodeSelector?.['kubernetes.io/os']) === 'windows') return [];
    return [
      ...oncePerCause(containersOf(spec), ({ container, path }) => evaluateSpec(subject, container, path)),
      ...oncePerCause(probedPulls(subject, context), (pull) => evaluateImage(subject, pull, context)),
    ];
  },
});

function mustNotBeRoot(spec: PodSpecFact, container: ContainerFact): boolean {
  return (container.securityContext?.runAsNonRoot ?? spec.securityContext?.runAsNonRoot) === true;
}

function userOf(spec: PodSpecFact, container: ContainerFact): number | undefined {
  return container.securityContext?.runAsUser ?? spec.securityContext?.runAsUser ?? undefined;
}

function evaluateSpec(
  { pod: { spec }, specPath }: Subject,
  container: ContainerFact,
  path: string,
): Observation | undefined {
  if (!mustNotBeRoot(spec, container) || userOf(spec, container) !== 0) return undefined;
  const isOwn = container.securityContext?.runAsUser === 0;
  const isInherited = container.securityContext?.runAsNonRoot !== true;
  return {
    field: `${isOwn ? `${specPath}.${path}` : specPath}.securityContext.runAsUser`,
    cause: isOwn ? `runAsUser of ${container.name}` : 'runAsUser',
    message: `container ${container.name} has runAsUser 0, which contradicts ${isInherited ? "the pod's" : 'its'} runAsNonRoot`,
    symptom: `${CONFIG_ERROR}, "container's runAsUser breaks non-root policy"`,
    fix: 'use another runAsUser, or set runAsNonRoot: false on the container that needs root',
  };
}

function evaluateImage(subject: Subject, pull: ProbedPull, context: CheckContext): Observation | undefined {
  const { spec } = subject.pod;
  const { container, reference } = pull;
  if (!container || !mustNotBeRoot(spec, container) || userOf(spec, container) !== undefined) return undefined;
  const [found] = attemptsWith('found', pull);
  if (!found || isUserAssigned(subject, context)) return undefined;
  const users = linuxPlatforms(context).flatMap(
    (name) => askDetail(found, { userOn: platformNamed(name) }, context)?.user?.split(':', 1) ?? [],
  );
  const refused = users.filter((user) => !/^[+-]?\d+$/.test(user) || Number(user) === 0);
  const [user] = refused;
  if (user === undefined || isUserInjected(subject, container, context)) return undefined;
  const isRoot = Number(user) === 0;
  const isKnown = found.isConclusive || podsFail(context.view, 'root', reference);
  const named = `gives its user as a name${PLAIN_NAME.test(user) ? ` (${user})` : ''}, and the kubelet needs a number`;
  return {
    doubts: [
      ...(isKnown ? [] : [UNSEEN_NODE_SETTINGS]),
      ...doubtIf(
        refused.length < users.length,
        'scheduler-choice',
        "the image has a valid user on some of the nodes' platforms",
      ),
    ],
    field: pull.field,
    cause: `user of ${reference.canonical}`,
    message: `container ${container.name} has runAsNonRoot, but image ${pull.image} ${isRoot ? 'runs as root' : named}`,
    symptom: `${CONFIG_ERROR}, "container has runAsNonRoot and image ${isRoot ? 'will run as root' : 'has non-numeric user'}"`,
    fix: 'set securityContext.runAsUser to a number other than 0, or give the image a numeric USER',
  };
}

function linuxPlatforms(context: CheckContext): string[] {
  const inCluster = clusterPlatforms(context.view);
  if (inCluster.length === 0) return [USUAL_PLATFORM];
  const usable = inCluster.length > 1 ? new Set(context.feasibleNodes()?.map(platformNameOf)) : undefined;
  return inCluster.filter((name) => name.startsWith('linux/') && (!usable || usable.has(name)));
}

/** Some platforms, such as OpenShift, give each pod a user at admission. */
function isUserAssigned({ isAdmitted, object }: Subject, context: CheckContext): boolean {
  return !isAdmitted && platformsWith(context, 'fillsSecurityContext', object.namespace).length > 0;
}

/** Whether the workload's pods have a runAsUser that their template lacks. If so, a webhook adds it. */
function isUserInjected({ object, previous }: Subject, { name }: ContainerFact, { view }: CheckContext): boolean {
  const hasUser = (spec: PodSpecFact): boolean =>
    containersOf(spec).some(({ container }) => container.name === name && userOf(spec, container) !== undefined);
  const before = previous && 'template' in previous ? previous.template : undefined;
  if (!before || hasUser(before.spec)) return false;
  const pods = podsOf(view, object);
  return pods.length > 0 && pods.every((pod) => hasUser(pod.spec));
}
