import { BUILT_IN_PRODUCERS } from '../knowledge/producers.js';
import { NAMED_KINDS } from '../knowledge/references.js';
import { BUILT_IN_WORKLOADS } from '../knowledge/workloads.js';
import { bindingKind, roleKind, SERVICE_ACCOUNT_KIND } from './facts/access.js';
import {
  LIMIT_RANGE_KIND,
  NAMESPACE_KIND,
  PRIORITY_CLASS_KIND,
  QUOTA_KIND,
  RUNTIME_CLASS_KIND,
} from './facts/admission.js';
import { CONFIG_MAP_KIND, SECRET_KIND } from './facts/config.js';
import {
  DEVICE_CLASS_KIND,
  RESOURCE_CLAIM_KIND,
  RESOURCE_CLAIM_TEMPLATE_KIND,
  RESOURCE_SLICE_KIND,
} from './facts/devices.js';
import { DISRUPTION_BUDGET_KIND } from './facts/disruption-budget.js';
import { NODE_KIND } from './facts/node.js';
import { NODE_POOL_KIND } from './facts/node-pool.js';
import { POD_KIND } from './facts/pod.js';
import { HORIZONTAL_AUTOSCALER_KIND, VERTICAL_AUTOSCALER_KIND } from './facts/pod-autoscalers.js';
import { SERVICE_KIND } from './facts/service.js';
import {
  CLAIM_KIND,
  CSI_DRIVER_KIND,
  CSI_NODE_KIND,
  STORAGE_CAPACITY_KIND,
  STORAGE_CLASS_KIND,
  VOLUME_KIND,
} from './facts/storage.js';
import { admissionPolicyKind, policyBindingKind, webhookConfigurationKind } from './facts/webhooks.js';
import { CONTROLLER_REVISION_KIND, WORKLOAD_DESCRIPTORS } from './facts/workload-kinds.js';
import type { KindDescriptor } from './kind-descriptor.js';
import { clusterWide, namespaced } from './kind-descriptor.js';
import type { CustomKind } from './kind-names.js';
import {
  DEVICE_CLASS,
  MUTATING_POLICY,
  MUTATING_POLICY_BINDING,
  NODE_POOL,
  RESOURCE_CLAIM,
  RESOURCE_CLAIM_TEMPLATE,
  RESOURCE_SLICE,
  VALIDATING_POLICY,
  VALIDATING_POLICY_BINDING,
  VERTICAL_AUTOSCALER,
} from './kind-names.js';

/** The built-in kinds that the view holds. */
export const BUILT_IN_KINDS = {
  Namespace: NAMESPACE_KIND,
  Node: NODE_KIND,
  Pod: POD_KIND,
  ...WORKLOAD_DESCRIPTORS,
  ControllerRevision: CONTROLLER_REVISION_KIND,
  Secret: SECRET_KIND,
  ConfigMap: CONFIG_MAP_KIND,
  ServiceAccount: SERVICE_ACCOUNT_KIND,
  Service: SERVICE_KIND,
  PersistentVolumeClaim: CLAIM_KIND,
  PersistentVolume: VOLUME_KIND,
  StorageClass: STORAGE_CLASS_KIND,
  CSIDriver: CSI_DRIVER_KIND,
  CSINode: CSI_NODE_KIND,
  CSIStorageCapacity: STORAGE_CAPACITY_KIND,
  LimitRange: LIMIT_RANGE_KIND,
  ResourceQuota: QUOTA_KIND,
  PriorityClass: PRIORITY_CLASS_KIND,
  RuntimeClass: RUNTIME_CLASS_KIND,
  PodDisruptionBudget: DISRUPTION_BUDGET_KIND,
  HorizontalPodAutoscaler: HORIZONTAL_AUTOSCALER_KIND,
  MutatingWebhookConfiguration: webhookConfigurationKind('MutatingWebhookConfiguration'),
  ValidatingWebhookConfiguration: webhookConfigurationKind('ValidatingWebhookConfiguration'),
  Role: roleKind(namespaced('rbac.authorization.k8s.io/v1', 'roles')),
  RoleBinding: bindingKind(namespaced('rbac.authorization.k8s.io/v1', 'rolebindings')),
  ClusterRole: roleKind(clusterWide('rbac.authorization.k8s.io/v1', 'clusterroles')),
  ClusterRoleBinding: bindingKind(clusterWide('rbac.authorization.k8s.io/v1', 'clusterrolebindings')),
} as const;

/** The custom kinds that have a fact of their own. Discovery gives the version that a cluster serves. */
const DESCRIBED_CUSTOM_KINDS = {
  [NODE_POOL]: NODE_POOL_KIND,
  [DEVICE_CLASS]: DEVICE_CLASS_KIND,
  [RESOURCE_SLICE]: RESOURCE_SLICE_KIND,
  [RESOURCE_CLAIM]: RESOURCE_CLAIM_KIND,
  [RESOURCE_CLAIM_TEMPLATE]: RESOURCE_CLAIM_TEMPLATE_KIND,
  [VERTICAL_AUTOSCALER]: VERTICAL_AUTOSCALER_KIND,
  [VALIDATING_POLICY]: admissionPolicyKind<typeof VALIDATING_POLICY>('validatingadmissionpolicies'),
  [VALIDATING_POLICY_BINDING]: policyBindingKind<typeof VALIDATING_POLICY_BINDING>('validatingadmissionpolicybindings'),
  [MUTATING_POLICY]: admissionPolicyKind<typeof MUTATING_POLICY>('mutatingadmissionpolicies'),
  [MUTATING_POLICY_BINDING]: policyBindingKind<typeof MUTATING_POLICY_BINDING>('mutatingadmissionpolicybindings'),
} as const;

const DESCRIBED_KINDS = { ...BUILT_IN_KINDS, ...DESCRIBED_CUSTOM_KINDS };

export type DescribedKinds = typeof DESCRIBED_KINDS;

export type BuiltInKind = keyof typeof BUILT_IN_KINDS;

export type Kind = BuiltInKind | CustomKind;

/** The custom kinds that a live view follows if the cluster serves them, each with its plural name. */
export const FOLLOWED_CUSTOM_KINDS: ReadonlyMap<CustomKind, string> = new Map([
  ...Object.entries(DESCRIBED_CUSTOM_KINDS).map(([kind, { plural }]) => [kind as CustomKind, plural] as const),
  ...[...NAMED_KINDS, ...BUILT_IN_WORKLOADS].map(({ kind, resource }) => [kind, resource] as const),
  ...BUILT_IN_PRODUCERS.flatMap(({ kind, resource }) =>
    kind && resource ? [[kind as CustomKind, resource] as const] : [],
  ),
]);

export const FOLLOWED_KINDS: readonly Kind[] = [
  ...(Object.keys(BUILT_IN_KINDS) as BuiltInKind[]),
  ...FOLLOWED_CUSTOM_KINDS.keys(),
];

const CLUSTER_WIDE_CUSTOM_KINDS = new RegExp(
  '^(Cluster[A-Z]\\w*\\.(?!cluster\\.x-k8s)|\\w+NodeClass\\.|ComputeClass\\.|' +
    'CustomResourceDefinition\\.|APIService\\.|IngressClass\\.|GatewayClass\\.|Bundle\\.trust|' +
    '\\w+\\.admissionregistration\\.k8s\\.io$|Volume(Attachment|SnapshotClass|AttributesClass)\\.)',
);

export function descriptorOf(kind: string): KindDescriptor | undefined {
  return Object.hasOwn(DESCRIBED_KINDS, kind) ? DESCRIBED_KINDS[kind as keyof DescribedKinds] : undefined;
}

export function isBuiltIn(kind: string): kind is BuiltInKind {
  return Object.hasOwn(BUILT_IN_KINDS, kind);
}

/** Custom kinds are assumed to be namespaced, except for some well-known ones. */
export function isNamespaced(kind: Kind): boolean {
  return descriptorOf(kind)?.namespaced ?? !CLUSTER_WIDE_CUSTOM_KINDS.test(kind);
}

function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

/**
 * The kind under which the view stores an object. An old API version of a built-in kind counts as the current version.
 */
export function kindOf({ apiVersion, kind }: { apiVersion?: string; kind: string }): Kind {
  if (isBuiltIn(kind)) {
    const current = BUILT_IN_KINDS[kind].apiVersion;
    if (!apiVersion || apiVersion === current) return kind;
    if (groupOf(apiVersion) === groupOf(current) || groupOf(apiVersion) === 'extensions') return kind;
  }
  return `${kind}.${groupOf(apiVersion ?? '') || 'core'}`;
}
