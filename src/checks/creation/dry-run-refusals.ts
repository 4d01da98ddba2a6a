// Reads the API server's answer to a dry run of the pod. Some refusals say nothing about the real pod.

import { describeRef } from '../../cluster/facts/meta.js';
import { gapOf } from '../../cluster/gap.js';
import { ENFORCE_LABEL } from '../../kube/pod-security.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { refusal } from './new-pods.js';

/** Other checks judge these causes, and they take the rest of the change into account. */
const INCONCLUSIVE: readonly [RegExp, string][] = [
  [
    /(exceeded|failed) quota|status unknown for quota/,
    'a quota refused it, as it would even if the pod only replaces another',
  ],
  [/namespaces "[^"]*" not found/, 'its namespace does not exist yet'],
  [/error looking up service account/, 'its ServiceAccount does not exist yet'],
  [/no PriorityClass with name|RuntimeClass "[^"]*" not found/, 'its class does not exist yet'],
  [/podflight\.io" denied/, "podflight's own webhook denied it"],
  [/does not support dry run/, 'a webhook does not support dry runs'],
];
const SHAPES_ADMISSION = /^(LimitRange$|(Mutating|Validating)(Webhook|AdmissionPolicy))/;

export function dryRunRefusals(subject: Subject, { view, change, notChecked }: CheckContext): Observation[] {
  const { refusal: words, gap } = subject.dryRun ?? {};
  if (gap) notChecked(gap);
  if (words === undefined) return [];
  const { namespace } = subject.object;
  const [, why] = INCONCLUSIVE.find(([pattern]) => pattern.test(words)) ?? [];
  if (why) notChecked(gapOf('not-modelled', `the dry run of its pod shows nothing, because ${why}`));
  const isLabelled = view.getCached('Namespace', '', namespace)?.labels[ENFORCE_LABEL] !== undefined;
  if (why || (isLabelled && words.includes('violates PodSecurity'))) return [];
  const other = change.applied.find(({ fact }) =>
    fact.kind === 'Namespace'
      ? fact.name === namespace
      : SHAPES_ADMISSION.test(fact.kind) && ['', namespace].includes(fact.namespace),
  )?.fact;
  return [
    {
      doubts: [
        ...doubtIf(other, 'may-clear', `the dry run came before this change applies ${other && describeRef(other)}`),
        ...doubtIf(words.includes('failed calling webhook'), 'may-clear', 'the webhook may answer again soon'),
      ],
      field: subject.specPath,
      cause: 'dry run',
      message: `the API server refuses a dry run of its pod: ${words}`,
      symptom: refusal(subject, 'is forbidden'),
      fix: 'change the pod as the refusal says, or ask for an exemption',
    },
  ];
}
