// Models when Helm and Argo CD wait for, and delete, hooks and sync waves: pkg/action/hooks.go in helm/helm, and
// pkg/sync in argoproj/gitops-engine.

import type { FactMeta } from '../../cluster/facts/meta.js';
import type { Doubt } from '../doubt.js';
import { doubtIf } from '../doubt.js';
import { type ApplyStep, applyStepOf, isBefore, type Operation, type Phase, phasesOf } from './apply-steps.js';

/** Why an object of the same apply does not exist at the time when a workload needs it. */
export interface OrderViolation {
  doubts?: readonly Doubt[];
  /** Goes after the name of the object that is applied: `is applied only after ...`. */
  explanation: string;
  fix: string;
  /** This is a Helm install, so none of the release's objects exist yet. */
  isFirstInstall?: boolean;
  /** A delete policy removes the object, so it does not help that the object exists now. */
  isRemoved?: boolean;
}

interface OrderedObject {
  fact: FactMeta;
  step: ApplyStep;
  phases: Phase[];
}

function withOrder(fact: FactMeta, operation: Operation): OrderedObject {
  const step = applyStepOf(fact);
  return { fact, step, phases: phasesOf(step, operation) };
}

function describeStep({ hookOf, events, wave }: ApplyStep): string {
  return hookOf ? `a ${events.join(', ')} hook` : `an ordinary object${wave ? ` of sync wave ${wave}` : ''}`;
}

export function orderViolation(
  workload: FactMeta,
  provider: FactMeta,
  operation: Operation,
): OrderViolation | undefined {
  const [user, needed] = [withOrder(workload, operation), withOrder(provider, operation)];
  const [neededFirst] = needed.phases;
  if (user.phases.length === 0) return undefined;
  if (!neededFirst) {
    // An object that an install hook created still exists during an upgrade.
    if (operation === 'upgrade' || needed.step.events.includes('Skip')) return undefined;
    const explanation = `is ${describeStep(needed.step)}, and is not applied at install`;
    return {
      explanation,
      fix: 'remove its hook annotation',
      isFirstInstall: needed.step.hookOf === 'Helm',
    };
  }
  for (const phase of user.phases) {
    const violation = needed.phases.includes(phase)
      ? laterInPhase(user, needed, phase === neededFirst || needed.step.isDeletedOnSuccess)
      : isBefore(phase, neededFirst)
        ? laterPhase(user, needed)
        : removedBefore(user, needed);
    if (violation) return { isFirstInstall: operation === 'install' && isHelm(user, needed), ...violation };
  }
  return undefined;
}

function isHelm(user: OrderedObject, needed: OrderedObject): boolean {
  return (user.step.hookOf ?? needed.step.hookOf) === 'Helm';
}

/** Helm waits for hooks that are Jobs or Pods. Argo CD waits for every object that has a health status. */
function isAwaited({ fact, step }: OrderedObject): boolean {
  return step.hookOf === 'Helm' ? fact.kind === 'Job' || fact.kind === 'Pod' : fact.kind !== 'CronJob';
}

function laterPhase(user: OrderedObject, needed: OrderedObject): OrderViolation | undefined {
  if (!isAwaited(user)) return undefined;
  if (user.step.hookOf) {
    return {
      explanation: `is ${describeStep(needed.step)}, applied only after this ${user.step.events.join(', ')} hook has finished`,
      fix: `make it a hook of the same kind with a lower ${user.step.hookOf === 'Helm' ? 'hook-weight' : 'sync-wave'}, or run this hook later`,
    };
  }
  const isHelmHook = needed.step.hookOf === 'Helm';
  return {
    doubts: doubtIf(
      isHelmHook,
      'unseen-config',
      'Helm waits for the workload only with --wait, or under Flux or Argo CD',
    ),
    explanation: `is ${describeStep(needed.step)}, applied only once this workload is ready`,
    fix: 'remove its hook annotation',
  };
}

function laterInPhase(user: OrderedObject, needed: OrderedObject, isNewInPhase: boolean): OrderViolation | undefined {
  const isWeighted = user.step.hookOf === 'Helm';
  if (!isNewInPhase || !isAwaited(user) || needed.step.wave < user.step.wave) return undefined;
  const unit = isWeighted ? 'hook-weight' : 'sync-wave';
  const fix = `give it a ${unit} lower than ${user.step.wave}`;
  if (needed.step.wave > user.step.wave) {
    const explanation = `has ${unit} ${needed.step.wave}, and is applied only after this ${user.fact.kind} (${unit} ${user.step.wave}) is ready or has finished`;
    return { explanation, fix };
  }
  // Helm runs hooks of equal weight in order of name, whatever their kind. Argo CD orders them by kind, which works.
  if (!isWeighted || needed.fact.name <= user.fact.name) return undefined;
  return {
    doubts: [
      {
        code: 'unseen-config',
        text: 'Argo CD orders such hooks by kind, so this happens only if Helm itself installs the chart',
      },
    ],
    explanation: 'has the same hook-weight and a later name, so Helm applies it only after this hook',
    fix,
  };
}

function removedBefore(user: OrderedObject, needed: OrderedObject): OrderViolation | undefined {
  if (!needed.step.isDeletedOnSuccess) return undefined;
  const isHelmHook = needed.step.hookOf === 'Helm';
  // Argo CD deletes hooks when the whole sync has succeeded.
  if (!isHelmHook && (user.step.hookOf || user.fact.kind === 'Job')) return undefined;
  return {
    doubts: doubtIf(!isHelmHook, 'no-new-pod', 'the first pods may start before the sync ends'),
    explanation: `is ${describeStep(needed.step)} that its delete policy removes ${isHelmHook ? 'before this pod starts' : 'after the sync, so later pods will not find it'}`,
    fix: `use only the delete policy ${isHelmHook ? 'before-hook-creation' : 'BeforeHookCreation'}`,
    isRemoved: true,
  };
}
