// Models taints and tolerations: staging/src/k8s.io/api/core/v1/toleration.go and
// pkg/scheduler/framework/plugins/tainttoleration in kubernetes/kubernetes.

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

// Like Kubernetes, add-ons use keys that end in `not-ready` for their startup taints.
const CONDITION_TAINT = /^(node\.kubernetes\.io|node\.cloudprovider\.kubernetes\.io|readiness\.k8s\.io)\/|not-ready$/;

/** Whether controllers add and remove the taint as a node starts, is drained or recovers. */
export function isConditionTaint({ key }: Taint): boolean {
  return CONDITION_TAINT.test(key);
}

const STARTUP_TAINT = /(not-ready|uninitialized|network-unavailable)$|^(readiness\.k8s\.io\/|startup-taint\.)/;

/** Whether a new node has the taint until it is ready for pods. */
export function isStartupTaint({ key }: Pick<Taint, 'key'>): boolean {
  return STARTUP_TAINT.test(key);
}

export function describeTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

const CONDITIONS = new Map([
  [CORDON.key, 'cordoned'],
  ['node.kubernetes.io/not-ready', 'not ready'],
  ['node.kubernetes.io/unreachable', 'unreachable'],
  ['node.kubernetes.io/out-of-service', 'out of service'],
  ['node.kubernetes.io/network-unavailable', 'without a network'],
  ['node.kubernetes.io/memory-pressure', 'under memory pressure'],
  ['node.kubernetes.io/disk-pressure', 'under disk pressure'],
  ['node.kubernetes.io/pid-pressure', 'under PID pressure'],
]);

/** What one of Kubernetes' own taints says about a node. The text follows "the node is". */
export function conditionOf({ key }: Pick<Taint, 'key'>): string | undefined {
  return CONDITIONS.get(key);
}

const DEAD_NODE_TAINTS = new Set(
  ['unreachable', 'not-ready', 'out-of-service'].map((name) => `node.kubernetes.io/${name}`),
);

/** The node controller sets such a taint on a node whose kubelet has stopped reporting, and then evicts its pods. */
export function isDeadNodeTaint({ key, isLasting }: Taint): boolean {
  return DEAD_NODE_TAINTS.has(key) && !isLasting;
}
