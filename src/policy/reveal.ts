import type { Reveal } from '../checks/declared.js';
import type { WorkloadKind } from '../cluster/kind-names.js';
import { POD_AND_WORKLOAD_KINDS } from '../cluster/pod-or-workload.js';
import type { Evaluation } from '../engine/evaluate.js';

// Applies the policy's `reveal` to everything that admission tells a requester.

/** How `describeRef` names an object in a namespace. Checks name the objects of other namespaces in no other way. */
const REFERENCE = /\b([A-Z][A-Za-z\d]+) ([a-z\d-]{1,63})\/[\w.:-]*\w/g;
const CONFIDENTIAL = new Set(['Secret', 'ConfigMap']);

/** The evaluation without the names of objects in other namespaces than each finding's own. */
export function concealing(evaluation: Evaluation, reveal: Reveal): Evaluation {
  if (evaluation.findings.length + evaluation.notChecked.length === 0) return evaluation;
  const conceal = (text: string, own: string | undefined): string =>
    text.replace(REFERENCE, (reference, kind: string, namespace: string) => {
      if (namespace === own || (CONFIDENTIAL.has(kind) ? reveal.secretsAndConfigMaps : reveal.holders))
        return reference;
      if (POD_AND_WORKLOAD_KINDS.includes(kind as WorkloadKind)) return 'a workload in another namespace';
      return kind === 'Service' || CONFIDENTIAL.has(kind)
        ? `a ${kind} in another namespace`
        : 'an object in another namespace';
    });
  const findings = evaluation.findings.map((finding) => {
    const { namespace } = finding.object;
    return {
      ...finding,
      message: conceal(finding.message, namespace),
      symptom: conceal(finding.symptom, namespace),
      fix: conceal(finding.fix, namespace),
      doubts: finding.doubts.map(({ code, text }) => ({ code, text: conceal(text, namespace) })),
    };
  });
  const notChecked = evaluation.notChecked.map((gap) => ({
    ...gap,
    reason: conceal(gap.reason, gap.object?.namespace),
  }));
  return { ...evaluation, findings, notChecked };
}
