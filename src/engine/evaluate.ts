// The engine's entry point: it applies a change to the cluster view, simulates scheduling and runs the checks.

import type { Check } from '../checks/check.js';
import type { ChangeContext } from '../checks/context.js';
import { REVEAL_EVERYTHING } from '../checks/declared.js';
import type { Finding, NotChecked } from '../checks/finding.js';
import { probedPulls } from '../checks/images/attempts.js';
import type { CheckId } from '../checks/list.js';
import { builtInCheck, CHECKS } from '../checks/list.js';
import type { Observation } from '../checks/observation.js';
import { withDoubts } from '../checks/observation.js';
import { preemptsWorkload } from '../checks/placement/preempts-workload.js';
import { runAsNonRoot } from '../checks/startup/run-as-non-root.js';
import type { Subject } from '../checks/subject.js';
import type { AppliedObject } from '../cluster/change.js';
import { type AppliedChange, applyChange, type Change } from '../cluster/change.js';
import { refKey } from '../cluster/facts/meta.js';
import type { PodFact } from '../cluster/facts/pod.js';
import { gapOf } from '../cluster/gap.js';
import type { Kind } from '../cluster/kinds.js';
import { isBuiltIn } from '../cluster/kinds.js';
import type { ClusterView } from '../cluster/view.js';
import { valueAt } from '../util/json.js';
import { isInInjectedContainer } from './admission/carry-over.js';
import { mayGainNodes } from './autoscaler/signs.js';
import { contextFor } from './context.js';
import { FindingCollector } from './finding-collector.js';
import type { EvaluateOptions } from './options.js';
import { preemptedBy } from './preempted-workloads.js';
import type { ReadEvaluation } from './readings.js';
import { acrossReadings } from './readings.js';
import { Framework } from './scheduler/framework.js';
import { placeReplacements } from './scheduler/preemption.js';
import type { RuledOutNodes } from './scheduler/ruled-out.js';
import { ruledOutNodes } from './scheduler/ruled-out.js';
import { scheduleChange } from './scheduler/schedule-change.js';
import { subjectDoubts } from './subject/doubts.js';
import { isRollback } from './subject/own-pods.js';
import { forCustomObject, podSetGap, withPodSets } from './subject/pod-sets.js';
import { subjectOf } from './subject/subject-of.js';
import { unknownValueGaps } from './version-doubts.js';

export interface EvaluatedObject {
  subject: Subject;
  /** Whether the workload's template equals that of an earlier revision. */
  isRollback: boolean;
  /** With `placesPods`: each replaced pod on the node that its replacement might get. A pod that gets none is left out. */
  placed?: readonly PodFact[];
  /** With `explainsNodes`. */
  ruledOut?: RuledOutNodes[];
}

export interface Evaluation {
  findings: Finding[];
  notChecked: NotChecked[];
  workloads: EvaluatedObject[];
}

const UNKNOWN_CONTROLLER = gapOf('not-modelled', 'its pods are made by a controller that podflight does not know');
/** The built-in kinds that the engine reads to learn which pods a workload gets. Checks list their own. */
export const ENGINE_READS: readonly Kind[] = ['HorizontalPodAutoscaler', 'MutatingWebhookConfiguration'];

const SUBJECT_CHECKS = CHECKS.filter((check) => check.run);
const REGISTRY_CHECKS = SUBJECT_CHECKS.filter((check) => check.family === 'images' || check === runAsNonRoot);
const CHANGE_CHECKS = CHECKS.filter((check) => check.runOnChange);

/** Applies the change to the view, runs every check, and then restores the view. */
export function evaluate(change: Change, view: ClusterView, options: EvaluateOptions = {}): Evaluation {
  const first = evaluateOnce(change, view, options);
  const findings = acrossReadings(
    change,
    first,
    (other, reading) => evaluateOnce(other, view, { ...options, rules: [], reading }).findings,
  );
  return { findings, notChecked: first.notChecked, workloads: first.workloads };
}

function evaluateOnce(change: Change, view: ClusterView, options: EvaluateOptions): Evaluation & ReadEvaluation {
  const { declared = {}, reveal = REVEAL_EVERYTHING, images, rules = [] } = options;
  const collector = new FindingCollector();
  const isReplaced = ({ id }: { id: string }): boolean => rules.some((rule) => rule.id === id);
  return view.trial(() => {
    const appliedChange = applyChange(view, change, options.reading?.keepsUnowned);
    const subjects = buildSubjects(view, appliedChange, options, collector);
    const notChecked = collector.skipCurrent;
    const shared: ChangeContext = {
      view,
      change: appliedChange,
      subjects,
      declared,
      reveal,
      images,
      notChecked,
      mayGainNodes: () => mayGainNodes(framework),
    };
    const framework: Framework = new Framework(shared, collector);
    const onlyAsks = awaitsRegistries(framework);
    const placements = onlyAsks
      ? undefined
      : collector.runIsolated('placement', undefined, () => scheduleChange(framework));

    for (const subject of subjects) {
      const { object, replicas } = subject;
      const placement = placements?.get(subject);
      const doubtsOf = subjectDoubts(subject, shared);
      const add = (id: CheckId, observation: Observation): void => {
        if (isReplaced({ id }) || isInInjectedContainer(subject, observation.field)) return;
        const own = forCustomObject(
          subject,
          builtInCheck(id) as Check,
          withDoubts(observation, doubtsOf(id, observation)),
        );
        // A dry run has shown what admission does.
        const doubts = subject.dryRun?.pod ? own?.doubts?.filter(({ code }) => code !== 'admission') : own?.doubts;
        if (own) collector.add(id, object, replicas, { ...own, doubts });
      };
      if (replicas > 0) for (const gap of unknownValueGaps(subject)) collector.skip(undefined, object, gap);
      for (const stall of placement?.stalls ?? []) add(stall.check, stall);
      // A controller's own pods and ReplicaSets were evaluated with their workload.
      if (placement?.preempts && !options.ignoresVictims && (subject.replaces || !object.controller)) {
        const stallsOf = (victims: Change): Finding[] =>
          evaluateOnce(victims, view, { declared, ignoresVictims: true }).findings;
        const found = collector.runIsolated(preemptsWorkload.id, object, () =>
          preemptedBy(subject, framework, stallsOf),
        );
        for (const { victim, observation } of isReplaced(preemptsWorkload) ? [] : (found ?? [])) {
          collector.add(preemptsWorkload.id, subject.replaces ? victim : object, replicas, observation);
        }
      }
      const context = contextFor(subject, framework, placement?.fitting);
      const run = (check: Check): readonly Observation[] =>
        collector.runIsolated(check.id, object, () => check.run?.(subject, context)) ?? [];
      if (replicas > 0)
        for (const check of onlyAsks ? REGISTRY_CHECKS : SUBJECT_CHECKS)
          for (const observation of run(check)) add(check.id, observation);
      for (const rule of rules)
        for (const observation of run(rule))
          collector.add(rule.id, object, replicas, forCustomObject(subject, rule, observation) ?? observation);
    }
    for (const check of [...CHANGE_CHECKS.filter((builtIn) => !isReplaced(builtIn)), ...rules]) {
      const found = collector.runIsolated(check.id, undefined, () => check.runOnChange?.(shared));
      for (const observation of found ?? []) collector.add(check.id, observation.object, 1, observation);
    }
    const workloads = subjects.map((subject) => ({
      subject,
      isRollback: isRollback(view, subject.object, subject.previous),
      ruledOut: options.explainsNodes ? ruledOutNodes(subject, framework) : undefined,
      placed: options.placesPods ? placeReplacements(subject, framework) : undefined,
    }));
    const isAmbiguous = appliedChange.applied.some((entry) => entry.isAmbiguous);
    return { findings: collector.findings, notChecked: collector.notChecked, workloads, subjects, isAmbiguous };
  });
}

/** Asks for the subjects' images. True if the evaluation will be repeated with answers that are still missing. */
function awaitsRegistries(framework: Framework): boolean {
  const { images, subjects } = framework.context;
  if (!images?.willRunAgain) return false;
  for (const subject of subjects) {
    if (subject.replicas === 0) continue;
    const context = contextFor(subject, framework, undefined);
    framework.collector.runIsolated('images', subject.object, () => probedPulls(subject, context));
  }
  return images.willRunAgain();
}

/** If an object's controller is also in the change, only the controller is evaluated. */
function buildSubjects(
  view: ClusterView,
  { applied }: AppliedChange,
  options: EvaluateOptions,
  collector: FindingCollector,
): Subject[] {
  const owners = new Set(
    applied.length > 1 ? applied.flatMap(({ fact }) => ('template' in fact ? refKey(fact) : [])) : [],
  );
  const subjects: Subject[] = [];
  for (const entry of applied.flatMap((one) => withPodSets(view, one, applied))) {
    const { controller, namespace } = entry.fact;
    if (controller && owners.size > 0 && owners.has(refKey({ namespace, ...controller }))) continue;
    const subject = collector.runIsolated('all', entry.fact, () => subjectOf(view, entry, options));
    const gap = subject
      ? undefined
      : (podSetGap(entry) ?? (holdsUnknownTemplate(entry) ? UNKNOWN_CONTROLLER : undefined));
    if (subject) subjects.push(subject);
    if (gap) collector.skip(undefined, entry.fact, gap);
  }
  return subjects;
}

function holdsUnknownTemplate({ fact, raw }: AppliedObject): boolean {
  return !isBuiltIn(fact.kind) && valueAt(raw?.spec, 'template', 'spec', 'containers') !== undefined;
}
