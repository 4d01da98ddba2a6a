// Judges a change to the cluster itself, such as a Node's labels or a quota. It evaluates the next rollout of each
// workload that the change can affect, before and after the change, and reports what is new.

import type { Finding, NotChecked } from '../../checks/finding.js';
import { findingKey, findingOf } from '../../checks/finding.js';
import { deletingInUse, removalOf } from '../../checks/references/deleting-in-use.js';
import type { Applied, Change } from '../../cluster/change.js';
import { applyChange } from '../../cluster/change.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { isWorkload } from '../../cluster/facts/fact.js';
import { describeRef, refKey, refOf } from '../../cluster/facts/meta.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { gapOf } from '../../cluster/gap.js';
import { addTo } from '../../cluster/indexes/definition.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import { topOwner } from '../../cluster/owners.js';
import type { ClusterView } from '../../cluster/view.js';
import { distinct } from '../../util/distinct.js';
import type { Evaluation } from '../evaluate.js';
import { evaluate } from '../evaluate.js';
import type { EvaluateOptions } from '../options.js';
import { affectedWorkloads } from './affected.js';

export interface Impact {
  findings: Finding[];
  notChecked: NotChecked[];
  /** How many of the change's objects were judged in this way. */
  objects: number;
}

interface Edit {
  fact: Fact;
  previous?: Fact;
  isDeleted?: true;
}

function describeEdit({ fact, previous, isDeleted }: Edit): string {
  return `${describeRef(fact)} is ${isDeleted ? 'deleted' : previous ? 'changed' : 'created'}`;
}

/** `most` is the number of workloads at which it stops. */
export function evaluateImpact(change: Change, view: ClusterView, options: EvaluateOptions, most: number): Impact {
  const impact: Impact = { findings: [], notChecked: [], objects: 0 };
  if (!change.deleted?.length && change.applied.every(({ fact }) => fact.kind === 'Pod' || isWorkload(fact)))
    return impact;
  const edits: Edit[] = [
    ...view.trial(() => applyChange(view, change).applied).map(({ fact, previous }) => ({ fact, previous })),
    ...(change.deleted ?? []).map(
      (fact): Edit => ({
        fact,
        previous: view.getCached(fact.kind, fact.namespace, fact.name) ?? fact,
        isDeleted: true,
      }),
    ),
  ];
  const hasView = Object.keys(view.coverage.coveredKinds()).length > 0;
  const inChange = new Set(edits.map(({ fact }) => refKey(fact)));
  const editsOf = new Map<WorkloadFact, Set<Edit>>();
  for (const edit of edits) {
    const affected = affectedWorkloads(view, edit.previous, edit.isDeleted ? undefined : edit.fact);
    if (affected && hasView) impact.objects++;
    // A workload in the change gets its own findings.
    for (const workload of affected ?? [])
      if (!inChange.has(refKey(topOwner(view, workload)))) addTo(editsOf, workload, edit);
  }
  const judged = [...editsOf].slice(0, most);
  if (editsOf.size > most) {
    impact.notChecked.push(
      gapOf('too-large', `the change affects ${editsOf.size} workloads, and only the first ${most} were evaluated`),
    );
  }
  const nextRollout = (fact: WorkloadFact, applied: readonly Applied[] = []): Evaluation =>
    evaluate({ applied: [...applied, { fact, previous: fact }] }, view, {
      ...options,
      rules: [],
      restart: true,
      ignoresVictims: true,
    });
  const afterwards = view.trial(() => {
    applyChange(view, change);
    // The edits are repeated, so that checks can tell what this change does from what was so before.
    return judged.map(([workload, own]) =>
      nextRollout(
        workload,
        [...own].flatMap(({ fact, previous, isDeleted }) => (isDeleted ? [] : { fact, previous: previous ?? null })),
      ),
    );
  });
  const deletions = new Map<Edit, Finding[]>();
  for (const [index, [workload, [edit]]] of judged.entries()) {
    const { findings = [], notChecked = [] } = afterwards[index] ?? {};
    impact.notChecked.push(...notChecked.filter(({ cause }) => cause === 'error' || cause === 'stale'));
    if (findings.length === 0 || !edit) continue;
    const before = view.trial(() => {
      // At admission, the view may not show the old version yet, or any more.
      for (const { previous } of editsOf.get(workload) ?? []) if (previous) view.put(previous);
      return nextRollout(workload).findings;
    });
    const isOld = (finding: Finding): boolean =>
      before.some(
        (old) => old.check === finding.check && (old.certainty === 'certain' || finding.certainty === 'possible'),
      );
    for (const finding of findings.filter((one) => refKey(one.object) === refKey(refOf(workload)) && !isOld(one))) {
      const owned = { ...finding, object: refOf(topOwner(view, workload)) };
      if (edit.isDeleted && edit.fact.kind !== 'Node' && edit.fact.kind !== NODE_POOL)
        deletions.set(edit, [...(deletions.get(edit) ?? []), owned]);
      else
        impact.findings.push({
          ...owned,
          changed: refOf(edit.fact),
          message: `once ${describeEdit(edit)}, its next pod cannot start: ${finding.message}`,
        });
    }
  }
  for (const [{ fact }, stalls] of deletions) {
    const removed = removalOf(
      fact,
      stalls.map(({ object }) => object),
      stalls[0]?.symptom ?? '',
    );
    impact.findings.push(findingOf(deletingInUse.id, fact, 1, removed));
  }
  return { ...impact, findings: distinct(impact.findings, findingKey) };
}
