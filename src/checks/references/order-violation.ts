// Models when Helm and Argo CD wait for, and delete, hooks and sync waves: pkg/action/hooks.go in helm/helm, and
// gitops-engine/pkg/sync/sync_context.go in argoproj/argo-cd.

import type { FactMeta } from '../../cluster/facts/meta.js';
import type { Doubt } from '../doubt.js';
import { doubtIf } from '../doubt.js';
import { withDoubts } from '../observation.js';
import {
  type ApplyStep,
  applyStepOf,
  deployerOf,
  isAnnotatedFor,
  isBefore,
  type Operation,
  TOOLS,
  type Tool,
} from './apply-steps.js';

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

export interface Release {
  operation: Operation;
  /** Whether Helm waits for the release's workloads before it runs the later hooks. Absent if that is unknown. */
  helmWaits?: boolean;
}

interface Pair extends Release {
  tool: Tool;
  workload: FactMeta;
  provider: FactMeta;
  user: ApplyStep;
  needed: ApplyStep;
}

function describeStep({ events, wave }: ApplyStep): string {
  return events ? `a ${events.join(', ')} hook` : `an ordinary object${wave ? ` of sync wave ${wave}` : ''}`;
}

/**
 * Follows the rules of the tool that applies the workload. If that is unknown, the annotations suggest a tool, and the
 * violation has a doubt unless the other tool has one too.
 */
export function orderViolation(workload: FactMeta, provider: FactMeta, release: Release): OrderViolation | undefined {
  const deployer = deployerOf(workload) ?? deployerOf(provider);
  if (deployer === 'Flux Kustomization' || deployerOf(provider) === 'Flux Kustomization') return undefined;
  const under = (tool: Tool): OrderViolation | undefined => {
    const [user, needed] = [
      applyStepOf(tool, workload, release.operation),
      applyStepOf(tool, provider, release.operation),
    ];
    return violationOf({ ...release, tool, workload, provider, user, needed });
  };
  if (deployer) return under(deployer);
  const tool = TOOLS.find((one) => (isAnnotatedFor(one, workload) || isAnnotatedFor(one, provider)) && under(one));
  const violation = tool && under(tool);
  if (!violation) return undefined;
  const other = tool === 'Helm' ? 'Argo CD' : 'Helm';
  const text = `this happens if ${tool} applies it, and not if ${other} does`;
  return withDoubts(violation, (under(other) ?? { doubts: [{ code: 'unseen-config', text }] }).doubts ?? []);
}

function violationOf(pair: Pair): OrderViolation | undefined {
  const { user, needed, tool, operation } = pair;
  const [neededFirst] = needed.phases;
  const isFirstInstall = tool === 'Helm' && operation === 'install';
  if (user.phases.length === 0) return undefined;
  if (needed.unknownEvent !== undefined) {
    const explanation = `has the unknown hook "${needed.unknownEvent}", so Helm leaves it out`;
    return { explanation, fix: 'correct its hook annotation', isFirstInstall };
  }
  if (!neededFirst) {
    // An object that an install hook created still exists during an upgrade.
    if ((tool === 'Helm' && operation === 'upgrade') || needed.events?.includes('Skip')) return undefined;
    const explanation = `is ${describeStep(needed)}, and is not applied at install`;
    return { explanation, fix: 'remove its hook annotation', isFirstInstall };
  }
  for (const phase of user.phases) {
    const violation = needed.phases.includes(phase)
      ? laterInPhase(pair, phase === neededFirst || (tool === 'Helm' && needed.isDeletedOnSuccess))
      : isBefore(phase, neededFirst)
        ? laterPhase(pair)
        : removedBefore(pair);
    if (violation) return { isFirstInstall, ...violation };
  }
  return undefined;
}

/** Helm waits for hooks that are Jobs or Pods. Argo CD waits for every object that has a health status. */
function isAwaited({ tool, user, workload: { kind }, helmWaits }: Pair): boolean {
  if (tool === 'Helm' && user.events) return kind === 'Job' || kind === 'Pod';
  return kind !== 'CronJob' && (tool !== 'Helm' || helmWaits !== false);
}

const unitOf = (tool: Tool): string => (tool === 'Helm' ? 'hook-weight' : 'sync-wave');

function laterPhase(pair: Pair): OrderViolation | undefined {
  const { tool, user, needed, helmWaits } = pair;
  if (!isAwaited(pair)) return undefined;
  if (user.events) {
    return {
      explanation: `is ${describeStep(needed)}, applied only after this ${user.events.join(', ')} hook has finished`,
      fix: `make it a hook of the same kind with a lower ${unitOf(tool)}, or run this hook later`,
    };
  }
  return {
    doubts: doubtIf(
      tool === 'Helm' && !helmWaits,
      'unseen-config',
      'Helm waits for the workload only with --wait, or under Flux or Argo CD',
    ),
    explanation: `is ${describeStep(needed)}, applied only once this workload is ready`,
    fix: 'remove its hook annotation',
  };
}

function laterInPhase(pair: Pair, isNewInPhase: boolean): OrderViolation | undefined {
  const { tool, user, needed, workload, provider } = pair;
  if (!isNewInPhase || !isAwaited(pair) || needed.wave < user.wave) return undefined;
  const unit = unitOf(tool);
  const fix = `give it a ${unit} lower than ${user.wave}`;
  if (needed.wave > user.wave) {
    const explanation = `has ${unit} ${needed.wave}, and is applied only after this ${workload.kind} (${unit} ${user.wave}) is ready or has finished`;
    return { explanation, fix };
  }
  // Helm runs hooks of equal weight in order of name, whatever their kind. Argo CD applies a whole wave together.
  if (tool !== 'Helm' || !user.events || provider.name <= workload.name) return undefined;
  return { explanation: 'has the same hook-weight and a later name, so Helm applies it only after this hook', fix };
}

function removedBefore({ tool, user, needed, workload }: Pair): OrderViolation | undefined {
  if (!needed.isDeletedOnSuccess) return undefined;
  const isHelm = tool === 'Helm';
  // Argo CD deletes hooks when the whole sync has succeeded.
  if (!isHelm && (user.events || workload.kind === 'Job')) return undefined;
  return {
    doubts: doubtIf(!isHelm, 'no-new-pod', 'under Argo CD, the first pods may start before the sync ends'),
    explanation: `is ${describeStep(needed)} that its delete policy removes ${isHelm ? 'before this pod starts' : 'after the sync, so later pods will not find it'}`,
    fix: `use only the delete policy ${isHelm ? 'before-hook-creation' : 'BeforeHookCreation'}`,
    isRemoved: true,
  };
}
