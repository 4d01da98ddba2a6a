import { describe, expect, it } from 'vitest';
import { matchesRequest, podCreation } from '../../src/cluster/admission-match.js';
import { factsOf, viewOf } from '../support/cluster.js';
import { object } from '../support/objects.js';

const PODS = { apiGroups: [''], operations: ['CREATE'], resources: ['pods'] };
const view = viewOf(object('v1', 'Namespace', 'shop', {}, { labels: { mesh: 'on' } }));
const request = podCreation(view, 'shop', { app: 'web' });
const fact = (kind, fields) => factsOf(object('admissionregistration.k8s.io/v1', kind, 'mesh', fields))[0];
const webhookMatches = (fields) =>
  matchesRequest(
    fact('MutatingWebhookConfiguration', { webhooks: [{ name: 'a.test', rules: [PODS], ...fields }] }).webhooks[0],
    request,
  );

describe('a webhook', () => {
  it.each([
    [{}, true],
    [{ rules: undefined }, false],
    [{ rules: [{ apiGroups: ['*'], operations: ['*'], resources: ['*/*'] }] }, true],
    [{ rules: [{ ...PODS, resources: ['pods/*'] }] }, true],
    [{ rules: [{ ...PODS, resources: ['pods/exec', '*/scale'] }] }, false],
    [{ rules: [{ ...PODS, operations: ['UPDATE'] }] }, false],
    [{ rules: [{ ...PODS, apiGroups: ['apps'] }] }, false],
    [{ namespaceSelector: { matchLabels: { mesh: 'on', 'kubernetes.io/metadata.name': 'shop' } } }, true],
    [{ namespaceSelector: { matchLabels: { mesh: 'off' } } }, false],
    [{ objectSelector: { matchLabels: { app: 'api' } } }, false],
  ])('with %j receives a new pod: %s', (fields, expected) => {
    expect(webhookMatches(fields)).toBe(expected);
  });
});

describe('a policy binding', () => {
  const bindingMatches = (matchResources) =>
    matchesRequest(
      fact('MutatingAdmissionPolicyBinding', { spec: { policyName: 'p', matchResources } }).match,
      request,
    );

  it('matches everything unless it narrows the policy', () => {
    expect(bindingMatches(undefined)).toBe(true);
    expect(bindingMatches({ excludeResourceRules: [PODS] })).toBe(false);
    expect(bindingMatches({ excludeResourceRules: [{ ...PODS, resourceNames: ['one'] }] })).toBe(true);
  });
});
