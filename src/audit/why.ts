// Explains the state of some pods, or of one workload, for a person who is looking at them now.

import type { NotChecked } from '../checks/finding.js';
import { UNEXPLAINED } from '../checks/finding.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import { refOf } from '../cluster/facts/meta.js';
import type { PodFact } from '../cluster/facts/pod.js';
import { isFinished } from '../cluster/facts/pod.js';
import { evaluate } from '../engine/evaluate.js';
import type { RuledOutNodes } from '../engine/scheduler/ruled-out.js';
import { grouped } from '../util/grouped.js';
import { listed } from '../util/phrases.js';
import { auditOwner } from './audit.js';
import { quoted, STEP_WORDS, stuckStatesOf } from './stuck-state.js';
import type { AuditContext, AuditFinding, Owner } from './types.js';

export type PodState = 'stuck' | 'crashing' | 'gated' | 'starting' | 'not-ready' | 'finished' | 'healthy';

export interface PodGroup {
  state: PodState;
  pods: string[];
  /** Completes "it ...". */
  description: string;
  /** Where to look, if podflight has nothing to add. */
  hint?: string;
}

export interface Explanation {
  owner: ObjectRef;
  /** The pods, by state. The worst come first. */
  groups: PodGroup[];
  findings: AuditFinding[];
  /** What the webhook found when it admitted the pods. Only given where podflight can see no cause itself. */
  recorded: string[];
  /** For a pod that has no node. */
  nodes: RuledOutNodes[];
  notChecked: NotChecked[];
}

const WORST_FIRST: readonly PodState[] = ['stuck', 'crashing', 'gated', 'starting', 'not-ready', 'finished', 'healthy'];

function stateOf(pod: PodFact, isStuck: boolean, context: AuditContext): Omit<PodGroup, 'pods'> {
  const { name, namespace, spec, status } = pod;
  const [step] = stuckStatesOf(pod, context).map((state) => state.step);
  const logs = `kubectl logs -n ${namespace} ${name} --all-containers`;
  if (isStuck) return { state: 'stuck', description: STEP_WORDS[step ?? 'rejected'] };
  if (step === 'crashing') return { state: 'crashing', description: STEP_WORDS.crashing, hint: `${logs} --previous` };
  if (spec.schedulingGates?.length) {
    const gates = listed(spec.schedulingGates.map((gate) => gate.name));
    return {
      state: 'gated',
      description: `waits for the scheduling gate ${gates}`,
      hint: 'the controller that set the gate has to remove it',
    };
  }
  if (step)
    return {
      state: 'starting',
      description: `${STEP_WORDS[step]}, and shows no error yet`,
      hint: `kubectl describe -n ${namespace} pod/${name}`,
    };
  if (isFinished(pod)) return { state: 'finished', description: `has ${status.phase?.toLowerCase()}`, hint: logs };
  if (!status.ready)
    return { state: 'not-ready', description: 'runs, but is not ready', hint: `its readiness probe, and ${logs}` };
  return { state: 'healthy', description: 'runs, and is ready' };
}

/** `pods` are the owner's pods that were asked about. `recordedOn` gives a pod's findings annotation. */
export function explainOwner(
  owner: Owner,
  pods: readonly PodFact[],
  context: AuditContext,
  recordedOn: (pod: PodFact) => string | undefined,
): Explanation {
  const audit = auditOwner(owner, context);
  const names = new Set(pods.map(({ name }) => name));
  const isWhole = pods.length === owner.pods.length;
  const findings = audit.findings.filter(
    ({ rule, stuckPods }) => !rule && (stuckPods ? stuckPods.some((name) => names.has(name)) : isWhole),
  );
  const stuck = pods.filter(({ name }) => findings.some(({ stuckPods }) => stuckPods?.includes(name)));
  const states = pods.map((pod) => ({ pod, ...stateOf(pod, stuck.includes(pod), context) }));
  const groups = [...grouped(states, ({ state, description }) => `${state} ${description}`).values()].flatMap(
    ([first, ...rest]): PodGroup[] => {
      if (!first) return [];
      const { pod, ...state } = first;
      return [{ ...state, pods: [pod, ...rest.map((other) => other.pod)].map(({ name }) => name) }];
    },
  );
  const isUnexplained = findings.some(({ check }) => check === UNEXPLAINED);
  const events = [owner, ...stuck].flatMap((object) => context.warningsAbout(object).map(quoted));
  const annotations = stuck.flatMap((pod) => recordedOn(pod)?.split('\n') ?? []);
  const predictions =
    annotations.length > 0 ? annotations : (context.predictionsAbout?.(owner) ?? []).map(({ message }) => message);
  const recorded = isUnexplained ? [...new Set([...predictions, ...events])] : [];
  const pending = stuck.find(({ nodeName }) => !nodeName);
  const options = { declared: context.policy.declared, explainsNodes: true };
  const evaluation = pending && evaluate({ applied: [{ fact: pending, previous: pending }] }, context.view, options);
  return {
    owner: refOf(owner),
    groups: groups.sort((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state)),
    findings,
    recorded,
    nodes: evaluation?.workloads[0]?.ruledOut ?? [],
    notChecked: audit.notChecked,
  };
}
