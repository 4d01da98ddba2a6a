// Several filters often rule out nodes together. This picks the one that a person should act on, by leaving each out in
// turn and seeing whether the pods then fit.

import type { FilterFailure, PodBatch } from '../../checks/placement/filter.js';
import { REMEDIES } from '../../checks/placement/filter.js';
import { distinct } from '../../util/distinct.js';
import type { Diagnosis, Step } from './diagnosis.js';
import { describeFilteredNodes, diagnose, failedFilters } from './diagnosis.js';
import { podCapacityOn } from './fit.js';
import type { Framework, RegisteredFilter } from './framework.js';

const MOST_NODES_RETRIED = 500;
/** Past this size, as in the outage of a large zone, the search would take longer than all the rest. */
const MOST_NODES_TIMES_WORKLOADS = 5_000_000;

export interface Cause {
  /** The effects of the filters, with the cause last. */
  diagnosis: Diagnosis;
  step: Step;
  failure: FilterFailure;
  /** The filter that still keeps the pods off their nodes once the cause is removed. */
  alsoBlocking?: RegisteredFilter;
}

const rankOf = ({ failure }: Cause): number => REMEDIES.indexOf(failure.remedy ?? 'change-pod');

const isSelector = ({ requirements, check }: RegisteredFilter): boolean => !!requirements && check.family !== 'volumes';

/**
 * False if leaving out the filter's check cannot help. When no node is left, only the nodes that this check ruled out
 * need another look.
 */
function mayBeEnough(
  { check }: RegisteredFilter,
  filters: readonly RegisteredFilter[],
  { steps }: Diagnosis,
  { view }: Framework,
): boolean {
  const own = steps.filter(({ filter }) => filter.check === check);
  const leavesNoNode = steps.some(({ reached, ruledOut }) => reached === ruledOut);
  if (!leavesNoNode || own.some(({ nodes, affected }) => nodes.length < affected)) return true;
  const others = filters.filter((filter) => filter.check !== check);
  return own.some(({ nodes }) => {
    view.work.spend(nodes.length);
    return nodes.some((node) => podCapacityOn(node, others, 1) > 0);
  });
}

export function causeAt(step: Step, diagnosis: Diagnosis, batch: PodBatch): Cause {
  return { diagnosis, step, failure: step.filter.explain(step.nodes, describeFilteredNodes(step, diagnosis, batch)) };
}

/** The easiest change that lets the pods start. If no single change does, the last filter that ruled out nodes. */
export function easiestCause(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  diagnosis: Diagnosis,
  framework: Framework,
): Cause | undefined {
  const [last] = failedFilters(diagnosis, batch);
  if (!last) return undefined;
  if (diagnosis.total * framework.context.subjects.length > MOST_NODES_TIMES_WORKLOADS)
    return causeAt(last, diagnosis, batch);
  // A selector states where the pod is meant to run. It is the cause only if it leaves no node at all.
  const suspects = distinct(diagnosis.steps, (step) => step.filter.check.id).filter(
    ({ filter }) =>
      filter.check === last.filter.check || (!isSelector(filter) && mayBeEnough(filter, filters, diagnosis, framework)),
  );
  // A selector that leaves no node needs no further search. On a large cluster, neither does any single suspect.
  const isOnlyCause =
    last.nodes.length > MOST_NODES_RETRIED
      ? suspects.length === 1
      : last.filter.requirements && diagnosis.steps.length === 1;
  if (isOnlyCause) return causeAt(last, diagnosis, batch);
  const sufficient: Cause[] = [];
  let alsoBlocking: RegisteredFilter | undefined;
  for (const { filter } of suspects.toReversed()) {
    const isLast = filter.check === last.filter.check;
    const isOwn = ({ check }: RegisteredFilter): boolean => check === filter.check;
    const reordered = diagnose(batch, [...filters.filter((one) => !isOwn(one)), ...filters.filter(isOwn)], framework);
    const blocking = reordered.steps.filter(({ lost }) => lost > 0);
    const other = blocking.findLast((step) => !isOwn(step.filter));
    const step = blocking.at(-1);
    if (step && !other)
      sufficient.push(isSelector(filter) ? causeAt(last, diagnosis, batch) : causeAt(step, reordered, batch));
    else if (isLast) alsoBlocking = other?.filter;
  }
  return sufficient.sort((a, b) => rankOf(a) - rankOf(b))[0] ?? { ...causeAt(last, diagnosis, batch), alsoBlocking };
}
