// Models how the kubelet orders a pod's containers and finds their volumes:
// pkg/kubelet/kuberuntime/kuberuntime_container.go and pkg/volume/util/util.go in kubernetes/kubernetes.

import type { Container, PodSpec } from './types.js';

export interface PlacedContainer<C extends Container> {
  container: C;
  role: 'init' | 'sidecar' | 'app';
  /** Relative to the pod spec, such as `initContainers[0]`. */
  path: string;
}

export function isSidecar(initContainer: Container): boolean {
  return initContainer.restartPolicy === 'Always';
}

/** Init containers, sidecars and app containers, in the order that the kubelet starts them. */
export function containersOf<C extends Container>(spec: PodSpec<C>): PlacedContainer<C>[] {
  const all: PlacedContainer<C>[] = [];
  spec.initContainers?.forEach((container, index) => {
    all.push({ container, role: isSidecar(container) ? 'sidecar' : 'init', path: `initContainers[${index}]` });
  });
  spec.containers.forEach((container, index) => {
    all.push({ container, role: 'app', path: `containers[${index}]` });
  });
  return all;
}

/** The pull policy that the API server gives an image when none is stated. */
export function defaultPullPolicy(image: string): 'Always' | 'IfNotPresent' {
  const digestAt = image.indexOf('@');
  const name = digestAt < 0 ? image : image.slice(0, digestAt);
  const hasTag = name.lastIndexOf(':') > name.lastIndexOf('/');
  return (hasTag ? name.endsWith(':latest') : digestAt < 0) ? 'Always' : 'IfNotPresent';
}

/** The names of the volumes that some container mounts. The kubelet ignores the others. */
export function mountedVolumeNames(spec: PodSpec): Set<string> {
  const names = new Set<string>();
  for (const containers of [spec.initContainers, spec.containers, spec.ephemeralContainers]) {
    for (const container of containers ?? []) {
      for (const mount of container.volumeMounts ?? []) names.add(mount.name);
      for (const device of container.volumeDevices ?? []) names.add(device.name);
    }
  }
  return names;
}
