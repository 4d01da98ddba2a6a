import type { Check } from './check.js';
import { admissionRefused } from './creation/admission-refused.js';
import { invalidPod } from './creation/invalid-pod.js';
import { limitRangeViolation } from './creation/limit-range-violation.js';
import { podSecurityViolation } from './creation/pod-security-violation.js';
import { quotaExceeded } from './creation/quota-exceeded.js';
import { imageNeverPulled } from './images/image-never-pulled.js';
import { imageNotFound } from './images/image-not-found.js';
import { imagePlatformMismatch } from './images/image-platform-mismatch.js';
import { imagePullDenied } from './images/image-pull-denied.js';
import { invalidImageName } from './images/invalid-image-name.js';
import { untrustedRegistry } from './images/untrusted-registry.js';
import { evictionBlocked } from './placement/eviction-blocked.js';
import { hostPortConflict } from './placement/host-port-conflict.js';
import { insufficientResources } from './placement/insufficient-resources.js';
import { noMatchingNode } from './placement/no-matching-node.js';
import { podAffinity } from './placement/pod-affinity.js';
import { preemptsWorkload } from './placement/preempts-workload.js';
import { rolloutDeadlock } from './placement/rollout-deadlock.js';
import { topologySpread } from './placement/topology-spread.js';
import { unknownScheduler } from './placement/unknown-scheduler.js';
import { unsupportedOnNode } from './placement/unsupported-on-node.js';
import { untoleratedTaint } from './placement/untolerated-taint.js';
import { deletingInUse } from './references/deleting-in-use.js';
import { missingClaim } from './references/missing-claim.js';
import { missingClass } from './references/missing-class.js';
import { missingConfigMap } from './references/missing-config-map.js';
import { missingKey } from './references/missing-key.js';
import { missingObject } from './references/missing-object.js';
import { missingSecret } from './references/missing-secret.js';
import { missingServiceAccount } from './references/missing-service-account.js';
import { wrongApplyOrder } from './references/wrong-apply-order.js';
import { endlessInitWait } from './startup/endless-init-wait.js';
import { forbiddenSysctl } from './startup/forbidden-sysctl.js';
import { invalidCommand } from './startup/invalid-command.js';
import { memoryLimitTooLow } from './startup/memory-limit-too-low.js';
import { runAsNonRoot } from './startup/run-as-non-root.js';
import { missingCsiDriver } from './volumes/missing-csi-driver.js';
import { mountConflict } from './volumes/mount-conflict.js';
import { unboundClaim } from './volumes/unbound-claim.js';
import { volumeAttachLimit } from './volumes/volume-attach-limit.js';
import { volumeInUse } from './volumes/volume-in-use.js';
import { volumeZoneConflict } from './volumes/volume-zone-conflict.js';

/** Every built-in check. Node filters run in this order: selectors first, then in the order of scheduler plugins. */
export const CHECKS = [
  noMatchingNode,
  untoleratedTaint,
  hostPortConflict,
  insufficientResources,
  volumeInUse,
  volumeAttachLimit,
  unboundClaim,
  volumeZoneConflict,
  topologySpread,
  podAffinity,
  unsupportedOnNode,
  unknownScheduler,
  rolloutDeadlock,
  evictionBlocked,
  preemptsWorkload,
  missingCsiDriver,
  mountConflict,
  missingSecret,
  missingConfigMap,
  missingKey,
  missingClaim,
  missingServiceAccount,
  missingClass,
  missingObject,
  wrongApplyOrder,
  deletingInUse,
  quotaExceeded,
  limitRangeViolation,
  podSecurityViolation,
  invalidPod,
  admissionRefused,
  untrustedRegistry,
  imageNotFound,
  imagePullDenied,
  imagePlatformMismatch,
  invalidImageName,
  imageNeverPulled,
  endlessInitWait,
  runAsNonRoot,
  memoryLimitTooLow,
  forbiddenSysctl,
  invalidCommand,
] as const;

export type CheckId = (typeof CHECKS)[number]['id'];

/**
 * The ids of the checks that were added after the first release. A stored policy may have a rule with such an id. That
 * rule then takes the place of the check.
 */
export const LATER_CHECK_IDS: readonly string[] = [
  'eviction-blocked',
  'preempts-workload',
  'mount-conflict',
  'unsupported-on-node',
  'invalid-command',
  'missing-object',
  'admission-refused',
];

const BY_ID: ReadonlyMap<string, Check<CheckId>> = new Map(CHECKS.map((check) => [check.id, check]));

/** Undefined for a policy's own rule, and for `unexplained`. */
export function builtInCheck(id: string): Check<CheckId> | undefined {
  return BY_ID.get(id);
}
