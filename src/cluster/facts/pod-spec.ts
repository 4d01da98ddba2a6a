import { podSpec } from '../../kube/schema/pod.js';
import type { Schema } from '../../kube/schema/schema.js';
import { list, object } from '../../kube/schema/schema.js';
import type {
  Affinity,
  Container,
  EnvVar,
  KeySource,
  PodSpec,
  RawContainer,
  RawPodSpec,
  Volume,
} from '../../kube/types.js';
import { keptAnnotations } from './annotations.js';
import { type ContainerBehaviour, type ContainerSetting, projectBehaviour } from './container-behaviour.js';

export interface ContainerFact extends Container {
  behaviour?: ContainerBehaviour;
  /** A probe or lifecycle hook names a host, which Pod Security forbids. */
  probesOtherHost?: true;
}

/** A pod spec in Kubernetes' own shape, list positions included, without commands or values. */
export type PodSpecFact = PodSpec<ContainerFact>;

const TOKEN_VOLUME = 'kube-api-access';

// Each pod's token volume has a random name, which would keep siblings from sharing one spec.
function stableVolumeName(name: string): string {
  return name.startsWith('kube-api-access-') ? TOKEN_VOLUME : name;
}

export function projectPodSpec(spec: RawPodSpec | undefined, isControlledPod: boolean): PodSpecFact {
  if (!spec) return { containers: [] };
  const app = { isControlledPod };
  return {
    containers: (spec.containers ?? []).map((container) => projectContainer(container, app)),
    initContainers: spec.initContainers?.map((container, initPosition) =>
      projectContainer(container, { isControlledPod, initPosition }),
    ),
    ephemeralContainers: spec.ephemeralContainers?.map((container) => projectContainer(container, app)),
    volumes: spec.volumes?.map(projectVolume),
    nodeName: spec.nodeName || undefined,
    nodeSelector: spec.nodeSelector,
    affinity: spec.affinity && requiredAffinity(spec.affinity),
    tolerations: spec.tolerations,
    topologySpreadConstraints: spec.topologySpreadConstraints,
    schedulerName: spec.schedulerName,
    schedulingGates: spec.schedulingGates,
    priority: spec.priority,
    priorityClassName: spec.priorityClassName,
    preemptionPolicy: spec.preemptionPolicy,
    runtimeClassName: spec.runtimeClassName,
    overhead: spec.overhead,
    resources: spec.resources,
    resourceClaims: spec.resourceClaims,
    hostNetwork: spec.hostNetwork,
    hostPID: spec.hostPID,
    hostIPC: spec.hostIPC,
    hostUsers: spec.hostUsers,
    securityContext: spec.securityContext,
    serviceAccountName: spec.serviceAccountName || spec.serviceAccount,
    automountServiceAccountToken: spec.automountServiceAccountToken,
    imagePullSecrets: spec.imagePullSecrets,
    hostname: spec.hostname,
    subdomain: spec.subdomain,
    hostAliases: spec.hostAliases,
    dnsPolicy: spec.dnsPolicy,
    dnsConfig: spec.dnsConfig,
    os: spec.os,
    restartPolicy: spec.restartPolicy,
    activeDeadlineSeconds: spec.activeDeadlineSeconds,
  };
}

function requiredAffinity({ nodeAffinity, podAffinity, podAntiAffinity }: Affinity): Affinity {
  const required = <T>(rules?: {
    requiredDuringSchedulingIgnoredDuringExecution?: T;
  }): { requiredDuringSchedulingIgnoredDuringExecution?: T } | undefined =>
    rules && { requiredDuringSchedulingIgnoredDuringExecution: rules.requiredDuringSchedulingIgnoredDuringExecution };
  return {
    nodeAffinity: required(nodeAffinity),
    podAffinity: required(podAffinity),
    podAntiAffinity: required(podAntiAffinity),
  };
}

function projectContainer(container: RawContainer, setting: ContainerSetting): ContainerFact {
  return {
    name: container.name,
    image: container.image,
    imagePullPolicy: container.imagePullPolicy,
    restartPolicy: container.restartPolicy,
    ports: container.ports,
    resources: container.resources,
    env: container.env?.map(withoutValue),
    envFrom: container.envFrom,
    volumeMounts: container.volumeMounts?.map(({ name }) => ({ name: stableVolumeName(name) })),
    volumeDevices: container.volumeDevices?.map(({ name }) => ({ name })),
    securityContext: container.securityContext,
    behaviour: projectBehaviour(container, setting),
    probesOtherHost: probesOtherHost(container) || undefined,
  };
}

function withoutValue({ name, valueFrom }: EnvVar): EnvVar {
  return { name, valueFrom };
}

function probesOtherHost({ livenessProbe, readinessProbe, startupProbe, lifecycle }: RawContainer): boolean {
  return [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].some(
    (handler) => handler?.httpGet?.host || handler?.tcpSocket?.host,
  );
}

const KEPT_WHOLE = new Set([
  'secret',
  'configMap',
  'persistentVolumeClaim',
  'image',
  'awsElasticBlockStore',
  'gcePersistentDisk',
  'iscsi',
  'rbd',
]);

// Other sources keep only their type: driver options can hold credentials.
function projectVolume(volume: Volume): Volume {
  const kept: Volume = { name: stableVolumeName(volume.name ?? '') };
  for (const source in volume) {
    if (source !== 'name' && volume[source]) kept[source] = KEPT_WHOLE.has(source) ? volume[source] : {};
  }
  const { projected, csi, ephemeral } = volume;
  if (projected) kept.projected = { sources: projected.sources?.map(projectedSource) };
  if (csi) {
    const secretProviderClass = csi.volumeAttributes?.secretProviderClass;
    kept.csi = {
      driver: csi.driver,
      nodePublishSecretRef: csi.nodePublishSecretRef,
      volumeAttributes: secretProviderClass ? { secretProviderClass } : undefined,
    };
  }
  if (ephemeral) {
    const { metadata, spec } = ephemeral.volumeClaimTemplate ?? {};
    kept.ephemeral = {
      volumeClaimTemplate: { metadata: { annotations: keptAnnotations(metadata?.annotations) }, spec },
    };
  }
  return kept;
}

interface ProjectedSource {
  secret?: KeySource;
  configMap?: KeySource;
}

function projectedSource({ secret, configMap }: ProjectedSource): ProjectedSource {
  return { secret, configMap };
}

/** The schema of a `PodSpecFact`. */
export const podSpecFactSchema: Schema =
  podSpec.is === 'object' ? { ...podSpec, required: [['containers', list(object({}))] as const] } : podSpec;
