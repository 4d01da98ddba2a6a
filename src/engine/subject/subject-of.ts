import type { Subject } from '../../checks/subject.js';
import type { AppliedObject } from '../../cluster/change.js';
import { isWorkload } from '../../cluster/facts/fact.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import { podSpecPath } from '../../cluster/facts/workload.js';
import { withoutReplacedVolumes } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { extend } from '../../util/extend.js';
import { afterOtherMutators } from '../admission/carry-over.js';
import { asReturned, dryRunOf } from '../admission/dry-run.js';
import type { EvaluateOptions } from '../options.js';
import { computeDemand, type Draft } from './demand.js';
import { NO_PODS, ownPods, remainingPods } from './own-pods.js';
import { adoptedVersion, scaledWhilePaused } from './replica-sets.js';
import { readmitted, resolvedPod, resolvedTemplate } from './resolved-pod.js';

/** The Pod or workload as checks see it. Undefined for objects that make no pods. */
export function subjectOf(view: ClusterView, entry: AppliedObject, options: EvaluateOptions): Subject | undefined {
  const draft = buildDraft(view, entry, options);
  if (!draft) return undefined;
  const withPod = (pod: PodTemplateFact): Subject =>
    extend(draft, { pod, ...computeDemand(view, extend(draft, { pod })) });
  let subject: Subject = extend(draft, computeDemand(view, draft));
  const dryRun = dryRunOf(view, subject);
  if (dryRun?.pod) return extend(withPod(asReturned(subject, dryRun.pod)), { dryRun });
  const mutated = options.mutatePod?.(subject, view) ?? subject.pod;
  if (mutated !== subject.pod) {
    const spec = withoutReplacedVolumes(mutated.spec, draft.object);
    subject = withPod(readmitted(view, draft.object.namespace, { ...mutated, spec }, options.declared ?? {}));
  }
  const admitted = afterOtherMutators(view, subject, !options.reading?.injectsNothing);
  if (admitted !== subject.pod) subject = withPod(admitted);
  return dryRun ? extend(subject, { dryRun }) : subject;
}

function buildDraft(
  view: ClusterView,
  { fact: object, raw, replaces, previous: before }: AppliedObject,
  { declared = {}, restart = false }: EvaluateOptions,
): Draft | undefined {
  const specPath = podSpecPath(object.kind);
  if (object.kind === 'Pod') {
    const previous = before?.kind === 'Pod' ? before : undefined;
    const pod = resolvedPod(view, object, declared);
    return { object, previous, raw, specPath, pod, isAdmitted: object.uid !== undefined, pods: NO_PODS, replaces };
  }
  if (!isWorkload(object) || !object.template) return undefined;
  const previous = before && isWorkload(before) ? before : adoptedVersion(view, object);
  const pods = replaces ? remainingPods(view, object) : ownPods(view, object, previous, restart);
  const template = scaledWhilePaused(view, object)?.template ?? object.template;
  const pod = resolvedTemplate(view, object, template, pods, declared);
  return { object, previous, raw, specPath, pod, isAdmitted: false, pods, replaces };
}
