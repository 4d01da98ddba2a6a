// Finds the pods and workloads that a Service selects. Kubernetes does this in kubernetes/endpointslice.

import type { PodFact } from '../../cluster/facts/pod.js';
import type { ServiceFact } from '../../cluster/facts/service.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { nestedIndex } from '../../cluster/indexes/definition.js';
import { type Key, sizeOf } from '../../cluster/indexes/groups.js';
import { podsSelected } from '../../cluster/indexes/pod-labels.js';
import { WORKLOAD_KINDS } from '../../cluster/kind-names.js';
import { isBuiltIn } from '../../cluster/kinds.js';
import { ownerChain } from '../../cluster/owners.js';
import { isActive, ownTemplate, type PodOrWorkload } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { platformsList } from '../../knowledge/platforms.js';
import { PER_POD_LABELS } from '../../kube/admitted-pod.js';
import { labelValue } from '../../kube/selectors.js';
import type { Labels } from '../../kube/types.js';
import type { ChangeContext } from '../context.js';
import { perChange } from '../per-change.js';
import { byKindAndName } from '../references/declared-sources.js';
import type { AwaitedName } from './awaited-name.js';

/** The pods and workloads that a Service selects. */
export interface Backends {
  hasReadyPod: boolean;
  /** The workloads and Pods that it selects. */
  active: PodOrWorkload[];
  /** Workloads that the Service would select if they had pods, or if their pods got another label later. */
  dormant: WorkloadFact[];
}

const ADDED_BY_CONTROLLERS = new Set([
  ...PER_POD_LABELS,
  ...['job-name', 'batch.kubernetes.io/job-name', 'pod-template-hash', 'controller-revision-hash'],
]);

export const templatesByLabel = nestedIndex(WORKLOAD_KINDS, (workload) =>
  Object.entries(ownTemplate(workload)?.labels ?? {}).map(([key, value]): Key => [workload.namespace, key, value]),
);

/** Returns the awaited Service if the wait depends on the Service's pods. Undefined otherwise. */
export function serviceThatNeedsPods(
  { view, declared }: ChangeContext,
  { service, pod, demand }: AwaitedName,
): ServiceFact | undefined {
  const found = view.get('Service', service.namespace, service.name);
  if (found.state !== 'present') return undefined;
  const { type, selector, headless } = found.fact;
  const spansClusters = Object.entries(found.fact.annotations).some(
    ([key, value]) => value === 'true' && platformsList(declared, 'multiClusterServiceAnnotations', key),
  );
  if (spansClusters) return undefined;
  if (type === 'ExternalName' || Object.keys(selector ?? {}).length === 0) return undefined;
  // A Service with a cluster IP has a DNS record even without pods.
  return headless || pod !== undefined || demand === 'connection' ? found.fact : undefined;
}

function writtenPairs(selector: Labels | undefined): [string, string][] {
  return Object.entries(selector ?? {}).filter(([key]) => !ADDED_BY_CONTROLLERS.has(key));
}

export function selectsTemplate({ selector }: ServiceFact, labels: Labels): boolean {
  return writtenPairs(selector).every(([key, value]) => labels[key] === value);
}

const knownBackends = perChange(() => new Map<ServiceFact, Backends>());

export function cachedBackends(context: ChangeContext, service: ServiceFact): Backends {
  const known = knownBackends(context);
  const backends = known.get(service) ?? findBackends(context.view, service);
  known.set(service, backends);
  return backends;
}

function findBackends(view: ClusterView, service: ServiceFact): Backends {
  const pods = podsSelected(view, service.namespace, { matchLabels: service.selector });
  if (pods.some(({ status, deleting }) => status.ready && !deleting)) {
    return { hasReadyPod: true, active: [], dormant: [] };
  }
  const oneOfEachOwner = new Map(pods.flatMap((pod) => (pod.deleting ? [] : [[ownerKey(pod), pod] as const])));
  const active = new Set([...oneOfEachOwner.values()].map((pod) => workloadBehind(view, pod)));
  const dormant: WorkloadFact[] = [];
  for (const workload of candidates(view, service)) {
    const labels = workload.template?.labels ?? {};
    if (selectsTemplate(service, labels) && isActive(workload)) active.add(workload);
    else if (writtenPairs(service.selector).every(([key, value]) => (labelValue(labels, key) ?? value) === value)) {
      dormant.push(workload);
    }
  }
  return { hasReadyPod: false, active: [...active].sort(byKindAndName), dormant: dormant.sort(byKindAndName) };
}

/**
 * Pods of one built-in controller share a key. Pods of a custom controller do not, because their scripts may differ.
 */
function ownerKey(pod: PodFact): string {
  return pod.controller && isBuiltIn(pod.controller.kind) ? `${pod.controller.kind}/${pod.controller.name}` : pod.name;
}

/** The pod's outermost built-in workload, or else the pod. */
export function workloadBehind(view: ClusterView, pod: PodFact): PodOrWorkload {
  return (ownerChain(view, pod).findLast((fact) => 'template' in fact) as WorkloadFact | undefined) ?? pod;
}

/** The workloads that have the selector's rarest label. */
function candidates(view: ClusterView, { namespace, selector = {} }: ServiceFact): Iterable<WorkloadFact> {
  const pairs = writtenPairs(selector);
  if (pairs.length === 0) {
    const podName = selector['statefulset.kubernetes.io/pod-name'];
    const owner = podName && view.getCached('StatefulSet', namespace, podName.replace(/-\d+$/, ''));
    return podName ? (owner ? [owner] : []) : WORKLOAD_KINDS.flatMap((kind) => view.list(kind, namespace));
  }
  const index = view.index(templatesByLabel);
  const groups = pairs.map(([key, value]) => index.get(namespace, key, value)).filter((group) => sizeOf(group) > 0);
  return groups.sort((a, b) => sizeOf(a) - sizeOf(b))[0] ?? [];
}
