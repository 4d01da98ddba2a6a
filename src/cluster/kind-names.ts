/**
 * A kind that is not built in. Its name includes its group, so that Knative's Service differs from the core Service.
 */
export type CustomKind = `${string}.${string}`;

export const NODE_POOL = 'NodePool.karpenter.sh';
export const VERTICAL_AUTOSCALER = 'VerticalPodAutoscaler.autoscaling.k8s.io';
// Only some versions of Kubernetes serve these, so they are found by discovery, as custom kinds are.
export const VALIDATING_POLICY = 'ValidatingAdmissionPolicy.admissionregistration.k8s.io';
export const VALIDATING_POLICY_BINDING = 'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io';
export const MUTATING_POLICY = 'MutatingAdmissionPolicy.admissionregistration.k8s.io';
export const MUTATING_POLICY_BINDING = 'MutatingAdmissionPolicyBinding.admissionregistration.k8s.io';
export const DEVICE_CLASS = 'DeviceClass.resource.k8s.io';
export const RESOURCE_SLICE = 'ResourceSlice.resource.k8s.io';
export const RESOURCE_CLAIM = 'ResourceClaim.resource.k8s.io';
export const RESOURCE_CLAIM_TEMPLATE = 'ResourceClaimTemplate.resource.k8s.io';

export const WORKLOAD_KINDS = [
  'Deployment',
  'StatefulSet',
  'DaemonSet',
  'ReplicaSet',
  'ReplicationController',
  'Job',
  'CronJob',
] as const;

export type WorkloadKind = (typeof WORKLOAD_KINDS)[number];

/** The kinds that can control a Pod or a workload. */
export type OwnerKind = WorkloadKind | 'Pod' | 'Node' | CustomKind;

/** Whether an operator may create other objects for this kind. Kubernetes' own kinds, such as Ingress, create none. */
export function isOperatorKind(kind: string): boolean {
  return /\..+\./.test(kind) && !kind.endsWith('.k8s.io');
}

/** The kind without its group. */
export function shortKind(kind: string): string {
  return kind.split('.', 1)[0] ?? kind;
}
