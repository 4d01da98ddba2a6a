import { parseInt64 } from './selectors.js';
import type { Taint, Toleration } from './types.js';

export const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false;
  if (toleration.key && toleration.key !== taint.key) return false;
  switch (toleration.operator || 'Equal') {
    case 'Exists':
      return true;
    case 'Equal':
      return (toleration.value ?? '') === (taint.value ?? '');
    case 'Gt':
    case 'Lt': {
      const actual = parseInt64(taint.value);
      const bound = parseInt64(toleration.value);
      if (actual === undefined || bound === undefined) return false;
      return toleration.operator === 'Gt' ? actual > bound : actual < bound;
    }
    default:
      return false;
  }
}

/** Whether the taint keeps a pod with these tolerations from being scheduled. */
export function isUntolerated(taint: Taint, tolerations: readonly Toleration[] | undefined): boolean {
  if (taint.effect === 'PreferNoSchedule') return false;
  return !tolerations?.some((toleration) => tolerates(toleration, taint));
}

// Set and lifted by controllers as nodes start, drain or recover.
const TRANSIENT_TAINTS = [
  /^node\.kubernetes\.io\//,
  /^node\.cloudprovider\.kubernetes\.io\//,
  /^(ToBeDeletedByClusterAutoscaler|DeletionCandidateOfClusterAutoscaler)$/,
  /^(startup|status|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\//,
  /^karpenter\.sh\/(disrupted|disruption|unregistered)$/,
  /^node\.cluster\.x-k8s\.io\/uninitialized$/,
  /^aws-node-termination-handler\//,
  /^cloud\.google\.com\/impending-node-termination$/,
  /^readiness\.k8s\.io\//,
  /not-ready$/,
];

/** Whether the taint usually goes away by itself. */
export function isTransientTaint(taint: Taint): boolean {
  return TRANSIENT_TAINTS.some((pattern) => pattern.test(taint.key));
}

export function describeTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}
