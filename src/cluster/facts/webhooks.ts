// Keeps which requests the admission webhooks and policies receive. The types are in
// staging/src/k8s.io/api/admissionregistration/v1/types.go in kubernetes/kubernetes.

import { labelSelector } from '../../kube/schema/common.js';
import { each, integer, list, object, string, strings } from '../../kube/schema/schema.js';
import type { LabelSelector } from '../../kube/types.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { clusterWide, factSchema } from '../kind-descriptor.js';
import { type FactMeta, withMeta } from './meta.js';

/** One rule of a webhook or a policy, without its API versions: requests are converted to match them. */
export interface AdmissionRule {
  apiGroups?: readonly string[];
  operations?: readonly string[];
  resources?: readonly string[];
}

/** The requests that a webhook or a policy applies to. */
export interface AdmissionMatch {
  rules: readonly AdmissionRule[];
  excludedRules?: readonly AdmissionRule[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  /** It has `matchConditions`, which podflight does not evaluate. It may skip a request that it otherwise matches. */
  hasConditions?: true;
}

export interface WebhookFact extends AdmissionMatch {
  name: string;
  failurePolicy?: string;
  /** Absent if the webhook is called by its URL. */
  service?: { namespace: string; name: string; port?: number };
}

type ConfigurationKind = 'MutatingWebhookConfiguration' | 'ValidatingWebhookConfiguration';

export interface WebhookConfigurationFact<K extends ConfigurationKind = ConfigurationKind> extends FactMeta<K> {
  webhooks: readonly WebhookFact[];
}

export interface AdmissionPolicyFact<K extends string> extends FactMeta<K> {
  match: AdmissionMatch;
}

export interface PolicyBindingFact<K extends string> extends FactMeta<K> {
  policyName: string;
  /** Narrows the policy's own match. */
  match: AdmissionMatch;
}

interface RawSelectors {
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
}

interface RawWebhook extends RawSelectors {
  name: string;
  rules?: AdmissionRule[];
  failurePolicy?: string;
  matchConditions?: unknown[];
  clientConfig?: { service?: WebhookFact['service'] };
}

interface RawMatchResources extends RawSelectors {
  resourceRules?: AdmissionRule[];
  excludeResourceRules?: (AdmissionRule & { resourceNames?: string[] })[];
}

interface RawPolicy {
  spec?: {
    policyName?: string;
    matchConstraints?: RawMatchResources;
    matchResources?: RawMatchResources;
    matchConditions?: unknown[];
  };
}

const EVERY_REQUEST: AdmissionRule = { apiGroups: ['*'], operations: ['*'], resources: ['*'] };

const projectRule = ({ apiGroups, operations, resources }: AdmissionRule): AdmissionRule => ({
  apiGroups,
  operations,
  resources,
});

function projectWebhook(webhook: RawWebhook): WebhookFact {
  const { name, rules = [], namespaceSelector, objectSelector, failurePolicy, matchConditions, clientConfig } = webhook;
  const { service } = clientConfig ?? {};
  return {
    name,
    rules: rules.map(projectRule),
    namespaceSelector,
    objectSelector,
    hasConditions: matchConditions?.length ? true : undefined,
    failurePolicy,
    service: service && { namespace: service.namespace, name: service.name, port: service.port },
  };
}

function projectMatch(raw: RawMatchResources = {}, conditions?: unknown[]): AdmissionMatch {
  const { resourceRules, excludeResourceRules, namespaceSelector, objectSelector } = raw;
  return {
    rules: resourceRules?.length ? resourceRules.map(projectRule) : [EVERY_REQUEST],
    excludedRules: excludeResourceRules?.filter(({ resourceNames }) => !resourceNames?.length).map(projectRule),
    namespaceSelector,
    objectSelector,
    hasConditions: conditions?.length ? true : undefined,
  };
}

const GROUP_VERSION = 'admissionregistration.k8s.io/v1';
const rules = list(object(each('apiGroups operations resources resourceNames', strings)));
const selectors = each('namespaceSelector objectSelector', labelSelector);
const conditions = list(object({}));
const service = object({ port: integer }, each('namespace name', string));
const matchResources = object({ ...selectors, ...each('resourceRules excludeResourceRules', rules) });
const matchFact = object({ ...selectors, excludedRules: rules }, { rules });

export function webhookConfigurationKind<K extends ConfigurationKind>(
  kind: K,
): KindDescriptor<WebhookConfigurationFact<K>> {
  const webhook = {
    ...selectors,
    rules,
    failurePolicy: string,
    matchConditions: conditions,
    clientConfig: object({ service }),
  };
  return {
    ...clusterWide(GROUP_VERSION, `${kind.toLowerCase()}s`),
    project: (meta, raw) => withMeta(meta, { webhooks: ((raw.webhooks ?? []) as RawWebhook[]).map(projectWebhook) }),
    objectFields: { webhooks: list(object(webhook, { name: string })) },
    factSchema: factSchema({}, { webhooks: list(object({ ...selectors, service }, { name: string, rules })) }),
  };
}

export function admissionPolicyKind<K extends string>(plural: string): KindDescriptor<AdmissionPolicyFact<K>> {
  return {
    ...clusterWide(GROUP_VERSION, plural),
    project(meta, raw) {
      const { spec } = raw as RawPolicy;
      return withMeta(meta, { match: projectMatch(spec?.matchConstraints, spec?.matchConditions) });
    },
    objectFields: { spec: object({ matchConstraints: matchResources, matchConditions: conditions }) },
    factSchema: factSchema({}, { match: matchFact }),
  };
}

export function policyBindingKind<K extends string>(plural: string): KindDescriptor<PolicyBindingFact<K>> {
  return {
    ...clusterWide(GROUP_VERSION, plural),
    project(meta, raw) {
      const { spec } = raw as RawPolicy;
      return withMeta(meta, { policyName: spec?.policyName ?? '', match: projectMatch(spec?.matchResources) });
    },
    objectFields: { spec: object({ policyName: string, matchResources }) },
    factSchema: factSchema({}, { policyName: string, match: matchFact }),
  };
}
