import type { LimitRangeItem } from '../../kube/limit-range.js';
import { phase, tolerations } from '../../kube/schema/common.js';
import {
  boolean,
  each,
  integer,
  list,
  object,
  quantities,
  string,
  stringMap,
  strings,
} from '../../kube/schema/schema.js';
import type { KubeObject, Labels, ResourceList, Toleration } from '../../kube/types.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { clusterWide, factSchema, namespaced } from '../kind-descriptor.js';
import { type FactMeta, withMeta } from './meta.js';

export type NamespaceFact = FactMeta<'Namespace'>;

export interface LimitRangeFact extends FactMeta<'LimitRange'> {
  limits: readonly LimitRangeItem[];
}

export interface QuotaScope {
  scopeName: string;
  operator: string;
  values?: readonly string[];
}

export interface QuotaFact extends FactMeta<'ResourceQuota'> {
  hard: ResourceList;
  used?: ResourceList;
  scopes: readonly QuotaScope[];
}

export interface PriorityClassFact extends FactMeta<'PriorityClass'> {
  value: number;
  globalDefault?: boolean;
  preemptionPolicy?: string;
}

export interface RuntimeClassFact extends FactMeta<'RuntimeClass'> {
  handler?: string;
  overhead?: ResourceList;
  nodeSelector?: Labels;
  tolerations?: readonly Toleration[];
}

function projectNamespace(meta: FactMeta<'Namespace'>): NamespaceFact {
  return withMeta(meta, { labels: { ...meta.labels, 'kubernetes.io/metadata.name': meta.name } });
}

function projectLimitRange(meta: FactMeta<'LimitRange'>, raw: KubeObject): LimitRangeFact {
  return withMeta(meta, { limits: (raw as { spec?: { limits?: LimitRangeItem[] } }).spec?.limits ?? [] });
}

interface RawQuota {
  spec?: { hard?: ResourceList; scopes?: string[]; scopeSelector?: { matchExpressions?: QuotaScope[] } };
  status?: { used?: ResourceList };
}

function projectQuota(meta: FactMeta<'ResourceQuota'>, raw: KubeObject): QuotaFact {
  const { spec, status } = raw as RawQuota;
  const plainScopes = (spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' }));
  const scopes = [...plainScopes, ...(spec?.scopeSelector?.matchExpressions ?? [])];
  return withMeta(meta, { hard: spec?.hard ?? {}, used: status?.used, scopes });
}

function projectPriorityClass(meta: FactMeta<'PriorityClass'>, raw: KubeObject): PriorityClassFact {
  const { value = 0, globalDefault, preemptionPolicy } = raw as Partial<PriorityClassFact>;
  return withMeta(meta, { value, globalDefault, preemptionPolicy });
}

interface RawRuntimeClass {
  handler?: string;
  overhead?: { podFixed?: ResourceList };
  scheduling?: { nodeSelector?: Labels; tolerations?: Toleration[] };
}

function projectRuntimeClass(meta: FactMeta<'RuntimeClass'>, raw: KubeObject): RuntimeClassFact {
  const { handler, overhead, scheduling } = raw as RawRuntimeClass;
  return withMeta(meta, {
    handler,
    overhead: overhead?.podFixed,
    nodeSelector: scheduling?.nodeSelector,
    tolerations: scheduling?.tolerations,
  });
}

const limit = object(each('min max default defaultRequest maxLimitRequestRatio', quantities), { type: string });

export const NAMESPACE_KIND: KindDescriptor<NamespaceFact> = {
  ...clusterWide('v1', 'namespaces'),
  project: projectNamespace,
  objectFields: { status: phase },
  factSchema: factSchema(),
};

export const LIMIT_RANGE_KIND: KindDescriptor<LimitRangeFact> = {
  ...namespaced('v1', 'limitranges'),
  project: projectLimitRange,
  objectFields: {
    spec: object({
      limits: list(object(each('min max default defaultRequest maxLimitRequestRatio', quantities), { type: string })),
    }),
  },
  factSchema: factSchema({}, { limits: list(limit) }),
};

export const QUOTA_KIND: KindDescriptor<QuotaFact> = {
  ...namespaced('v1', 'resourcequotas'),
  project: projectQuota,
  objectFields: {
    spec: object({
      hard: quantities,
      scopes: strings,
      scopeSelector: object({
        matchExpressions: list(object({ values: strings }, each('scopeName operator', string))),
      }),
    }),
    status: object({ used: quantities }),
  },
  factSchema: factSchema(
    { used: quantities },
    { hard: quantities, scopes: list(object({ values: strings }, each('scopeName operator', string))) },
  ),
};

export const PRIORITY_CLASS_KIND: KindDescriptor<PriorityClassFact> = {
  ...clusterWide('scheduling.k8s.io/v1', 'priorityclasses'),
  project: projectPriorityClass,
  objectFields: { value: integer, globalDefault: boolean, preemptionPolicy: string },
  factSchema: factSchema({ globalDefault: boolean, preemptionPolicy: string }, { value: integer }),
};

export const RUNTIME_CLASS_KIND: KindDescriptor<RuntimeClassFact> = {
  ...clusterWide('node.k8s.io/v1', 'runtimeclasses'),
  project: projectRuntimeClass,
  objectFields: {
    handler: string,
    overhead: object({ podFixed: quantities }),
    scheduling: object({ nodeSelector: stringMap, tolerations }),
  },
  factSchema: factSchema({ handler: string, overhead: quantities, nodeSelector: stringMap, tolerations }),
};
