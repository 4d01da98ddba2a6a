// Why a StatefulSet's controller cannot create its pods: pkg/controller/statefulset in kubernetes/kubernetes.

import { isOwnWebhook, matchesRequest, podCreation } from '../../cluster/admission-match.js';
import { hasStarted } from '../../cluster/facts/pod.js';
import { serverVersion } from '../../cluster/version.js';
import { selects } from '../../kube/selectors.js';
import { isAtLeast } from '../../kube/version.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { refusal } from './new-pods.js';

const VALIDATED_SINCE = 34;
const MOST_ORDINALS = 256;

export function invalidTemplateFields(subject: Subject, { view }: CheckContext): Observation[] {
  const { object, pod, pods } = subject;
  if (object.kind !== 'StatefulSet' || !object.invalidFields || subject.dryRun?.pod) return [];
  if (pods.outdated.length === 0 && pods.kept.some(hasStarted)) return [];
  const isValidated = isAtLeast(serverVersion(view), VALIDATED_SINCE);
  const request = podCreation(view, object.namespace, pod.labels);
  const mayBeMutated =
    view.gap('MutatingWebhookConfiguration') ||
    view
      .list('MutatingWebhookConfiguration')
      .some(({ webhooks }) => webhooks.some((webhook) => !isOwnWebhook(webhook) && matchesRequest(webhook, request)));
  return object.invalidFields.map(({ path, problem, missingVolume }) => ({
    // A newer server still accepts updates of a StatefulSet that was invalid before.
    doubts: doubtIf(
      missingVolume && mayBeMutated && (!isValidated || subject.previous),
      'admission',
      'a webhook may add the volume to its pods',
    ),
    field: `${subject.specPath}.${path}`,
    cause: path,
    message: `${path} ${problem}`,
    symptom:
      isValidated && !subject.previous
        ? 'the API server refuses the StatefulSet, "is invalid"'
        : refusal(subject, 'is invalid'),
    fix: 'correct the field',
  }));
}

/** The controller adopts a pod of that name only if it has no owner and the selector matches it. */
export function takenPodNames({ object, replicas }: Subject, { view }: CheckContext): Observation[] {
  if (object.kind !== 'StatefulSet' || object.podSetOf) return [];
  for (let index = 0; index < Math.min(replicas, MOST_ORDINALS); index++) {
    const holder = view.getCached('Pod', object.namespace, `${object.name}-${(object.firstOrdinal ?? 0) + index}`);
    if (!holder || holder.deleting) continue;
    const { controller } = holder;
    const isOwn = controller
      ? controller.kind === 'StatefulSet' && controller.name === object.name
      : selects(object.selector, holder.labels);
    if (isOwn) continue;
    return [
      {
        doubts: doubtIf(controller, 'may-clear', 'the controller of that pod may remove it'),
        field: 'spec.selector',
        cause: 'pod name',
        message: `the name ${holder.name} is taken by a pod that ${controller ? 'another controller owns' : 'its selector does not match'}`,
        symptom: 'the pod never appears, and there is no Event',
        fix: `delete pod ${holder.name}${controller ? '' : ', or give it the labels of the selector'}`,
        pods: { stuck: 1, wanted: replicas },
        curable: true,
      },
    ];
  }
  return [];
}
