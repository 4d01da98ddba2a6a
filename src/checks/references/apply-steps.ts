// Models the order of Helm hooks and Argo CD sync waves: pkg/action/hooks.go in helm/helm, and pkg/sync in
// argoproj/gitops-engine.

import { type FactMeta, NO_LABELS } from '../../cluster/facts/meta.js';
import { managerOf } from '../../cluster/owners.js';

const HELM_HOOK = 'helm.sh/hook';
const ARGO_HOOK = 'argocd.argoproj.io/hook';
const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';

export type Phase = 'pre' | 'main' | 'post';

/** When Helm or Argo CD applies an object. */
export interface ApplyStep {
  /** The tool whose hook annotation the object has. Absent if the object is not a hook. */
  hookOf?: 'Helm' | 'Argo CD';
  /** As written, such as `pre-install`. */
  events: readonly string[];
  /** The sync wave, or a Helm hook's weight. */
  wave: number;
  isDeletedOnSuccess: boolean;
}

export type Operation = 'install' | 'upgrade';

const PHASES: readonly Phase[] = ['pre', 'main', 'post'];
const ARGO_EVENTS: Record<Phase, string> = { pre: 'PreSync', main: 'Sync', post: 'PostSync' };

const itemsOf = (list: string | undefined): string[] => list?.split(',').map((item) => item.trim()) ?? [];
const numberOf = (text: string | undefined): number => Number.parseInt(text ?? '', 10) || 0;

/** A Flux Kustomization ignores hooks and sync waves, and applies all objects together. */
export function hasApplyOrder(fact: FactMeta): boolean {
  const { annotations } = fact;
  const isAnnotated = HELM_HOOK in annotations || ARGO_HOOK in annotations || SYNC_WAVE in annotations;
  return isAnnotated && !managerOf(fact)?.startsWith('flux:');
}

/** If the object has both hook annotations, Argo CD's takes precedence over Helm's, as it does in Argo CD. */
export function applyStepOf(fact: FactMeta): ApplyStep {
  const annotations = hasApplyOrder(fact) ? fact.annotations : NO_LABELS;
  const hookOf = annotations[ARGO_HOOK] ? 'Argo CD' : annotations[HELM_HOOK] ? 'Helm' : undefined;
  const hook = hookOf === 'Helm' ? HELM_HOOK : ARGO_HOOK;
  const weight = annotations['helm.sh/hook-weight'];
  const policies = itemsOf(annotations[`${hook}-delete-policy`]);
  return {
    hookOf,
    events: itemsOf(annotations[hook]),
    wave: numberOf(hookOf === 'Helm' ? (weight ?? annotations[SYNC_WAVE]) : annotations[SYNC_WAVE]),
    isDeletedOnSuccess: !!hookOf && (policies.includes('hook-succeeded') || policies.includes('HookSucceeded')),
  };
}

/** The phases in which it is applied, earliest first. None for a test, rollback or delete hook. */
export function phasesOf({ hookOf, events }: ApplyStep, operation: Operation): Phase[] {
  if (!hookOf) return ['main'];
  return PHASES.filter((phase) => events.includes(hookOf === 'Helm' ? `${phase}-${operation}` : ARGO_EVENTS[phase]));
}

export function isBefore(a: Phase, b: Phase): boolean {
  return PHASES.indexOf(a) < PHASES.indexOf(b);
}

/**
 * Whether an install or an upgrade applies the object. An object with a uid is already applied, whatever hook it is.
 */
export function runsAtInstall(fact: FactMeta): boolean {
  if (fact.uid !== undefined || !hasApplyOrder(fact)) return true;
  const step = applyStepOf(fact);
  return phasesOf(step, 'install').length > 0 || phasesOf(step, 'upgrade').length > 0;
}
