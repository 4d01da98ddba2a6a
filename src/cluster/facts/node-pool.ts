import { metadata, requirements, taints } from '../../kube/schema/common.js';
import { each, object, quantities, stringMap } from '../../kube/schema/schema.js';
import type { KubeObject, Labels, Requirement, ResourceList, Taint } from '../../kube/types.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { clusterWide, factSchema } from '../kind-descriptor.js';
import type { NODE_POOL } from '../kind-names.js';
import { type FactMeta, withMeta } from './meta.js';

/** A Karpenter NodePool: the nodes that could be added. */
export interface NodePoolFact extends FactMeta<typeof NODE_POOL> {
  nodeLabels?: Labels;
  requirements: readonly Requirement[];
  taints: readonly Taint[];
  startupTaints?: readonly Taint[];
  limits?: ResourceList;
  used?: ResourceList;
  /** The NodePool adds no node for a pending pod, because it is not ready or has a fixed size. */
  isDormant?: true;
}

interface RawNodePool {
  spec?: {
    replicas?: number;
    limits?: ResourceList;
    template?: {
      metadata?: { labels?: Labels };
      spec?: { requirements?: Requirement[]; taints?: Taint[]; startupTaints?: Taint[] };
    };
  };
  status?: { resources?: ResourceList; conditions?: { type: string; status: string }[] };
}

function projectNodePool(meta: FactMeta<typeof NODE_POOL>, raw: KubeObject): NodePoolFact {
  const { spec, status } = raw as RawNodePool;
  const node = spec?.template;
  const isUnready = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'False');
  return withMeta(meta, {
    nodeLabels: node?.metadata?.labels,
    requirements: node?.spec?.requirements ?? [],
    taints: node?.spec?.taints ?? [],
    startupTaints: node?.spec?.startupTaints,
    limits: spec?.limits,
    used: status?.resources,
    isDormant: isUnready || spec?.replicas !== undefined || undefined,
  });
}

export const NODE_POOL_KIND: KindDescriptor<NodePoolFact> = {
  ...clusterWide('karpenter.sh/v1', 'nodepools'),
  project: projectNodePool,
  objectFields: {
    spec: object({
      limits: quantities,
      template: object({ metadata, spec: object({ requirements, ...each('taints startupTaints', taints) }) }),
    }),
    status: object({ resources: quantities }),
  },
  factSchema: factSchema(
    { nodeLabels: stringMap, startupTaints: taints, ...each('limits used', quantities) },
    { requirements, taints },
  ),
};
