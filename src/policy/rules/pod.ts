import type { Subject } from '../../checks/subject.js';
import { refOf } from '../../cluster/facts/meta.js';
import { shortKind } from '../../cluster/kind-names.js';
import { withApiDefaults, withPodDefaults } from '../../kube/api-defaults.js';
import type { Container, KubeObject, ObjectMeta, PodSpec, RawPodTemplate } from '../../kube/types.js';
import type { Fields } from '../../util/json.js';
import { partlyKnown } from './unknown.js';

export interface PodObject extends KubeObject {
  metadata: ObjectMeta;
  spec: PodSpec;
}

/** The Pod that rules and mutations see for a Pod or workload. */
export interface ResolvedPod {
  pod: PodObject;
  /** False if the pod was built only from the view's facts, which lack commands, probes, values and more. */
  isWhole: boolean;
}

// The fields that facts keep as they are written.
const SPEC_FIELDS = [
  'activeDeadlineSeconds',
  'automountServiceAccountToken',
  'dnsConfig',
  'dnsPolicy',
  'hostAliases',
  'hostIPC',
  'hostNetwork',
  'hostPID',
  'hostUsers',
  'hostname',
  'imagePullSecrets',
  'nodeSelector',
  'os',
  'overhead',
  'preemptionPolicy',
  'priority',
  'priorityClassName',
  'resources',
  'restartPolicy',
  'runtimeClassName',
  'schedulerName',
  'securityContext',
  'serviceAccountName',
  'subdomain',
  'tolerations',
  'topologySpreadConstraints',
] as const;
const CONTAINER_FIELDS = [
  'name',
  'image',
  'imagePullPolicy',
  'restartPolicy',
  'ports',
  'resources',
  'envFrom',
  'securityContext',
] as const;

function picked<T extends object>(source: T, fields: readonly (keyof T)[]): Record<string, unknown> {
  return Object.fromEntries(fields.map((field) => [field, source[field]]));
}

function overlaid<T extends object>(written: T, resolved: T | undefined, fields: readonly (keyof T)[]): T {
  const result = { ...written };
  for (const field of fields) if (resolved?.[field] !== undefined) result[field] = resolved[field];
  return result;
}

function writtenTemplate({ raw, specPath, object: { podSetOf } }: Subject): RawPodTemplate | undefined {
  if (podSetOf) {
    const steps =
      podSetOf.buildsPods || podSetOf.templateFrom ? undefined : podSetOf.paths['spec.template']?.match(/[^.[\]]+/g);
    return steps?.reduce<unknown>((parent, step) => (parent as Fields | undefined)?.[step], raw) as
      | RawPodTemplate
      | undefined;
  }
  let value: unknown = raw;
  for (const step of specPath.split('.').slice(0, -1)) value = (value as Record<string, unknown> | undefined)?.[step];
  return value as RawPodTemplate | undefined;
}

/** The template as written, with what admission and the controller add to it. */
export function resolvePod(subject: Subject, template = writtenTemplate(subject)): ResolvedPod {
  const { labels, annotations, spec: resolved } = subject.pod;
  const { namespace } = subject.object;
  const asPod = (metadata: ObjectMeta, spec: PodSpec): PodObject => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata,
    spec: withPodDefaults(spec),
  });
  if (!template?.spec) return { pod: asPod({ namespace, labels, annotations }, resolved), isWhole: false };
  const spec: PodSpec = overlaid<PodSpec>(template.spec, resolved, SPEC_FIELDS);
  for (const list of ['containers', 'initContainers'] as const) {
    const containers = spec[list]?.map((each, index) => overlaid(each, resolved[list]?.[index], CONTAINER_FIELDS));
    if (containers) spec[list] = containers;
  }
  spec.containers ??= [];
  return { pod: asPod({ ...template.metadata, namespace, labels }, spec), isWhole: true };
}

/** The container for a schema to read. */
export function readableContainer(container: Container, isWhole: boolean): object {
  return isWhole ? container : partlyKnown(picked(container, CONTAINER_FIELDS));
}

/** The pod for a schema to read. */
export function readablePod({ pod, isWhole }: ResolvedPod): object {
  if (isWhole) return pod;
  const readable = (container: Container): object => readableContainer(container, false);
  const spec = partlyKnown({
    ...picked(pod.spec, SPEC_FIELDS),
    containers: pod.spec.containers.map(readable),
    initContainers: pod.spec.initContainers?.map(readable),
  });
  return partlyKnown({ ...pod, metadata: partlyKnown(picked(pod.metadata, ['namespace', 'labels'])), spec });
}

/** The object for a schema to read, with the API's defaults. Without the whole object, only a few fields are known. */
export function readableObject({ raw, object }: Subject): object {
  if (raw) return { ...withApiDefaults(raw), metadata: { ...raw.metadata, namespace: object.namespace } };
  const scales = object.kind !== 'Pod' && object.kind !== 'Job' && object.kind !== 'CronJob';
  return partlyKnown({
    kind: shortKind(refOf(object).kind),
    metadata: partlyKnown(picked({ ...object, ...refOf(object) }, ['name', 'namespace', 'labels'])),
    spec: partlyKnown(scales ? { replicas: object.replicas } : {}),
  });
}
