import type { Finding, NotChecked } from '../checks/finding.js';
import { evictionBlocked } from '../checks/placement/eviction-blocked.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import { refKey } from '../cluster/facts/meta.js';
import { isFinished } from '../cluster/facts/pod.js';
import { gapAbout, gapOf } from '../cluster/gap.js';
import type { Kind } from '../cluster/kinds.js';
import { podsOf } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { decide } from '../policy/decide.js';
import type { DecidedFinding } from '../policy/decision.js';
import type { Policy } from '../policy/policy.js';
import { scopesOf } from '../policy/scope.js';
import { grouped } from '../util/grouped.js';
import { simulateDrain } from './drain.js';
import { NOT_RECREATED } from './moves.js';
import { simulateOutage } from './outage.js';
import { simulateReplacement } from './replace.js';
import type { Scenario, ScenarioContext, ScenarioKind } from './types.js';

const SIMULATIONS = { drain: simulateDrain, outage: simulateOutage, replace: simulateReplacement };

/** `unknown`: nothing was found, but the view lacks something that the answer depends on. */
export type ScenarioVerdict = 'unsafe' | 'possibly-unsafe' | 'unknown' | 'safe';

export interface RemainingReplicas {
  workload: ObjectRef;
  /** How many of its pods run now, and how many will. */
  before: number;
  after: number;
}

export interface ScenarioResult {
  name: string;
  nodes: string[];
  verdict: ScenarioVerdict;
  /** How many pods leave the nodes. */
  podsMoved: number;
  /** The workloads that have a finding, worst first. */
  workloads: RemainingReplicas[];
  /** In the order of `workloads`. Excused findings come last. */
  findings: DecidedFinding[];
  notChecked: NotChecked[];
}

/** The kinds without which no scenario can be called safe. */
function essentialGaps(kind: ScenarioKind, { coverage }: ClusterView): NotChecked[] {
  const kinds: Kind[] = kind === 'outage' ? ['Pod'] : ['Pod', 'PodDisruptionBudget'];
  return kinds.flatMap((one) => {
    const gap =
      coverage.gap(one) ??
      (one === 'Pod' && !coverage.coveredKinds().Pod ? gapOf('not-in-view', 'the cluster view has no Pod') : undefined);
    return gap ? gapAbout(`some ${one}s may be missing`, gap) : [];
  });
}

function remainingOf(view: ClusterView, workload: ObjectRef, findings: readonly Finding[]): RemainingReplicas {
  const before =
    workload.kind === 'Pod'
      ? 1
      : podsOf(view, workload).filter((pod) => pod.nodeName && !pod.deleting && !isFinished(pod)).length;
  const lost = findings.filter(({ check, cause }) => check !== evictionBlocked.id || cause === NOT_RECREATED);
  return { workload, before, after: Math.max(0, before - Math.max(0, ...lost.map(({ pods }) => pods.stuck))) };
}

export function simulateScenario(
  kind: ScenarioKind,
  scenario: Scenario,
  context: ScenarioContext,
  { policy, now, namespace }: { policy: Policy; now: number; namespace?: string },
): ScenarioResult {
  const { view } = context;
  const { findings, notChecked, leaving } = SIMULATIONS[kind](scenario, context);
  const scopeOf = scopesOf({ applied: [] }, view);
  const decided = findings
    .filter(({ object }) => namespace === undefined || object.namespace === namespace)
    .map((finding) => decide(policy, finding, scopeOf(finding.object), now));
  const open = decided.filter(({ action }) => action !== 'off');
  const share = ({ before, after }: RemainingReplicas): number => after / Math.max(1, before);
  const groups = [...grouped(open, ({ object }) => refKey(object)).values()]
    .map((own) => ({ own, remaining: remainingOf(view, (own[0] as Finding).object, own) }))
    .sort((a, b) => share(a.remaining) - share(b.remaining) || b.remaining.before - a.remaining.before);
  const essential = essentialGaps(kind, view);
  const isUnknown =
    essential.length > 0 || notChecked.some(({ cause, check }) => cause === 'error' || check === 'placement');
  const isCertain = open.some(({ certainty }) => certainty === 'certain');
  return {
    name: scenario.name,
    nodes: scenario.nodes.map(({ name }) => name),
    verdict: isCertain ? 'unsafe' : open.length > 0 ? 'possibly-unsafe' : isUnknown ? 'unknown' : 'safe',
    podsMoved: leaving.length,
    workloads: groups.map(({ remaining }) => remaining),
    findings: [...groups.flatMap(({ own }) => own), ...decided.filter(({ action }) => action === 'off')],
    notChecked: [...essential, ...notChecked],
  };
}
