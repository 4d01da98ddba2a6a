import type { Observation } from '../../checks/check.js';
import type { Certainty, Evidence } from '../../checks/finding.js';
import type { Batch, NodeFilter, Obstacle } from '../../checks/placement/filter.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { NodeState } from '../../cluster/indexes/node-table.js';
import { NODE_POOL } from '../../cluster/kinds.js';
import { managerOf, ownerChain } from '../../cluster/owners.js';
import { counted } from '../../util/phrases.js';
import { growthFor } from '../autoscaler/scale-up.js';
import { culprits, nameNodes, otherLosses, sift, whereOf } from './diagnosis.js';
import { misgiving } from './doubts.js';
import { evictingLens, lastingLens, NOW } from './filter-modes.js';
import { type Fit, fitOf, type Risk } from './fit.js';
import type { Stage } from './framework.js';

const MOST_HOLDERS_CONFIRMED = 4;
const MOST_NODES_CONFIRMED = 3;

export interface Stall extends Observation {
  check: string;
  pods: { stuck: number; wanted: number };
}

export interface Verdict {
  /** How many of the batch's pods fit as things stand. */
  fitting: number;
  stalls: readonly Stall[];
}

interface Blamed {
  filter: NodeFilter;
  obstacle: Obstacle;
  nodes: readonly NodeState[];
  certainty: Certainty;
  stuck: number;
  remarks: string;
}

/** The filters as they are now, or after preemption if that fits more pods. */
export function bestFit(batch: Batch, stage: Stage): Fit & { filters: NodeFilter[] } {
  const filters = stage.filters(batch, NOW);
  const now = { filters, ...fitOf(batch, filters, stage) };
  const lens = now.most < batch.count ? evictingLens(batch, stage) : undefined;
  if (!lens) return now;
  const evicting = stage.filters(batch, lens);
  const after = { filters: evicting, ...fitOf(batch, evicting, stage) };
  return after.most > now.most ? after : now;
}

/** Whether the batch's pods get nodes, and if not, why not and how surely. */
export function verdictOn(batch: Batch, stage: Stage): Verdict {
  const { filters, most, risk } = bestFit(batch, stage);
  if (most === batch.count && !risk) return { fitting: most, stalls: [] };
  const blamed = risk ? blameRisk(batch, filters, risk, stage) : blameShortage(batch, filters, stage);
  return { fitting: most, stalls: blamed.map((one) => stallOf(batch, one, stage)) };
}

function blameRisk(batch: Batch, filters: readonly NodeFilter[], risk: Risk, stage: Stage): Blamed[] {
  const { filter, nodes, choices, fewest } = risk;
  const obstacle = filter.explain(nodes, nameNodes(nodes.length, choices, ' that the scheduler may pick'));
  if (growthFor(batch, filters, filter, obstacle, stage) === 'routine') return [];
  const remarks = filter.isBlind ? '' : '; it depends on which nodes the scheduler picks';
  return [{ filter, obstacle, nodes, certainty: 'possible', stuck: batch.count - fewest, remarks }];
}

function blameShortage(batch: Batch, filters: readonly NodeFilter[], stage: Stage): Blamed[] {
  const { count, targets } = batch;
  const lasting = sift(batch, stage.filters(batch, lastingLens(batch, stage)), stage);
  const isLasting = lasting.capacity < count;
  const sifting = isLasting ? lasting : sift(batch, filters, stage);
  const { capacity } = sifting;
  return culprits(sifting, batch).flatMap((step) => {
    const { filter, nodes } = step;
    const obstacle = filter.explain(nodes, whereOf(step, sifting, batch));
    const growth = growthFor(batch, filters, filter, obstacle, stage);
    if (growth === 'routine') return [];
    const doubt =
      growth === 'capped'
        ? "the autoscaler's node groups are at their maximum size"
        : !isLasting
          ? 'this may clear'
          : growth === 'maybe'
            ? 'an autoscaler may add a node that suits it'
            : misgiving(batch, filter.check, obstacle, capacity, stage);
    const share =
      capacity > 0 && !targets ? `; ${capacity} of the ${count} new pods ${capacity === 1 ? 'fits' : 'fit'}` : '';
    const remarks = `${share}${targets ? '' : otherLosses(step, sifting)}${doubt ? `; ${doubt}` : ''}`;
    const stuck = targets ? step.lost : count - capacity;
    return { filter, obstacle, nodes, certainty: doubt ? 'possible' : 'certain', stuck, remarks } as const;
  });
}

function stallOf(batch: Batch, { filter, obstacle, nodes, certainty, stuck, remarks }: Blamed, stage: Stage): Stall {
  const { field, cause, message, fix, quote, shownAs } = obstacle;
  const shown =
    batch.pod.spec.nodeName && !shownAs && !filter.check.startsWith('volume')
      ? 'Failed, rejected by the kubelet'
      : `${shownAs ?? 'Pending'}${quote && `, "${quote}"`}`;
  return {
    check: filter.check,
    certainty,
    field,
    cause,
    message: message + remarks,
    symptom: `${counted(stuck, 'pod')} ${shown}`,
    fix,
    pods: { stuck, wanted: batch.count },
    curable: obstacle.curable || mayBePruned(batch, obstacle, stage) || mayGetPool(batch, obstacle, stage),
    evidence: evidenceOf(obstacle, nodes, stage),
  };
}

/** Whether the tool that applies the subject also manages a holder, and so may be about to remove it. */
function mayBePruned({ subject: { object } }: Batch, { holders = [] }: Obstacle, { view }: Stage): boolean {
  const manager = managerOf(object);
  if (!manager) return false;
  return holders.some((pod) => {
    const top = ownerChain(view, pod).at(-1) ?? pod;
    return refKey(top) !== refKey(object) && managerOf(top) === manager;
  });
}

function mayGetPool({ targets, pod }: Batch, { newNodes }: Obstacle, { view }: Stage): boolean {
  return !targets && !pod.spec.nodeName && newNodes === 'help' && view.list(NODE_POOL).length > 0;
}

/** A sample is enough: once a holder's owner is found gone, all its pods count as terminating. */
function evidenceOf({ evidence, holders = [] }: Obstacle, nodes: readonly NodeState[], { view }: Stage): Evidence[] {
  const held = holders.slice(0, MOST_HOLDERS_CONFIRMED).flatMap((pod) => ownerChain(view, pod));
  const ruledOut = evidence || holders.length > 0 ? [] : nodes.slice(0, MOST_NODES_CONFIRMED);
  return [
    ...(evidence ?? []),
    ...held.flatMap(({ kind, namespace, name, uid }) => (uid ? { kind, namespace, name } : [])),
    ...ruledOut.map(({ name }): Evidence => ({ kind: 'Node', namespace: '', name })),
  ];
}
