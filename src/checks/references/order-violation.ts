import type { FactMeta } from '../../cluster/facts/meta.js';
import type { Doubt } from '../doubt.js';
import { doubtIf } from '../doubt.js';
import { type ApplyStep, applyStepOf, isBefore, type Occasion, type Phase, phasesOf } from './apply-steps.js';

/** Why an object of the same apply is not there when a workload needs it. */
export interface OrderViolation {
  doubts?: readonly Doubt[];
  /** Goes after the name of the object that is applied: `is applied only after ...`. */
  explanation: string;
  fix: string;
  /** A Helm install, before which none of the release's objects exist. */
  isFirstInstall?: boolean;
  /** It does no good that the object exists now. */
  isRemoved?: boolean;
}

interface Placed {
  fact: FactMeta;
  step: ApplyStep;
  phases: Phase[];
}

function place(fact: FactMeta, occasion: Occasion): Placed {
  const step = applyStepOf(fact);
  return { fact, step, phases: phasesOf(step, occasion) };
}

function describeStep({ hookOf, events, wave }: ApplyStep): string {
  return hookOf ? `a ${events.join(', ')} hook` : `an ordinary object${wave ? ` of sync wave ${wave}` : ''}`;
}

export function orderViolation(workload: FactMeta, provider: FactMeta, occasion: Occasion): OrderViolation | undefined {
  const [user, needed] = [place(workload, occasion), place(provider, occasion)];
  const [neededFirst] = needed.phases;
  if (user.phases.length === 0) return undefined;
  if (!neededFirst) {
    // A hook of the install is still there at the upgrade.
    if (occasion === 'upgrade' || needed.step.events.includes('Skip')) return undefined;
    const explanation = `is ${describeStep(needed.step)}, and is not applied at install`;
    return {
      explanation,
      fix: 'remove its hook annotation',
      isFirstInstall: needed.step.hookOf === 'Helm',
    };
  }
  for (const phase of user.phases) {
    const fault = needed.phases.includes(phase)
      ? laterInPhase(user, needed, phase === neededFirst || needed.step.isDeletedOnSuccess)
      : isBefore(phase, neededFirst)
        ? laterPhase(user, needed)
        : removedBefore(user, needed);
    if (fault) return { isFirstInstall: occasion === 'install' && isHelm(user, needed), ...fault };
  }
  return undefined;
}

function isHelm(user: Placed, needed: Placed): boolean {
  return (user.step.hookOf ?? needed.step.hookOf) === 'Helm';
}

/** Helm waits for hooks that are Jobs or Pods; Argo CD waits for everything that has a health. */
function isAwaited({ fact, step }: Placed): boolean {
  return step.hookOf === 'Helm' ? fact.kind === 'Job' || fact.kind === 'Pod' : fact.kind !== 'CronJob';
}

function laterPhase(user: Placed, needed: Placed): OrderViolation | undefined {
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

function laterInPhase(user: Placed, needed: Placed, isNewInPhase: boolean): OrderViolation | undefined {
  const isWeighted = user.step.hookOf === 'Helm';
  if (!isNewInPhase || !isAwaited(user) || needed.step.wave < user.step.wave) return undefined;
  const unit = isWeighted ? 'hook-weight' : 'sync-wave';
  const fix = `give it a ${unit} lower than ${user.step.wave}`;
  if (needed.step.wave > user.step.wave) {
    const explanation = `has ${unit} ${needed.step.wave}, and is applied only after this ${user.fact.kind} (${user.step.wave}) has come up`;
    return { explanation, fix };
  }
  // Helm runs hooks of one weight by name, whatever their kind. Argo CD goes by kind, and gets it right.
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

function removedBefore(user: Placed, needed: Placed): OrderViolation | undefined {
  if (!needed.step.isDeletedOnSuccess) return undefined;
  const isHelmHook = needed.step.hookOf === 'Helm';
  // Argo CD deletes hooks when the whole sync has succeeded.
  if (!isHelmHook && (user.step.hookOf || user.fact.kind === 'Job')) return undefined;
  return {
    doubts: doubtIf(!isHelmHook, 'no-new-pod', 'the first pods may start before the sync ends'),
    explanation: `is ${describeStep(needed.step)} that its delete policy removes ${isHelmHook ? 'before this pod starts' : 'after the sync, so later pods will not find it'}`,
    fix: `use the delete policy ${isHelmHook ? 'before-hook-creation' : 'BeforeHookCreation'} alone`,
    isRemoved: true,
  };
}
