// Reads from the cluster's status at which step a pod is stuck, and says which findings can explain that step.

import type { Family, StartupStep } from '../checks/check.js';
import type { Finding } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import { isFinished, type PodFact } from '../cluster/facts/pod.js';
import type { PodTrouble } from '../cluster/facts/pod-status.js';
import type { AuditContext } from './types.js';

/** `unreported`: the pod has a node, and the kubelet has reported nothing about it. */
export type ObservedStep = StartupStep | 'unreported';

export interface StuckState {
  step: ObservedStep;
  /** The cluster's own message. Absent if it reports no error. */
  says?: string;
}

/** Each text follows the word "it" in a message. */
export const STEP_WORDS: Record<ObservedStep, string> = {
  creating: 'cannot create its pods',
  scheduling: 'has no node',
  rejected: 'was rejected by its node',
  unreported: 'has a node, but the kubelet has reported no status',
  mounting: 'waits for its volumes, its network or an image',
  pulling: 'cannot get an image',
  configuring: 'cannot set up a container',
  starting: 'cannot start a container',
  initializing: 'has an init container that does not complete',
  crashing: 'has a container that keeps exiting',
};

const WAITING_STEPS: readonly (readonly [StartupStep, RegExp])[] = [
  ['pulling', /Image|^RegistryUnavailable$|^SignatureValidationFailed$/],
  ['configuring', /^CreateContainerConfigError$/],
  ['starting', /^(CreateContainer|RunContainer|Pre\w+Hook|PostStartHook|Start)Error$/],
];
const REJECTION = /^(OutOf|NodeAffinity|NodePorts|TaintToleration|SysctlForbidden|PodOS|UnexpectedAdmissionError)/;
const NO_ERROR = new Set(['ContainerCreating', 'PodInitializing']);

export const familyOf = (check: string): Family | undefined => builtInCheck(check)?.family;

/** Whether a finding can be the cause at this step. For example, a missing Secret is not why a pod has no node. */
export function explains({ check, field }: Finding, step: ObservedStep): boolean {
  const { family, blocksAt = [] } = builtInCheck(check) ?? {};
  if (step === 'unreported') return family !== undefined && family !== 'creation';
  // The kubelet reads a container's environment only after it has mounted the volumes.
  return blocksAt.includes(step) && !(step === 'mounting' && /\.env(From)?\[/.test(field));
}

export function quoted({ reason, message }: Pick<PodTrouble, 'reason' | 'message'>): string {
  return message ? `${reason}: ${message}` : reason;
}

/**
 * The kubelet's message, if it rejected the pod. Such a pod has failed permanently, and its controller makes another.
 */
export function rejectionOf({ status }: PodFact): string | undefined {
  const trouble = status.phase === 'Failed' ? status.troubles?.[0] : undefined;
  const isRejection = trouble && (REJECTION.test(trouble.reason) || trouble.message?.startsWith('Pod was rejected'));
  return isRejection ? quoted(trouble) : undefined;
}

/** Empty for a pod that is ready, finished or gated. A pod's containers may be stuck at different steps. */
export function stuckStatesOf(pod: PodFact, context: AuditContext): StuckState[] {
  const { ready, phase, troubles = [] } = pod.status;
  if (ready || isFinished(pod) || pod.spec.schedulingGates?.length) return [];
  if (!pod.nodeName) return [{ step: 'scheduling', says: joined([...troubles, ...claimWarnings(pod, context)]) }];
  const warnings = context.warningsAbout(pod);
  const failing = WAITING_STEPS.flatMap(([step, reasons]) => {
    const own = troubles.filter(({ container, reason }) => container && reasons.test(reason));
    return own.length > 0 ? [{ step, says: joined(own.map((trouble) => withCause(trouble, pod, context))) }] : [];
  });
  if (failing.length > 0) return failing;
  const errors = troubles.filter(({ reason }) => !NO_ERROR.has(reason));
  const crashes = errors.filter(({ reason }) => reason === 'CrashLoopBackOff');
  if (phase !== undefined && phase !== 'Pending')
    return crashes.length ? [{ step: 'crashing', says: joined(crashes) }] : [];
  if (troubles.length === 0) return [{ step: 'unreported' }];
  const idle = troubles.length - errors.length;
  const hasBegun = idle < pod.spec.containers.length + (pod.spec.initContainers?.length ?? 0);
  if (hasBegun && pod.spec.initContainers?.length) return [{ step: 'initializing', says: joined(errors) }];
  return [{ step: 'mounting', says: joined([...errors, ...warnings]) }];
}

/** Adds the cause of an ImagePullBackOff from an Event, because older kubelets leave it out of the pod's status. */
export function withCause(trouble: PodTrouble, pod: PodFact, { warningsAbout }: AuditContext): PodTrouble {
  if (trouble.reason !== 'ImagePullBackOff' || trouble.message?.includes('ErrImagePull')) return trouble;
  const cause = warningsAbout(pod).find(({ message }) => message.startsWith(`Failed to pull image "${trouble.image}"`));
  return cause ? { ...trouble, message: cause.message } : trouble;
}

function claimWarnings({ name: podName, namespace, spec }: PodFact, context: AuditContext): PodTrouble[] {
  return (spec.volumes ?? []).flatMap((volume) => {
    const name = volume.ephemeral ? `${podName}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
    return name ? context.warningsAbout({ kind: 'PersistentVolumeClaim', namespace, name }) : [];
  });
}

function joined(troubles: readonly PodTrouble[]): string | undefined {
  return [...new Set(troubles.map(quoted))].join('; ') || undefined;
}
