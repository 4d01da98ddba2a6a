import type { ResourceList, Resources } from '../../kube/types.js';

/** What the cluster says about a pod that has not started. Absent on healthy pods. */
export interface PodTrouble {
  /** The waiting container, if the problem belongs to one container. */
  container?: string;
  image?: string;
  reason: string;
  message?: string;
}

type ContainerState = Partial<Record<'waiting' | 'terminated', { reason?: string; message?: string }>>;

interface ContainerStatus {
  name: string;
  image?: string;
  imageID?: string;
  resources?: Resources;
  allocatedResources?: ResourceList;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface RawPodStatus {
  phase?: string;
  reason?: string;
  message?: string;
  /** Before Kubernetes 1.33, the state of an in-place resize. Later versions use conditions. */
  resize?: string;
  conditions?: { type: string; status: string; reason?: string; message?: string }[];
  initContainerStatuses?: ContainerStatus[];
  containerStatuses?: ContainerStatus[];
}

export interface PodStatusFact {
  phase?: string;
  ready: boolean;
  troubles?: readonly PodTrouble[];
  /** The pod's images that its node has already pulled, as the container runtime names them. */
  images?: readonly string[];
}

export function projectPodStatus(status: RawPodStatus | undefined): PodStatusFact {
  const ready = status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
  const troubles = ready || !status ? [] : troublesOf(status);
  return { phase: status?.phase, ready, troubles: troubles.length ? troubles : undefined, images: imagesOf(status) };
}

function imagesOf(status: RawPodStatus | undefined): string[] | undefined {
  let images: string[] | undefined;
  for (const statuses of [status?.initContainerStatuses, status?.containerStatuses]) {
    for (const { image, imageID, state } of statuses ?? []) {
      // While the pull of a changed image fails, the status shows the new image's name with the old image's ID.
      if (!image || !imageID || (state?.waiting && state.waiting.reason !== 'CrashLoopBackOff')) continue;
      images ??= [];
      images.push(image.startsWith('sha256:') ? imageID : image);
    }
  }
  return images;
}

function troublesOf(status: RawPodStatus): PodTrouble[] {
  const troubles: PodTrouble[] = [];
  if (status.reason) troubles.push({ reason: status.reason, message: status.message });
  const unscheduled = status.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  if (unscheduled) troubles.push({ reason: unscheduled.reason ?? 'Unschedulable', message: unscheduled.message });
  for (const { name, image, state, lastState } of [
    ...(status.initContainerStatuses ?? []),
    ...(status.containerStatuses ?? []),
  ]) {
    // A container that the runtime cannot start goes through the same back-off as one that crashes.
    const ended = state?.waiting?.reason === 'CrashLoopBackOff' ? lastState?.terminated : state?.terminated;
    const { reason, message } = (ended?.reason === 'StartError' ? ended : state?.waiting) ?? {};
    if (reason) troubles.push({ container: name, image, reason, message });
  }
  return troubles;
}
