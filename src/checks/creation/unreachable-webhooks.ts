// A webhook that fails closed refuses every pod while nothing answers for it:
// staging/src/k8s.io/apiserver/pkg/admission/plugin/webhook in kubernetes/kubernetes.

import { isOwnWebhook, matchesRequest, podCreation } from '../../cluster/admission-match.js';
import { describeRef, refKey } from '../../cluster/facts/meta.js';
import { isFinished } from '../../cluster/facts/pod.js';
import type { WebhookFact } from '../../cluster/facts/webhooks.js';
import { podsSelected } from '../../cluster/indexes/pod-labels.js';
import { POD_AND_WORKLOAD_KINDS } from '../../cluster/pod-or-workload.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import { appliedByKey } from '../per-change.js';
import { cachedBackends } from '../startup/service-backends.js';
import type { Subject } from '../subject.js';
import { refusal, templateOf } from './new-pods.js';

export const WEBHOOK_KINDS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'] as const;

type Outage = Pick<Observation, 'message' | 'fix' | 'curable' | 'doubts'>;

function outageOf(webhook: WebhookFact, context: CheckContext): Outage | undefined {
  const { view } = context;
  if (!webhook.service) return undefined;
  const { namespace, name } = webhook.service;
  const named = `Service ${namespace}/${name}`;
  const found = view.get('Service', namespace, name);
  const restore = { fix: 'restore its backend, or delete the webhook configuration', curable: true };
  if (found.state === 'absent') return { ...restore, message: `its ${named} does not exist` };
  if (
    found.state !== 'present' ||
    found.fact.type === 'ExternalName' ||
    Object.keys(found.fact.selector ?? {}).length === 0
  )
    return undefined;
  if (POD_AND_WORKLOAD_KINDS.some((kind) => view.gap(kind, namespace))) return undefined;
  // A pod that exists may be about to get ready.
  if (
    podsSelected(view, namespace, { matchLabels: found.fact.selector }).some((pod) => !pod.deleting && !isFinished(pod))
  )
    return undefined;
  const { active } = cachedBackends(context, found.fact);
  const [backend] = active;
  if (!backend) {
    const doubts = doubtIf(true, 'may-be-created', 'an operator or an autoscaler may start its backend');
    return { ...restore, doubts, message: `its ${named} selects no pod` };
  }
  const isRefused = (one: Subject['object']): boolean =>
    matchesRequest(webhook, podCreation(view, namespace, templateOf(one)?.labels ?? {}));
  if (!active.every(isRefused)) return undefined;
  return {
    message: `its backend, ${describeRef(backend)}, has no pod, and the webhook refuses that pod too`,
    fix: "leave the backend's own pods out with the webhook's objectSelector or namespaceSelector",
    curable: true,
  };
}

export function unreachableWebhooks(subject: Subject, context: CheckContext): Observation[] {
  const { view } = context;
  const configurations = WEBHOOK_KINDS.flatMap((kind) => view.list(kind));
  if (configurations.length === 0) return [];
  const request = podCreation(view, subject.object.namespace, subject.pod.labels);
  return configurations.flatMap((configuration) => {
    // An install creates its webhooks last, when its pods exist already.
    const applied = appliedByKey(context).get(refKey(configuration));
    if (applied && !applied.previous) return [];
    return configuration.webhooks.flatMap((webhook): Observation[] => {
      const failsClosed = webhook.failurePolicy !== 'Ignore' && !isOwnWebhook(webhook);
      const outage = failsClosed && matchesRequest(webhook, request) && outageOf(webhook, context);
      if (!outage) return [];
      return [
        {
          ...outage,
          doubts: [
            ...(outage.doubts ?? []),
            ...doubtIf(webhook.hasConditions, 'unseen-config', "the webhook's matchConditions may leave this pod out"),
          ],
          field: subject.specPath,
          cause: `webhook ${webhook.name}`,
          message: `the webhook ${webhook.name} fails closed, and ${outage.message}`,
          symptom: refusal(subject, `failed calling webhook ${webhook.name}`),
        },
      ];
    });
  });
}
