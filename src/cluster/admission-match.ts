// Models how the API server picks the webhooks and policies for a request:
// staging/src/k8s.io/apiserver/pkg/admission/plugin/webhook/predicates in kubernetes/kubernetes.

import { selects } from '../kube/selectors.js';
import type { Labels } from '../kube/types.js';
import type { AdmissionMatch, AdmissionRule, WebhookFact } from './facts/webhooks.js';
import type { ClusterView } from './view.js';

/** The request that creates or updates one namespaced object. */
export interface AdmittedRequest {
  apiGroup: string;
  resource: string;
  operation: 'CREATE' | 'UPDATE';
  namespaceLabels: Labels;
  labels: Labels;
}

/** The API server gives every namespace this label. */
export const NAME_LABEL = 'kubernetes.io/metadata.name';

export function namespaceLabelsOf(view: ClusterView, namespace: string, added?: Labels): Labels {
  return { ...view.getCached('Namespace', '', namespace)?.labels, ...added, [NAME_LABEL]: namespace };
}

/** The request that creates a pod with these labels. */
export function podCreation(view: ClusterView, namespace: string, labels: Labels): AdmittedRequest {
  const namespaceLabels = namespaceLabelsOf(view, namespace);
  return { apiGroup: '', resource: 'pods', operation: 'CREATE', namespaceLabels, labels };
}

function fitsRule(
  { apiGroups = [], operations = [], resources = [] }: AdmissionRule,
  request: AdmittedRequest,
): boolean {
  const lists = (names: readonly string[], name: string): boolean => names.includes(name) || names.includes('*');
  return (
    lists(apiGroups, request.apiGroup) &&
    lists(operations, request.operation) &&
    (lists(resources, request.resource) || lists(resources.flatMap(parentOfWildcard), request.resource))
  );
}

/** `pods/*` matches `pods` itself as well as its subresources. */
function parentOfWildcard(resource: string): string[] {
  return resource.endsWith('/*') ? [resource.slice(0, -2)] : [];
}

/** Whether the rules and selectors match. `matchConditions` may still leave the request out. */
export function matchesRequest(match: AdmissionMatch, request: AdmittedRequest): boolean {
  const { rules, excludedRules = [], namespaceSelector = {}, objectSelector = {} } = match;
  return (
    rules.some((rule) => fitsRule(rule, request)) &&
    !excludedRules.some((rule) => fitsRule(rule, request)) &&
    selects(namespaceSelector, request.namespaceLabels) &&
    selects(objectSelector, request.labels)
  );
}

export function isOwnWebhook({ name }: WebhookFact): boolean {
  return name.endsWith('.podflight.io');
}
