import { thousandths } from '../../kube/quantity.js';
import { isExtendedResource } from '../../kube/resources.js';
import { conditions, taints } from '../../kube/schema/common.js';
import { boolean, each, list, object, quantities, string, strings } from '../../kube/schema/schema.js';
import { CORDON } from '../../kube/taints.js';
import type { KubeObject, ResourceList, Taint } from '../../kube/types.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { clusterWide, factSchema } from '../kind-descriptor.js';
import { type FactMeta, withMeta } from './meta.js';

export interface NodeFact extends FactMeta<'Node'> {
  /** A cordon is listed as its taint. */
  taints: readonly Taint[];
  /** Absent when the source left the status out. */
  allocatable?: ResourceList;
  /** The extended resources of which not all is allocatable, because some of their devices are unhealthy. */
  capacity?: ResourceList;
  os?: string;
  architecture?: string;
  /** Such as `containerd://2.1.0`. */
  runtime?: string;
  /** The handlers that the runtime offers to RuntimeClasses. Older runtimes do not report them. */
  runtimeHandlers?: readonly string[];
  /** Such as `Talos (v1.11.5)`. */
  osImage?: string;
  /** Such as `v1.34.3`. */
  kubeletVersion?: string;
  /** Some of the cached images: the kubelet lists 50 at most. */
  images?: readonly string[];
}

interface RawNode {
  spec?: { taints?: Taint[]; unschedulable?: boolean };
  status?: {
    allocatable?: ResourceList;
    capacity?: ResourceList;
    nodeInfo?: {
      operatingSystem?: string;
      architecture?: string;
      containerRuntimeVersion?: string;
      kubeletVersion?: string;
      osImage?: string;
    };
    runtimeHandlers?: { name?: string }[];
    images?: { names?: string[] }[];
  };
}

function partlyAllocatable({ allocatable, capacity = {} }: RawNode['status'] = {}): ResourceList | undefined {
  const entries = Object.entries(capacity).filter(
    ([name, amount]) => allocatable && isExtendedResource(name) && thousandths(allocatable[name]) < thousandths(amount),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function projectNode(meta: FactMeta<'Node'>, raw: KubeObject): NodeFact {
  const { spec, status } = raw as RawNode;
  const taints: Taint[] = (spec?.taints ?? []).map(({ key, value, effect }) => ({ key, value, effect }));
  if (spec?.unschedulable && !taints.some((taint) => taint.key === CORDON.key))
    taints.unshift({ ...CORDON, isImplied: true });
  return withMeta(meta, {
    taints,
    allocatable: status?.allocatable ?? status?.capacity,
    capacity: partlyAllocatable(status),
    os: status?.nodeInfo?.operatingSystem || meta.labels['kubernetes.io/os'],
    architecture: status?.nodeInfo?.architecture || meta.labels['kubernetes.io/arch'],
    runtime: status?.nodeInfo?.containerRuntimeVersion || undefined,
    runtimeHandlers: status?.runtimeHandlers?.map(({ name }) => name ?? ''),
    osImage: status?.nodeInfo?.osImage || undefined,
    kubeletVersion: status?.nodeInfo?.kubeletVersion || undefined,
    images: status?.images?.flatMap((image) => image.names ?? []),
  });
}

export const NODE_KIND: KindDescriptor<NodeFact> = {
  ...clusterWide('v1', 'nodes'),
  project: projectNode,
  objectFields: {
    spec: object({ taints, unschedulable: boolean, providerID: string }),
    status: object({
      ...each('allocatable capacity', quantities),
      conditions,
      nodeInfo: object(each('operatingSystem architecture containerRuntimeVersion kubeletVersion osImage', string)),
      runtimeHandlers: list(object({ name: string })),
      images: list(object({ names: strings })),
    }),
  },
  factSchema: factSchema(
    {
      ...each('allocatable capacity', quantities),
      ...each('images runtimeHandlers', strings),
      ...each('os architecture runtime kubeletVersion osImage', string),
    },
    { taints },
  ),
};
