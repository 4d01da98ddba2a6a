// Finds what changes a pod at admission besides podflight: staging/src/k8s.io/apiserver/pkg/admission/plugin/webhook/mutating
// and staging/src/k8s.io/apiserver/pkg/admission/plugin/policy/mutating in kubernetes/kubernetes.

import type { AdmittedRequest } from '../../cluster/admission-match.js';
import { isOwnWebhook, matchesRequest, podCreation } from '../../cluster/admission-match.js';
import { MUTATING_POLICY, MUTATING_POLICY_BINDING } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';
import type { Labels } from '../../kube/types.js';
import type { Sample } from './samples.js';

/** A mutating webhook or a MutatingAdmissionPolicy. */
export interface Mutator {
  /** Its name in messages. */
  name: string;
  createdAt?: string;
  matches(request: AdmittedRequest): boolean;
}

function allMutators(view: ClusterView): Mutator[] {
  const webhooks = view.list('MutatingWebhookConfiguration').flatMap(({ webhooks, createdAt }) =>
    webhooks
      .filter((webhook) => !isOwnWebhook(webhook))
      .map(
        (webhook): Mutator => ({
          name: `the webhook ${webhook.name}`,
          createdAt,
          matches: (request) => matchesRequest(webhook, request),
        }),
      ),
  );
  const policies = view.list(MUTATING_POLICY_BINDING).flatMap(({ policyName, match, createdAt }): Mutator[] => {
    const policy = view.getCached(MUTATING_POLICY, '', policyName);
    if (!policy) return [];
    const matches = (request: AdmittedRequest): boolean =>
      matchesRequest(policy.match, request) && matchesRequest(match, request);
    return [{ name: `MutatingAdmissionPolicy ${policyName}`, createdAt, matches }];
  });
  return [...webhooks, ...policies].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The mutators that a new pod with these labels passes. */
export function mutatorsFor(view: ClusterView, namespace: string, labels: Labels): Mutator[] {
  const all = allMutators(view);
  if (all.length === 0) return all;
  const request = podCreation(view, namespace, labels);
  return all.filter(({ matches }) => matches(request));
}

export function areMutatorsKnown({ coverage }: ClusterView): boolean {
  return coverage.hasSeen('MutatingWebhookConfiguration') && !coverage.trouble('MutatingWebhookConfiguration');
}

/** Whether the mutator existed when the pod was created, and matched it. */
export function hasPassed(
  view: ClusterView,
  { pod, isChanged }: Sample,
  { createdAt = '', matches }: Mutator,
): boolean {
  // Times have whole seconds, and a new webhook takes a moment to be called. Within one second, only a change is proof.
  const isLater = !pod.createdAt || pod.createdAt > createdAt || (isChanged && pod.createdAt === createdAt);
  return isLater && matches(podCreation(view, pod.namespace, pod.labels));
}
