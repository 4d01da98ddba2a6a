// podflight does not run other webhooks or admission policies. It says which of them could refuse a pod.

import { createsPods } from '../../checks/creation/new-pods.js';
import type { NotChecked } from '../../checks/finding.js';
import type { Subject } from '../../checks/subject.js';
import { isOwnWebhook, matchesRequest, podCreation } from '../../cluster/admission-match.js';
import { refOf } from '../../cluster/facts/meta.js';
import { gapOf } from '../../cluster/gap.js';
import { VALIDATING_POLICY, VALIDATING_POLICY_BINDING } from '../../cluster/kind-names.js';
import type { ClusterView } from '../../cluster/view.js';
import { listed } from '../../util/phrases.js';

export function unaskedValidators(view: ClusterView, subjects: readonly Subject[]): NotChecked[] {
  const webhooks = view
    .list('ValidatingWebhookConfiguration')
    .flatMap((one) => one.webhooks.filter((webhook) => !isOwnWebhook(webhook)));
  const bindings = view.list(VALIDATING_POLICY_BINDING);
  if (view.dryRuns || webhooks.length + bindings.length === 0) return [];
  return subjects.filter(createsPods).flatMap(({ object, pod }) => {
    const request = podCreation(view, object.namespace, pod.labels);
    const policies = bindings.filter(({ policyName, match }) => {
      const policy = view.getCached(VALIDATING_POLICY, '', policyName);
      return policy && matchesRequest(policy.match, request) && matchesRequest(match, request);
    });
    const names = [
      ...webhooks.filter((webhook) => matchesRequest(webhook, request)).map(({ name }) => `the webhook ${name}`),
      ...policies.map(({ policyName }) => `ValidatingAdmissionPolicy ${policyName}`),
    ];
    if (names.length === 0) return [];
    const gap = gapOf('not-modelled', `${listed([...new Set(names)].sort())} could refuse its pods`);
    return { check: 'admission-refused', object: refOf(object), ...gap, flag: '--live --dry-run-pods' };
  });
}
