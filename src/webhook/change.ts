import type { Change } from '../cluster/change.js';
import { type Fact, isWorkload, toFact } from '../cluster/facts/fact.js';
import { NODE_POOL, shortKind, WORKLOAD_KINDS } from '../cluster/kind-names.js';
import type { Kind } from '../cluster/kinds.js';
import { BUILT_IN_KINDS, kindOf } from '../cluster/kinds.js';
import type { ClusterView } from '../cluster/view.js';
import { NAMED_KINDS } from '../knowledge/references.js';
import type { WorkloadDescriptor } from '../knowledge/workloads.js';
import { BUILT_IN_WORKLOADS, workloadDescriptorOf } from '../knowledge/workloads.js';
import type { KubeObject } from '../kube/types.js';
import type { AdmissionRequest } from '../policy/decision.js';
import { GARBAGE_COLLECTORS } from '../policy/requesters.js';
import { fieldsOf } from '../util/json.js';
import type { WebhookRequest } from './admission-review.js';
import { isDebugging, withDebugContainers } from './debug-containers.js';

const MAKES_PODS = new Set<string>(['Pod', ...WORKLOAD_KINDS]);
const USED_BY_PODS = new Set<string>(['Secret', 'ConfigMap', 'ServiceAccount']);

const SHAPES_CLUSTER = new Set<string>(['Node', 'Namespace', 'ResourceQuota', 'LimitRange', NODE_POOL]);
const DELETED_UNDER_PODS = new Set<string>([
  'PriorityClass',
  'RuntimeClass',
  'StorageClass',
  'PersistentVolumeClaim',
  'PersistentVolume',
  ...NAMED_KINDS.map(({ kind }) => kind),
]);

/** An admission request in the engine's terms. */
export interface Admission {
  fact: Fact;
  change: Change;
  request: AdmissionRequest;
}

export function admissionRequestOf(request: WebhookRequest, now: number): AdmissionRequest {
  return {
    entryPoint: 'admission',
    now,
    operation: request.operation as AdmissionRequest['operation'],
    subResource: request.subResource || undefined,
    user: { username: request.userInfo?.username ?? '', groups: request.userInfo?.groups ?? [] },
    oldObject: request.oldObject ?? undefined,
  };
}

/** Undefined if podflight does not review this request. */
export function admissionOf(
  request: WebhookRequest,
  now: number,
  declared?: readonly WorkloadDescriptor[],
): Admission | undefined {
  const { operation, namespace, object, oldObject } = request;
  const subject = operation === 'DELETE' ? oldObject : isDebugging(request) ? withDebugContainers(request) : object;
  if (!subject || !isOfInterest(request, kindOf(subject), declared)) return undefined;
  const fact = toFact(subject, namespace, declared);
  const previous = operation === 'UPDATE' && oldObject ? toFact(oldObject, namespace, declared) : null;
  const change =
    operation === 'DELETE' ? { applied: [], deleted: [fact] } : { applied: [{ fact, raw: subject, previous }] };
  return { fact, change, request: admissionRequestOf(request, now) };
}

function isOfInterest(
  { operation, subResource, userInfo }: WebhookRequest,
  kind: string,
  declared?: readonly WorkloadDescriptor[],
): boolean {
  if (subResource) return kind === 'Pod' && subResource === 'ephemeralcontainers';
  if (MAKES_PODS.has(kind) || workloadDescriptorOf(kind, declared))
    return operation === 'CREATE' || operation === 'UPDATE';
  if (GARBAGE_COLLECTORS.has(userInfo?.username ?? '')) return false;
  if (SHAPES_CLUSTER.has(kind)) return true;
  if (DELETED_UNDER_PODS.has(kind)) return operation === 'DELETE';
  const takesAway = operation === 'UPDATE' || operation === 'DELETE';
  return USED_BY_PODS.has(kind) && takesAway;
}

/** The kind of workload that the request scales, if it is for a `scale` subresource. */
export function scaledKind(
  { operation, subResource, resource }: WebhookRequest,
  declared: readonly WorkloadDescriptor[] = [],
): Kind | undefined {
  if (operation !== 'UPDATE' || subResource !== 'scale') return undefined;
  const custom = [...declared, ...BUILT_IN_WORKLOADS].find(
    (one) =>
      one.scalable && one.resource === resource?.resource && one.kind === `${shortKind(one.kind)}.${resource.group}`,
  );
  return (
    custom?.kind ??
    WORKLOAD_KINDS.find((kind) => {
      const { apiVersion, plural } = BUILT_IN_KINDS[kind];
      return plural === resource?.resource && apiVersion === (resource.group ? `${resource.group}/v1` : 'v1');
    })
  );
}

/** A Scale leaves out `replicas` when it is 0. */
function replicasOf(scale: KubeObject | null | undefined): number {
  return (scale?.spec as { replicas?: number } | undefined)?.replicas ?? 0;
}

function withValue(parent: unknown, [key, ...rest]: readonly string[], value: number): unknown {
  return key === undefined ? value : { ...fieldsOf(parent), [key]: withValue(fieldsOf(parent)[key], rest, value) };
}

/** Turns a Scale into an update of its parent workload, which has been read from the API server. */
export function scalingOfObject(
  request: WebhookRequest,
  parent: KubeObject,
  now: number,
  declared?: readonly WorkloadDescriptor[],
): Admission {
  const descriptor = workloadDescriptorOf(scaledKind(request, declared) ?? '', declared);
  const path = (descriptor?.podSets[0]?.replicas?.[0]?.field ?? 'spec.replicas').split('.');
  const scaled = (scale: WebhookRequest['object']): KubeObject =>
    withValue(parent, path, replicasOf(scale)) as KubeObject;
  const raw = scaled(request.object);
  const oldObject = scaled(request.oldObject);
  const fact = toFact(raw, undefined, declared);
  const change = { applied: [{ fact, raw, previous: toFact(oldObject, undefined, declared) }] };
  return { fact, change, request: { ...admissionRequestOf(request, now), oldObject } };
}

/** Like `scalingOfObject`, but takes the parent from the view. Undefined if the view lacks it. */
export function scalingInView(
  request: WebhookRequest,
  kind: Kind,
  view: ClusterView,
  now: number,
): Admission | undefined {
  const parent = view.getCached(kind, request.namespace ?? '', request.name ?? '');
  if (!parent || !isWorkload(parent)) return undefined;
  const fact = { ...parent, replicas: replicasOf(request.object) };
  const change = { applied: [{ fact, previous: { ...parent, replicas: replicasOf(request.oldObject) } }] };
  return { fact, change, request: { ...admissionRequestOf(request, now), oldObject: undefined } };
}
