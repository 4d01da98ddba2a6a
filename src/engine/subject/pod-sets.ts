// Evaluates an object of a described custom kind through the built-in workloads that it behaves like.

import { ADMITTED_FIELDS } from '../../checks/admitted-fields.js';
import type { Check, Family } from '../../checks/check.js';
import { doubtIf } from '../../checks/doubt.js';
import type { Observation } from '../../checks/observation.js';
import { withDoubts } from '../../checks/observation.js';
import type { Subject } from '../../checks/subject.js';
import type { AppliedObject } from '../../cluster/change.js';
import { pathInOwner } from '../../cluster/custom-workloads/pod-sets.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { isWorkload, podSetsOf } from '../../cluster/facts/fact.js';
import { refKey, refOf } from '../../cluster/facts/meta.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import type { Gap } from '../../cluster/gap.js';
import { gapOf } from '../../cluster/gap.js';
import { groupedIndex } from '../../cluster/indexes/definition.js';
import { shortKind, WORKLOAD_KINDS } from '../../cluster/kind-names.js';
import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { KubeObject } from '../../kube/types.js';

const BLOCK_WHAT_IS_STATED: readonly Family[] = ['placement', 'volumes', 'references'];

export const byTemplateSource = groupedIndex(WORKLOAD_KINDS, ({ namespace, podSetOf }) =>
  podSetOf?.templateFrom ? [refKey({ namespace, ...podSetOf.templateFrom })] : [],
);

/** A pod set that runs another workload's template gets that template. `changed` is used in place of the view's version. */
export function withReferencedTemplate(view: ClusterView, set: WorkloadFact, changed?: Fact): WorkloadFact {
  const from = set.podSetOf?.templateFrom;
  const source = from && (changed ?? view.getCached(from.kind as Kind, set.namespace, from.name));
  if (!source || !isWorkload(source)) return set;
  const { template, fingerprint, fieldCount } = source;
  return { ...set, template, fingerprint, fieldCount, selector: set.selector ?? source.selector };
}

/** The entry itself, or its pod sets, and the pod sets outside the change that run its template. */
export function withPodSets(view: ClusterView, entry: AppliedObject, all: readonly AppliedObject[]): AppliedObject[] {
  const { fact, previous } = entry;
  const earlierSource = (set: WorkloadFact): Fact | undefined =>
    all.find(
      (other) =>
        other.fact.kind === set.podSetOf?.templateFrom?.kind &&
        other.fact.name === set.podSetOf.templateFrom.name &&
        other.fact.namespace === set.namespace,
    )?.previous;
  const entryOf = (set: WorkloadFact, before: WorkloadFact | undefined, raw?: KubeObject): AppliedObject => ({
    fact: withReferencedTemplate(view, set),
    previous:
      before && (before.podSetOf?.templateFrom ? withReferencedTemplate(view, before, earlierSource(before)) : before),
    raw,
  });
  if (isWorkload(fact)) {
    const runners = [...(view.index(byTemplateSource).get(refKey(fact)) ?? [])].filter(
      (set) => !all.some((other) => refKey(other.fact) === refKey(refOf(set))),
    );
    return [
      fact.podSetOf?.templateFrom ? { ...entryOf(fact, fact), replaces: entry.replaces } : entry,
      ...runners.map((set) => entryOf(set, set)),
    ];
  }
  return 'podSets' in fact
    ? podSetsOf(fact).map((set, index) => entryOf(set, podSetsOf(previous)[index], entry.raw))
    : [entry];
}

/** Why the object makes pods that cannot be evaluated. */
export function podSetGap({ fact }: AppliedObject): Gap | undefined {
  if ('misfit' in fact && fact.misfit)
    return gapOf('not-modelled', `it does not fit the descriptor of its kind: ${fact.misfit}`);
  const from = fact.podSetOf?.templateFrom;
  return from && gapOf('not-in-view', `the ${from.kind} ${from.name}, whose template it runs, is not in the view`);
}

/** The observation in terms of the custom object. Undefined if it is about a part of the pod that the operator builds. */
export function forCustomObject({ object }: Subject, check: Check, observation: Observation): Observation | undefined {
  const source = object.podSetOf;
  if (!source || (check.family === 'rules' && !observation.field.startsWith('spec.template'))) return observation;
  if (source.buildsPods && check.family !== 'rules' && !BLOCK_WHAT_IS_STATED.includes(check.family)) return undefined;
  const field = source.templateFrom
    ? (source.paths['spec.template'] ?? 'spec')
    : pathInOwner(source, observation.field);
  const filled = (observation.restsOn ?? check.restsOn ?? []).find((one) => source.fills.includes(one));
  const kind = shortKind(source.kind);
  const claim = /^spec\.volumeClaimTemplates\[(\d+)\]/.exec(observation.field)?.[1];
  const isClassUnstated =
    source.buildsPods &&
    claim &&
    isWorkload(object) &&
    object.claimTemplates?.[Number(claim)]?.spec.storageClassName === undefined;
  return withDoubts({ ...observation, field }, [
    ...doubtIf(
      source.isGuessed,
      'operator',
      `podflight has no descriptor for the kind ${kind}, so its operator may change this template or never run it`,
    ),
    ...doubtIf(isClassUnstated, 'operator', `the ${kind} states no storage class, so its operator may choose one`),
    ...doubtIf(
      filled,
      'operator',
      `the operator of the ${kind} may still set the pod's ${filled && ADMITTED_FIELDS[filled]}`,
    ),
  ]);
}
