import type { LimitRangeItem } from '../../kube/limit-range.js';
import type { KubeObject, Labels, ResourceList, Toleration } from '../../kube/types.js';
import { extend } from '../../util/extend.js';
import type { FactMeta } from './meta.js';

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
  overhead?: ResourceList;
  nodeSelector?: Labels;
  tolerations?: readonly Toleration[];
}

export function projectNamespace(meta: FactMeta<'Namespace'>): NamespaceFact {
  return extend(meta, { labels: { ...meta.labels, 'kubernetes.io/metadata.name': meta.name } });
}

export function projectLimitRange(meta: FactMeta<'LimitRange'>, raw: KubeObject): LimitRangeFact {
  return extend(meta, { limits: (raw as { spec?: { limits?: LimitRangeItem[] } }).spec?.limits ?? [] });
}

interface RawQuota {
  spec?: { hard?: ResourceList; scopes?: string[]; scopeSelector?: { matchExpressions?: QuotaScope[] } };
  status?: { used?: ResourceList };
}

export function projectQuota(meta: FactMeta<'ResourceQuota'>, raw: KubeObject): QuotaFact {
  const { spec, status } = raw as RawQuota;
  const plainScopes = (spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' }));
  const scopes = [...plainScopes, ...(spec?.scopeSelector?.matchExpressions ?? [])];
  return extend(meta, { hard: spec?.hard ?? {}, used: status?.used, scopes });
}

export function projectPriorityClass(meta: FactMeta<'PriorityClass'>, raw: KubeObject): PriorityClassFact {
  const { value = 0, globalDefault, preemptionPolicy } = raw as Partial<PriorityClassFact>;
  return extend(meta, { value, globalDefault, preemptionPolicy });
}

interface RawRuntimeClass {
  overhead?: { podFixed?: ResourceList };
  scheduling?: { nodeSelector?: Labels; tolerations?: Toleration[] };
}

export function projectRuntimeClass(meta: FactMeta<'RuntimeClass'>, raw: KubeObject): RuntimeClassFact {
  const { overhead, scheduling } = raw as RawRuntimeClass;
  return extend(meta, {
    overhead: overhead?.podFixed,
    nodeSelector: scheduling?.nodeSelector,
    tolerations: scheduling?.tolerations,
  });
}
