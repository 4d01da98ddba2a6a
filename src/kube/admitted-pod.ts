// Models what the API server adds to a new Pod: pkg/apis/core/v1/defaults.go, the mutating plugins in
// plugin/pkg/admission, and pkg/registry/core/pod/strategy.go in kubernetes/kubernetes.

import { extend } from '../util/extend.js';
import { defaultPullPolicy } from './containers.js';
import { type LimitRangeItem, withLimitRangeDefaults } from './limit-range.js';
import { formatQuantity } from './quantity.js';
import { containerTotals, isPodLevelResource } from './resources.js';
import { labelValue } from './selectors.js';
import type {
  Container,
  LabelSelector,
  Labels,
  NamedReference,
  PodAffinityTerm,
  PodSpec,
  Quantity,
  Requirement,
  ResourceList,
  Toleration,
} from './types.js';

/** What admission plugins would look up for a pod. */
export interface AdmissionInputs {
  limitRanges: readonly (readonly LimitRangeItem[])[];
  accountPullSecrets?: readonly NamedReference[];
  priorityClass?: { name?: string; value: number; preemptionPolicy?: string };
  runtimeClass?: { overhead?: ResourceList; nodeSelector?: Labels; tolerations?: readonly Toleration[] };
  namespaceNodeSelector?: Labels;
  platformTolerations?: readonly Toleration[];
}

/** The PriorityClasses that the API server makes itself. */
export const SYSTEM_PRIORITIES: ReadonlyMap<string, number> = new Map([
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
]);

const DEFAULT_TOLERATIONS: readonly Toleration[] = [
  { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute' },
  { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute' },
];

/** Labels that differ between the pods of one template. */
export const PER_POD_LABELS: ReadonlySet<string> = new Set([
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
  'batch.kubernetes.io/job-completion-index',
]);

/** The spec after API defaulting and the built-in mutating plugins, in the API server's order. */
export function admittedSpec<C extends Container>(
  written: PodSpec<C>,
  labels: Labels,
  inputs: AdmissionInputs,
): PodSpec<C> {
  let spec: PodSpec<C> = {
    ...written,
    containers: written.containers.map(withContainerDefaults),
    initContainers: written.initContainers?.map(withContainerDefaults),
  };
  if (spec.resources?.limits) spec.resources = { ...spec.resources, requests: podLevelRequests(spec) };
  for (const items of inputs.limitRanges) spec = withLimitRangeDefaults(spec, items);

  const { priorityClass, runtimeClass, namespaceNodeSelector } = inputs;
  spec.serviceAccountName ||= 'default';
  if (!spec.imagePullSecrets?.length) spec.imagePullSecrets = inputs.accountPullSecrets;
  spec.priorityClassName ||= priorityClass?.name;
  spec.priority ??= priorityClass?.value;
  spec.preemptionPolicy ??= priorityClass?.preemptionPolicy;
  spec.overhead = runtimeClass?.overhead ?? spec.overhead;
  if (namespaceNodeSelector || runtimeClass?.nodeSelector) {
    spec.nodeSelector = { ...namespaceNodeSelector, ...runtimeClass?.nodeSelector, ...spec.nodeSelector };
  }
  spec.tolerations = [
    ...(spec.tolerations ?? []),
    ...DEFAULT_TOLERATIONS,
    ...(runtimeClass?.tolerations ?? []),
    ...(inputs.platformTolerations ?? []),
  ];
  return withLabelKeysFolded(spec, labels);
}

function withContainerDefaults<C extends Container>(container: C): C {
  const { resources, image = '', imagePullPolicy } = container;
  return {
    ...container,
    imagePullPolicy: imagePullPolicy || defaultPullPolicy(image),
    resources: resources?.limits
      ? { limits: resources.limits, requests: extend(resources.limits, resources.requests ?? {}) }
      : resources,
  };
}

/**
 * The pod-level requests of a pod that has pod-level limits. A missing request defaults to the containers' total. If
 * the containers do not request the resource, it defaults to the limit.
 */
function podLevelRequests(spec: PodSpec): ResourceList {
  const requests: Record<string, Quantity> = { ...spec.resources?.limits };
  for (const [name, amount] of containerTotals(spec, 'requests')) {
    if (isPodLevelResource(name) && !name.startsWith('hugepages-')) requests[name] = formatQuantity(name, amount);
  }
  return { ...requests, ...spec.resources?.requests };
}

interface KeyedRule {
  labelSelector?: LabelSelector;
  matchLabelKeys?: readonly string[];
  mismatchLabelKeys?: readonly string[];
}

function withLabelKeysFolded<C extends Container>(spec: PodSpec<C>, labels: Labels): PodSpec<C> {
  // Drops rules whose matchLabelKeys name a per-pod label. The template does not have that label, so they cannot be
  // evaluated.
  const isShared = ({ matchLabelKeys = [] }: KeyedRule): boolean =>
    !matchLabelKeys.some((key) => PER_POD_LABELS.has(key) && labelValue(labels, key) === undefined);
  const fold = <R extends KeyedRule>(rules: readonly R[] | undefined): R[] | undefined =>
    rules?.filter(isShared).map((rule) => foldLabelKeys(rule, labels));
  type Terms = { requiredDuringSchedulingIgnoredDuringExecution?: readonly PodAffinityTerm[] } | undefined;
  const foldTerms = (terms: Terms): Terms =>
    terms && {
      requiredDuringSchedulingIgnoredDuringExecution: fold(terms.requiredDuringSchedulingIgnoredDuringExecution),
    };

  const { affinity } = spec;
  spec.topologySpreadConstraints = fold(spec.topologySpreadConstraints);
  spec.affinity = affinity && {
    nodeAffinity: affinity.nodeAffinity,
    podAffinity: foldTerms(affinity.podAffinity),
    podAntiAffinity: foldTerms(affinity.podAntiAffinity),
  };
  return spec;
}

function foldLabelKeys<R extends KeyedRule>(rule: R, labels: Labels): R {
  const { labelSelector, matchLabelKeys, mismatchLabelKeys } = rule;
  if (!labelSelector || !(matchLabelKeys || mismatchLabelKeys)) return rule;
  const on = (keys: readonly string[] | undefined, operator: string): Requirement[] =>
    (keys ?? []).flatMap((key) => {
      const value = labelValue(labels, key);
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  const matchExpressions = [
    ...(labelSelector.matchExpressions ?? []),
    ...on(matchLabelKeys, 'In'),
    ...on(mismatchLabelKeys, 'NotIn'),
  ];
  return { ...rule, labelSelector: { ...labelSelector, matchExpressions } };
}

/** The spec's tolerations, plus those that the DaemonSet controller adds to its pods and uses when it picks nodes. */
export function daemonTolerations(spec: PodSpec): Toleration[] {
  const conditions = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];
  if (spec.hostNetwork) conditions.push('network-unavailable');
  const added = conditions.map((name) => ({
    key: `node.kubernetes.io/${name}`,
    operator: 'Exists',
    effect: 'NoSchedule',
  }));
  return [...(spec.tolerations ?? []), ...DEFAULT_TOLERATIONS, ...added];
}
