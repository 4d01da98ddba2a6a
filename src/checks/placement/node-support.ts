// What a pod needs from a node's runtime and kubelet. The scheduler knows none of it.

import type { NodeFact } from '../../cluster/facts/node.js';
import { hasStarted } from '../../cluster/facts/pod.js';
import { countedIndex } from '../../cluster/indexes/definition.js';
import { kubeletVersion } from '../../cluster/version.js';
import { knownPlatforms } from '../../knowledge/platforms.js';
import { containersOf, mountedVolumeNames } from '../../kube/containers.js';
import type { Volume } from '../../kube/types.js';
import { isAtLeast, minorOf } from '../../kube/version.js';
import type { Doubt } from '../doubt.js';
import { doubtIf } from '../doubt.js';
import { presentPods } from '../subject.js';
import type { FilterContext, PodBatch } from './filter.js';

export interface NodeNeed {
  /** Relative to the pod spec, unless it is a claim's field. */
  field: string;
  cause: string;
  isMissingOn(node: NodeFact): boolean;
  /** `where` names the nodes. */
  message(where: string): string;
  shownAs: string;
  kubeletMessage: string;
  fix: string;
  doubts?(nodes: readonly NodeFact[]): readonly Doubt[];
}

/** The minor version from which kubelets refuse each in-tree volume type. Before `lockedIn`, a feature gate brings it back. */
const DROPPED_VOLUMES: Readonly<Record<string, { since: number; lockedIn?: number }>> = {
  scaleIO: { since: 22 },
  flocker: { since: 25 },
  quobyte: { since: 25 },
  storageos: { since: 25 },
  glusterfs: { since: 26 },
  cephfs: { since: 31 },
  rbd: { since: 31 },
  gitRepo: { since: 33, lockedIn: 36 },
};

export const nodeRuntimes = countedIndex(['Node'], ({ runtime }) => (runtime ? [runtime] : []));

function runtimeHandler({ pod: { spec }, subject }: PodBatch, { view }: FilterContext): NodeNeed[] {
  const handler = spec.runtimeClassName && view.getCached('RuntimeClass', '', spec.runtimeClassName)?.handler;
  if (!handler) return [];
  return [
    {
      field: `${subject.specPath}.runtimeClassName`,
      cause: `handler ${handler}`,
      isMissingOn: ({ runtimeHandlers = [] }) => runtimeHandlers.length > 0 && !runtimeHandlers.includes(handler),
      message: (where) =>
        `RuntimeClass ${spec.runtimeClassName} needs the handler ${handler}, which the runtime does not list on ${where}`,
      shownAs: 'in ContainerCreating',
      kubeletMessage: `no runtime for ${handler} is configured`,
      fix: "install the handler, or limit the RuntimeClass's scheduling to the nodes that have it",
      doubts: () => [{ code: 'may-clear', text: 'an installer may still add the handler to the nodes' }],
    },
  ];
}

function socket(
  { hostPath: { path = '', type = '' } = {} }: Volume,
  field: string,
  { declared }: FilterContext,
): NodeNeed[] {
  if (!path.endsWith('.sock')) return [];
  const owner = knownPlatforms(declared).find(({ runtimeSockets }) =>
    runtimeSockets?.includes(path.replace(/^\/var\/run\//, '/run/')),
  );
  const runsIt = ({ runtime }: NodeFact): boolean | undefined => runtime?.startsWith(`${owner?.runtime}://`);
  const need = {
    field,
    cause: `socket ${path}`,
    shownAs: 'in ContainerCreating',
    kubeletMessage: 'hostPath type check failed',
  };
  if (/^(File|Directory)$/.test(type)) {
    return [
      {
        ...need,
        isMissingOn: () => true,
        message: () => `the host path ${path} is a socket, and its type says ${type}`,
        fix: 'set the type to Socket',
        doubts: (nodes) =>
          doubtIf(!owner || !nodes.every(runsIt), 'unseen-config', 'only its name says that it is a socket'),
      },
    ];
  }
  if (type !== 'Socket' || !owner) return [];
  return [
    {
      ...need,
      isMissingOn: (node) => runsIt(node) === false,
      message: (where) => `it mounts the socket of ${owner.runtime}, which is not the runtime of ${where}`,
      fix: "mount the socket of the nodes' own runtime",
      doubts: () => [{ code: 'unseen-config', text: `${owner.runtime} may be installed beside the kubelet's runtime` }],
    },
  ];
}

function droppedVolume(type: string | undefined, field: string, { view }: FilterContext): NodeNeed[] {
  const dropped = type !== undefined && Object.hasOwn(DROPPED_VOLUMES, type) ? DROPPED_VOLUMES[type] : undefined;
  if (!dropped) return [];
  const { since, lockedIn = since } = dropped;
  const isFrom =
    (minor: number) =>
    (node: NodeFact): boolean =>
      isAtLeast(kubeletVersion(view, node), minor) === true;
  return [
    {
      field,
      cause: `volume type ${type}`,
      isMissingOn: isFrom(since),
      message: (where) => `kubelets from 1.${since} have no ${type} volumes, and that is the version on ${where}`,
      shownAs: 'in ContainerCreating',
      kubeletMessage: 'no volume plugin matched',
      fix:
        type === 'gitRepo'
          ? 'clone the repository into an emptyDir in an init container'
          : "use the storage system's CSI driver",
      doubts: (nodes) =>
        doubtIf(!nodes.every(isFrom(lockedIn)), 'unseen-config', 'a feature gate of the kubelet may turn it on again'),
    },
  ];
}

function shortImageName({ pod: { spec }, subject }: PodBatch, { view, declared }: FilterContext): NodeNeed[] {
  const refuses = (text = ''): boolean =>
    knownPlatforms(declared).some(
      ({ runtime, refusesShortImageNamesSince: since }) =>
        since && text.startsWith(`${runtime}://`) && (minorOf(text.split('://')[1]) ?? 0) >= (minorOf(since) ?? 0),
    );
  const isShort = (image = ''): boolean => /\S/.test(image) && !/^(localhost|[^/]*[.:][^/]*)\//.test(image);
  const short = containersOf(spec).find(
    ({ container }) => isShort(container.image) && container.imagePullPolicy !== 'Never',
  );
  if (!short || ![...view.index(nodeRuntimes).keys()].some(refuses)) return [];
  const { image } = short.container;
  const runs = presentPods(subject).some(
    (pod) => hasStarted(pod) && containersOf(pod.spec).some(({ container }) => container.image === image),
  );
  if (runs) return [];
  return [
    {
      field: `${subject.specPath}.${short.path}.image`,
      cause: 'short image name',
      isMissingOn: ({ runtime }) => refuses(runtime),
      message: (where) => `the image ${image} names no registry, and the runtime refuses such a name on ${where}`,
      shownAs: 'in ImageInspectError',
      kubeletMessage: 'short name mode is enforcing',
      fix: 'write the registry too, such as docker.io/',
      doubts: () => [
        { code: 'unseen-config', text: 'the nodes may have an alias for it, or only one registry to search' },
      ],
    },
  ];
}

export function nodeNeedsOf(batch: PodBatch, context: FilterContext): NodeNeed[] {
  const { spec } = batch.pod;
  const needs = runtimeHandler(batch, context);
  for (const [index, volume] of (spec.volumes ?? []).entries()) {
    const type = Object.keys(volume).find((key) => key !== 'name') ?? '';
    if (!(volume.hostPath || Object.hasOwn(DROPPED_VOLUMES, type)) || !mountedVolumeNames(spec).has(volume.name))
      continue;
    const field = `${batch.subject.specPath}.volumes[${index}]`;
    needs.push(...socket(volume, field, context), ...droppedVolume(type, field, context));
  }
  for (const { binding, field, isMounted } of batch.claims)
    if (binding.state === 'bound' && isMounted) needs.push(...droppedVolume(binding.volume.source, field, context));
  return [...needs, ...shortImageName(batch, context)];
}
