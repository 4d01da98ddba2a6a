// Models one scheduling cycle (filter the nodes, try preemption, report the failure) for a batch of pods:
// pkg/scheduler/schedule_one.go in kubernetes/kubernetes.

import type { AdmittedField } from '../../checks/admitted-fields.js';
import type { Doubt } from '../../checks/doubt.js';
import { doubtIf } from '../../checks/doubt.js';
import type { CheckId } from '../../checks/list.js';
import type { Observation } from '../../checks/observation.js';
import type { FilterFailure, PodBatch } from '../../checks/placement/filter.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { NodeInfo } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kind-names.js';
import { mayBeAppliedTogether, ownerChain } from '../../cluster/owners.js';
import { distinct } from '../../util/distinct.js';
import { counted } from '../../util/phrases.js';
import { predictScaleUp } from '../autoscaler/scale-up.js';
import { causeAt, easiestCause } from './cause.js';
import { describeVolumeLimit, diagnose, failedFilters, nameNodes } from './diagnosis.js';
import { SCALE_UP_DOUBTS, SCHEDULER_CHOICE, schedulingDoubts } from './doubts.js';
import { afterPreemptionMode, CURRENT, unresolvableMode } from './filter-modes.js';
import { assign, computeFit, type Fit, type Risk } from './fit.js';
import type { Framework, RegisteredFilter } from './framework.js';
import type { Random } from './simulation.js';
import { startingNodeDoubts } from './starting-nodes.js';

export interface Stall extends Observation {
  check: CheckId;
  /** Absent if no filter failed. */
  failure?: FilterFailure;
  doubts: readonly Doubt[];
  pods: { stuck: number; wanted: number };
}

export interface ScheduleResult {
  /** How many of the batch's pods fit on the existing nodes. */
  fitting: number;
  stalls: readonly Stall[];
  /** Some of the pods fit only if others are evicted. */
  preempts?: boolean;
}

interface DiagnosedFailure {
  filter: RegisteredFilter;
  failure: FilterFailure;
  nodes: readonly NodeInfo[];
  doubts: readonly Doubt[];
  stuck: number;
  remarks: string;
  restsOn: readonly AdmittedField[];
}

/** The fit on the cluster as it is now, or the fit after preemption if that schedules more pods. */
export function bestFit(batch: PodBatch, framework: Framework): Fit & { filters: RegisteredFilter[]; preempts?: true } {
  const filters = framework.filters(batch, CURRENT);
  const now = { filters, ...computeFit(batch, filters, framework) };
  const mode = now.most < batch.count ? afterPreemptionMode(batch, framework) : undefined;
  if (!mode) return now;
  const preemptionFilters = framework.filters(batch, mode);
  const after = { filters: preemptionFilters, ...computeFit(batch, preemptionFilters, framework) };
  return after.most > now.most ? { ...after, preempts: true } : now;
}

/** Picks nodes for the batch's pods. Preemption is tried only if some of them get none without it. */
export function assignOrPreempt(
  batch: PodBatch,
  framework: Framework,
  random: Random,
  filters = framework.filters(batch, CURRENT),
): { nodes: NodeInfo[]; preempts?: true } {
  const nodes = assign(batch, filters, framework, random);
  const mode = nodes.length < batch.count ? afterPreemptionMode(batch, framework) : undefined;
  const afterPreemption = mode ? assign(batch, framework.filters(batch, mode), framework, random) : [];
  return afterPreemption.length > nodes.length ? { nodes: afterPreemption, preempts: true } : { nodes };
}

/** Decides whether the batch's pods get nodes. If some do not, the result says why and lists the doubts. */
export function scheduleBatch(batch: PodBatch, framework: Framework): ScheduleResult {
  const { filters, most, risk, preempts } = bestFit(batch, framework);
  if (most === batch.count && !risk) return { fitting: most, stalls: [], preempts };
  const diagnosed = risk ? diagnoseRisk(batch, filters, risk, framework) : diagnoseShortage(batch, filters, framework);
  return { fitting: most, stalls: diagnosed.map((one) => buildStall(batch, one, framework)), preempts };
}

function diagnoseRisk(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  risk: Risk,
  framework: Framework,
): DiagnosedFailure[] {
  const { filter, nodes, choices, fewest } = risk;
  const failure = filter.explain(nodes, nameNodes(nodes.length, choices, ' that the scheduler may pick'));
  if (predictScaleUp(batch, filters, filter, failure, framework) === 'expected') return [];
  return [
    {
      filter,
      failure,
      nodes,
      doubts: [SCHEDULER_CHOICE],
      stuck: batch.count - fewest,
      remarks: '',
      restsOn: filter.check.restsOn ?? [],
    },
  ];
}

function diagnoseShortage(
  batch: PodBatch,
  filters: readonly RegisteredFilter[],
  framework: Framework,
): DiagnosedFailure[] {
  const { count, targets } = batch;
  const permanentFilters = framework.filters(batch, unresolvableMode(batch, framework));
  const permanent = diagnose(batch, permanentFilters, framework);
  const isPermanent = permanent.capacity < count;
  const diagnosis = isPermanent ? permanent : diagnose(batch, filters, framework);
  const { capacity } = diagnosis;
  const causes = targets
    ? failedFilters(diagnosis, batch).map((step) => causeAt(step, diagnosis, batch))
    : [easiestCause(batch, isPermanent ? permanentFilters : filters, diagnosis, framework) ?? []].flat();
  return causes.flatMap(({ step, failure: explained, alsoBlocking }) => {
    const { filter, nodes } = step;
    const more = alsoBlocking
      ? `; that alone is not enough, because of ${alsoBlocking.check.id} on the same nodes`
      : '';
    const failure = { ...explained, fix: explained.fix + more };
    // An autoscaler is asked about the filter that leaves no node, whichever cause is reported.
    const last = targets ? step : (failedFilters(diagnosis, batch)[0] ?? step);
    const lastFailure = last.filter === filter ? failure : causeAt(last, diagnosis, batch).failure;
    const scaleUp = predictScaleUp(batch, filters, last.filter, lastFailure, framework);
    if (scaleUp === 'expected') return [];
    const doubts = [
      ...doubtIf(!isPermanent, 'may-clear', 'the pods or taints that block it may go away'),
      ...(isPermanent ? startingNodeDoubts(batch, permanentFilters, nodes, framework) : []),
      ...SCALE_UP_DOUBTS[scaleUp],
      ...schedulingDoubts(batch, failure, capacity, framework),
      // The pods also start if another filter stops blocking them.
      ...(lastFailure === failure
        ? []
        : [...(lastFailure.doubts ?? []), ...schedulingDoubts(batch, lastFailure, capacity, framework)]),
    ];
    const share =
      capacity > 0 && !targets ? `; ${capacity} of the ${count} new pods ${capacity === 1 ? 'fits' : 'fit'}` : '';
    const remarks = `${targets ? '' : describeVolumeLimit(step, diagnosis)}${share}`;
    const stuck = targets ? step.lost : count - capacity;
    // The pod might fit on a node that an earlier filter ruled out.
    const involved = targets ? [step] : [step, ...diagnosis.steps];
    const restsOn = [...new Set(involved.flatMap((one) => one.filter.check.restsOn ?? []))];
    return {
      filter,
      failure: { ...failure, curable: failure.curable || lastFailure.curable },
      nodes,
      doubts,
      stuck,
      remarks,
      restsOn: restsOn.length > 0 ? [...restsOn, 'schedulerName'] : [],
    };
  });
}

function buildStall(
  batch: PodBatch,
  { filter, failure, doubts, stuck, remarks, restsOn }: DiagnosedFailure,
  framework: Framework,
): Stall {
  const { field, cause, message, fix, schedulerMessage, shownAs } = failure;
  const shown =
    batch.pod.spec.nodeName && !shownAs && filter.check.family !== 'volumes'
      ? 'Failed, rejected by the kubelet'
      : `${shownAs ?? 'Pending'}${schedulerMessage && `, "${schedulerMessage}"`}`;
  return {
    check: filter.check.id,
    failure,
    doubts: distinct([...doubts, ...(failure.doubts ?? [])], ({ text }) => text),
    field,
    cause,
    message: message + remarks,
    symptom: `${counted(stuck, 'pod')} ${shown}`,
    fix,
    pods: { stuck, wanted: batch.count },
    restsOn,
    curable:
      failure.curable ||
      mayBePruned(batch, failure, framework) ||
      lacksClass(batch, framework) ||
      mayGetNodePool(batch, failure, framework),
  };
}

/** Whether a blocking pod's workload is applied together with the subject. The same apply may be about to remove it. */
function mayBePruned({ subject: { object } }: PodBatch, { holders = [] }: FilterFailure, { view }: Framework): boolean {
  return holders.some((pod) => {
    const top = ownerChain(view, pod).at(-1) ?? pod;
    return refKey(top) !== refKey(object) && mayBeAppliedTogether(top, object);
  });
}

/** A PriorityClass lets the pod preempt others, and a RuntimeClass adds tolerations. The same apply may add either. */
function lacksClass({ pod: { spec } }: PodBatch, { view }: Framework): boolean {
  const { priorityClassName, priority, runtimeClassName } = spec;
  return (
    (!!priorityClassName && priority === undefined) ||
    (!!runtimeClassName && !view.getCached('RuntimeClass', '', runtimeClassName))
  );
}

function mayGetNodePool({ targets, pod }: PodBatch, { newNodes }: FilterFailure, { view }: Framework): boolean {
  return !targets && !pod.spec.nodeName && newNodes === 'help' && view.list(NODE_POOL).length > 0;
}
