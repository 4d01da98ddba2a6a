// Models when a pod's own DNS name, or that of another pod of its StatefulSet, exists.
// See util/controller_utils.go and utils.go in kubernetes/endpointslice.

import { describeRef } from '../../cluster/facts/meta.js';
import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import type { ServiceFact } from '../../cluster/facts/service.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import type { PodOrWorkload } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { isSidecar } from '../../kube/containers.js';
import type { ChangeContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import { withDoubts } from '../observation.js';
import type { Subject } from '../subject.js';
import { type AwaitedName, awaitedNames, identityOf } from './awaited-name.js';
import { selectsTemplate } from './service-backends.js';

/** Why a wait cannot end. `explanation` goes after the awaited host. */
export type EndlessWait = Pick<Observation, 'doubts' | 'fix' | 'curable'> & { explanation: string };

const endless = (explanation: string, fix: string): EndlessWait => ({ explanation, fix });

/** The StatefulSet or Indexed Job that is the workload, or that owns the Pod. */
function findNumberedSet(view: ClusterView, workload: PodOrWorkload): WorkloadFact | undefined {
  const { kind, name } = workload.kind === 'Pod' ? (workload.controller ?? workload) : workload;
  const set = kind === 'StatefulSet' || kind === 'Job' ? view.getCached(kind, workload.namespace, name) : undefined;
  return kind === 'StatefulSet' || set?.indexed ? set : undefined;
}

/** The pod's position in the set, where the first pod is 0. Undefined if the name is not that of a pod of the set. */
function positionIn(set: WorkloadFact | undefined, pod = ''): number | undefined {
  const suffix = set && pod.startsWith(`${set.name}-`) ? pod.slice(set.name.length + 1) : '';
  return /^\d+$/.test(suffix) ? Number(suffix) - (set?.firstOrdinal ?? 0) : undefined;
}

/** Whether the wait is for the name of the pod itself, or of another pod of its StatefulSet or Indexed Job. */
export function isForOwnPod(view: ClusterView, workload: PodOrWorkload, spec: PodSpecFact, wait: AwaitedName): boolean {
  const { pod, service } = wait;
  if (pod === undefined || service.namespace !== workload.namespace) return false;
  return pod === identityOf(workload, spec).hostname || positionIn(findNumberedSet(view, workload), pod) !== undefined;
}

/** The kubelet writes a pod's full name into its /etc/hosts. All programs except DNS tools look there first. */
function readsHostsFile({ isFull, demand }: AwaitedName): boolean {
  return isFull && demand !== 'record';
}

export function isInOwnHostsFile({ object, pod }: Subject, wait: AwaitedName): boolean {
  const { hostname, subdomain } = identityOf(object, pod.spec);
  const isOwn = wait.pod === hostname && wait.service.name === subdomain && wait.service.namespace === object.namespace;
  return isOwn && wait.demand === 'address' && readsHostsFile(wait);
}

export function ownNameStall(
  subject: Subject,
  context: ChangeContext,
  wait: AwaitedName,
  service: ServiceFact,
): EndlessWait | undefined {
  const { object, pod } = subject;
  const own = identityOf(object, pod.spec);
  const isPeer = wait.pod !== own.hostname;
  const notYetCreated = isPeer && peerStall(subject, context.view, wait.pod ?? '');
  if (notYetCreated) return notYetCreated;
  // One Pod's script does not show what the other pod runs, because that pod may be of another revision.
  if (isPeer && object.kind === 'Pod') return undefined;
  const whose = isPeer ? `which pod ${wait.pod} waits for too, as its own name` : "the pod's own name";
  if (own.subdomain !== service.name || !own.isNamed) {
    const fields = object.kind === 'StatefulSet' ? 'serviceName' : 'hostname, and subdomain';
    return endless(
      `${whose}, but the pod gets no DNS record under ${describeRef(service)}`,
      `set ${fields}: ${service.name}`,
    );
  }
  if (!selectsTemplate(service, pod.labels)) {
    return endless(`${whose}, but ${describeRef(service)} does not select the pod`, "correct the Service's selector");
  }
  if (wait.demand === 'connection' && !pod.spec.initContainers?.slice(0, wait.position).some(isSidecar)) {
    return endless(
      `${whose}, where nothing listens until the init containers have finished`,
      'remove the wait for the pod itself',
    );
  }
  if (service.publishNotReadyAddresses) return undefined;
  const publish = `set publishNotReadyAddresses: true on Service ${service.name} (the tolerate-unready-endpoints annotation does nothing)`;
  if (!readsHostsFile(wait)) {
    return endless(`${whose}, which ${describeRef(service)} publishes only once the pod is ready`, publish);
  }
  const other = isPeer && otherAwaitedPeer(subject, context, wait);
  return other
    ? endless(`which waits for ${other} in turn, and ${describeRef(service)} publishes only ready pods`, publish)
    : undefined;
}

/**
 * Each pod finds its own name in /etc/hosts. But two pods that wait for each other are stuck, unless one of them is
 * already ready.
 */
function otherAwaitedPeer({ object, pod }: Subject, context: ChangeContext, wait: AwaitedName): string | undefined {
  const isReady = (name = ''): boolean => !!context.view.getCached('Pod', object.namespace, name)?.status.ready;
  const other = awaitedNames(context, object, pod.spec).find(
    (candidate) =>
      candidate.pod !== wait.pod &&
      !candidate.isOwn &&
      candidate.service.name === wait.service.name &&
      isForOwnPod(context.view, object, pod.spec, candidate),
  );
  return isReady(wait.pod) || isReady(other?.pod) ? undefined : other?.pod;
}

function peerStall({ object, previous }: Subject, view: ClusterView, peer: string): EndlessWait | undefined {
  const set = findNumberedSet(view, object);
  const position = positionIn(set, peer);
  if (set?.kind !== 'StatefulSet' || position === undefined) return undefined;
  if (position < 0 || position >= (set.replicas ?? 1)) {
    const stall = endless(
      `but ${describeRef(set)} has no pod ${peer}`,
      'wait only for pods whose ordinals are within its replicas',
    );
    const mayBeScaled = set.replicas === undefined && position > 0;
    return withDoubts(
      stall,
      doubtIf(mayBeScaled, 'autoscaler', 'the manifest states no replicas, so an autoscaler may add that pod'),
    );
  }
  const isLater = position > (positionIn(set, object.name) ?? 0);
  if (!isLater || set.podManagementPolicy === 'Parallel' || view.getCached('Pod', set.namespace, peer))
    return undefined;
  return {
    ...endless(
      `but pod ${peer} is created only after the pods before it are ready`,
      'set podManagementPolicy: Parallel, and publishNotReadyAddresses: true on the Service; or wait only for earlier pods',
    ),
    doubts: doubtIf(
      (previous || set !== object) && view.gap('Pod', set.namespace),
      'incomplete-view',
      `pod ${peer} may exist already, outside the cluster view`,
    ),
  };
}
