// In `check`, a change that makes no new pod does not fail for a fault that the cluster already has.

import type { Doubt } from '../checks/doubt.js';
import { type Finding, findingWithDoubt } from '../checks/finding.js';
import { refKey, refOf } from '../cluster/facts/meta.js';
import type { ClusterView } from '../cluster/view.js';
import { type Evaluation, evaluate } from '../engine/evaluate.js';
import type { EvaluateOptions } from '../engine/options.js';
import { wasThereBefore } from './situations.js';
import { startsNoPod } from './updates.js';

const ALREADY_THERE: Doubt = {
  code: 'no-new-pod',
  text: 'the cluster already has this fault, and the change makes no new pod',
};

export function withExistingFaultsDoubted(
  evaluation: Evaluation,
  view: ClusterView,
  options: EvaluateOptions,
): Evaluation {
  const isCertainStall = ({ certainty, check }: Finding): boolean =>
    certainty === 'certain' && !options.rules?.some(({ id }) => id === check);
  const stalled = new Set(evaluation.findings.filter(isCertainStall).map(({ object }) => refKey(object)));
  const unchanged = evaluation.workloads.flatMap(({ subject: { object, previous } }) =>
    previous && previous !== object && stalled.has(refKey(refOf(object))) && startsNoPod(view, previous, object)
      ? { fact: previous, previous }
      : [],
  );
  if (unchanged.length === 0) return evaluation;
  const before = evaluate({ applied: unchanged }, view, options).findings;
  const findings = evaluation.findings.map((finding) =>
    isCertainStall(finding) && wasThereBefore(finding, before) ? findingWithDoubt(finding, ALREADY_THERE) : finding,
  );
  return { ...evaluation, findings };
}
