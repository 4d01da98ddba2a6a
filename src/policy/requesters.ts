import type { FactMeta } from '../cluster/facts/meta.js';
import type { AdmissionRequest } from './decision.js';
import type { Policy } from './policy.js';

const SERVICE_ACCOUNT = 'system:serviceaccount:';
// Matches the namespace or name of an autoscaler's ServiceAccount: the HPA, KEDA, Knative, Kueue and any `*-scaler`.
const AUTOSCALER = /scaler|autoscaling|\bkeda\b|\bkueue\b|\bknative-serving\b/;
// Without per-controller credentials, the HPA and the garbage collector both act as the controller manager.
const CONTROLLER_MANAGER = 'system:kube-controller-manager';
export const GARBAGE_COLLECTORS = new Set([
  CONTROLLER_MANAGER,
  `${SERVICE_ACCOUNT}kube-system:generic-garbage-collector`,
  `${SERVICE_ACCOUNT}kube-system:namespace-controller`,
]);

/** Why no policy may deny this request: nobody would read the denial, and it would be retried for ever. */
export function reasonNeverToDeny(policy: Policy, request: AdmissionRequest): string | undefined {
  const { username } = request.user;
  if (request.operation === 'DELETE' && GARBAGE_COLLECTORS.has(username))
    return "Kubernetes' own clean-up is never denied";
  const isAutoscaler =
    policy.isDeclaredAutoscaler(username) ||
    (username.startsWith(SERVICE_ACCOUNT) && AUTOSCALER.test(username)) ||
    (username === CONTROLLER_MANAGER && request.subResource === 'scale');
  return isAutoscaler ? 'an autoscaler is never denied' : undefined;
}

const TOOL_KEYS = /^(meta\.helm\.sh\/|helm\.sh\/|\w+\.toolkit\.fluxcd\.io\/|argocd\.argoproj\.io\/|spark-(role|app))/;
const TOOL_NAMES = /^(helm|tiller|flux|argo|spark)/i;

/** Whether a person creates this bare Pod by hand. If so, no other object is about to be applied with it. */
export function isManualPod({ kind, controller, labels, annotations }: FactMeta, request: AdmissionRequest): boolean {
  return (
    kind === 'Pod' &&
    !controller &&
    request.operation === 'CREATE' &&
    !request.user.username.startsWith('system:') &&
    !TOOL_NAMES.test(labels['app.kubernetes.io/managed-by'] ?? labels.heritage ?? '') &&
    ![...Object.keys(labels), ...Object.keys(annotations)].some((key) => TOOL_KEYS.test(key))
  );
}

/** Whether a person starts a CronJob's Job by hand. `kubectl create job --from` makes the CronJob its owner. */
export function isManualJob({ controller, annotations }: FactMeta, { operation, user }: AdmissionRequest): boolean {
  if (controller?.kind !== 'CronJob' || operation !== 'CREATE') return false;
  return annotations['cronjob.kubernetes.io/instantiate'] === 'manual' || !user.username.startsWith('system:');
}
