import { hasNestedMounts } from '../../kube/mount-paths.js';
import { podSpec } from '../../kube/schema/pod.js';
import type { Schema } from '../../kube/schema/schema.js';
import { list, object } from '../../kube/schema/schema.js';
import type { Affinity, Container, EnvVar, PodSpec, RawContainer, RawPodSpec } from '../../kube/types.js';
import { withStated } from '../../util/extend.js';
import { type ContainerBehaviour, type ContainerSetting, projectBehaviour } from './container-behaviour.js';
import { projectMount, projectVolume } from './pod-volumes.js';

export interface ContainerFact extends Container {
  behaviour?: ContainerBehaviour;
  /** A probe or lifecycle hook names a host, which Pod Security forbids. */
  probesOtherHost?: true;
  /** The template lacks this container, and admission is expected to add it. */
  isInjected?: true;
}

/** A pod spec in Kubernetes' own shape, list positions included, without commands or values. */
export type PodSpecFact = PodSpec<ContainerFact>;

export function projectPodSpec(spec: RawPodSpec | undefined, isControlledPod: boolean): PodSpecFact {
  if (!spec) return { containers: [] };
  const keepsPaths = !!(spec.containers?.some(hasNestedMounts) || spec.initContainers?.some(hasNestedMounts));
  const app = { isControlledPod, keepsPaths };
  return withStated<PodSpecFact>(
    {
      containers: (spec.containers ?? []).map((container) => projectContainer(container, app)),
      initContainers: spec.initContainers?.map((container, initPosition) =>
        projectContainer(container, { isControlledPod, keepsPaths, initPosition }),
      ),
      volumes: spec.volumes?.map((volume) => projectVolume(volume, keepsPaths)),
      nodeName: spec.nodeName || undefined,
      nodeSelector: spec.nodeSelector,
      affinity: spec.affinity && requiredAffinity(spec.affinity),
      tolerations: spec.tolerations,
      topologySpreadConstraints: spec.topologySpreadConstraints,
      schedulerName: spec.schedulerName,
      priority: spec.priority,
      priorityClassName: spec.priorityClassName,
      preemptionPolicy: spec.preemptionPolicy,
      securityContext: spec.securityContext,
      serviceAccountName: spec.serviceAccountName || spec.serviceAccount,
      automountServiceAccountToken: spec.automountServiceAccountToken,
      imagePullSecrets: spec.imagePullSecrets,
      dnsPolicy: spec.dnsPolicy,
      restartPolicy: spec.restartPolicy,
    },
    {
      ephemeralContainers: spec.ephemeralContainers?.map((container) => projectContainer(container, app)),
      schedulingGates: spec.schedulingGates,
      schedulingGroup: spec.schedulingGroup,
      runtimeClassName: spec.runtimeClassName,
      overhead: spec.overhead,
      resources: spec.resources,
      resourceClaims: spec.resourceClaims,
      hostNetwork: spec.hostNetwork,
      hostPID: spec.hostPID,
      hostIPC: spec.hostIPC,
      hostUsers: spec.hostUsers,
      hostname: spec.hostname,
      subdomain: spec.subdomain,
      hostAliases: spec.hostAliases,
      dnsConfig: spec.dnsConfig,
      os: spec.os,
      activeDeadlineSeconds: spec.activeDeadlineSeconds,
    },
  );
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

function projectContainer(container: RawContainer, setting: ContainerSetting & { keepsPaths: boolean }): ContainerFact {
  return withStated<ContainerFact>(
    {
      name: container.name,
      image: container.image,
      imagePullPolicy: container.imagePullPolicy,
      restartPolicy: container.restartPolicy,
      ports: container.ports,
      resources: container.resources,
      env: container.env?.map(withoutValue),
      envFrom: container.envFrom,
      volumeMounts: container.volumeMounts?.map((mount) => projectMount(mount, setting.keepsPaths)),
      securityContext: container.securityContext,
      behaviour: projectBehaviour(container, setting),
    },
    {
      volumeDevices: container.volumeDevices?.map(({ name }) => ({ name })),
      terminationMessagePath: setting.keepsPaths ? container.terminationMessagePath : undefined,
      probesOtherHost: probesOtherHost(container) || undefined,
    },
  );
}

function withoutValue({ name, valueFrom }: EnvVar): EnvVar {
  return { name, valueFrom };
}

function probesOtherHost({ livenessProbe, readinessProbe, startupProbe, lifecycle }: RawContainer): boolean {
  return [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].some(
    (handler) => handler?.httpGet?.host || handler?.tcpSocket?.host,
  );
}

/** The schema of a `PodSpecFact`. */
export const podSpecFactSchema: Schema =
  podSpec.is === 'object' ? { ...podSpec, required: [['containers', list(object({}))] as const] } : podSpec;
