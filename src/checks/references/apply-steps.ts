// Models how Helm and Argo CD read hooks and sync waves: pkg/release/v1/util/manifest_sorter.go in helm/helm, and
// gitops-engine/pkg/sync in argoproj/argo-cd.

import type { FactMeta } from '../../cluster/facts/meta.js';
import type { Labels } from '../../kube/types.js';

const HELM_HOOK = 'helm.sh/hook';
const HOOK_WEIGHT = 'helm.sh/hook-weight';
const ARGO_HOOK = 'argocd.argoproj.io/hook';
const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';

export const TOOLS = ['Helm', 'Argo CD'] as const;

export type Tool = (typeof TOOLS)[number];
export type Phase = 'pre' | 'main' | 'post';
export type Operation = 'install' | 'upgrade';

/** When one tool applies an object. */
export interface ApplyStep {
  /** The hook's events as written, such as `pre-install`. Absent if the tool does not take the object for a hook. */
  events?: readonly string[];
  /** Earliest first. There are none for a test, rollback or delete hook. */
  phases: readonly Phase[];
  /** The sync wave, or a Helm hook's weight. */
  wave: number;
  isDeletedOnSuccess: boolean;
  /** An event that Helm does not know. Helm then leaves the whole object out. */
  unknownEvent?: string;
}

const PHASES: readonly Phase[] = ['pre', 'main', 'post'];
const ORDINARY: ApplyStep = { phases: ['main'], wave: 0, isDeletedOnSuccess: false };
const HELM_EVENT = /^((pre|post)-(install|upgrade|delete|rollback)|test(-success)?)$/;
const ARGO_EVENT = /^(PreSync|Sync|PostSync|SyncFail|Skip)$/;
const ARGO_EVENTS: Record<Phase, readonly string[]> = {
  pre: ['PreSync', 'pre-install', 'pre-upgrade'],
  main: ['Sync'],
  post: ['PostSync', 'post-install', 'post-upgrade'],
};

const itemsOf = (list: string | undefined): string[] => list?.split(',').map((item) => item.trim()) ?? [];
const integerOf = (text = ''): number | undefined => (/^[+-]?\d+$/.test(text) ? Number(text) : undefined);

/** The tool that applies the object, if its labels and annotations show exactly one. */
export function deployerOf({ labels, annotations }: FactMeta): Tool | 'Flux Kustomization' | undefined {
  const isHelm = 'meta.helm.sh/release-name' in annotations;
  const isArgo = 'argocd.argoproj.io/tracking-id' in annotations || 'argocd.argoproj.io/instance' in labels;
  if (!isHelm && 'kustomize.toolkit.fluxcd.io/name' in labels) return 'Flux Kustomization';
  return isHelm === isArgo ? undefined : isHelm ? 'Helm' : 'Argo CD';
}

/** Whether the object has an annotation that was written for the tool. */
export function isAnnotatedFor(tool: Tool, { annotations }: FactMeta): boolean {
  return tool === 'Helm' ? HELM_HOOK in annotations : ARGO_HOOK in annotations || SYNC_WAVE in annotations;
}

/** A Flux Kustomization ignores hooks and sync waves, and applies all objects together. */
export function hasApplyOrder(fact: FactMeta): boolean {
  return TOOLS.some((tool) => isAnnotatedFor(tool, fact)) && deployerOf(fact) !== 'Flux Kustomization';
}

function helmStep(annotations: Labels, operation: Operation): ApplyStep {
  if (!(HELM_HOOK in annotations)) return ORDINARY;
  const events = itemsOf(annotations[HELM_HOOK]?.toLowerCase());
  const unknownEvent = events.find((event) => !HELM_EVENT.test(event));
  return {
    events,
    phases: unknownEvent === undefined ? PHASES.filter((phase) => events.includes(`${phase}-${operation}`)) : [],
    wave: integerOf(annotations[HOOK_WEIGHT]) ?? 0,
    isDeletedOnSuccess: itemsOf(annotations[`${HELM_HOOK}-delete-policy`]?.toLowerCase()).includes('hook-succeeded'),
    unknownEvent,
  };
}

/** Argo CD falls back on Helm's annotations, and does not tell an install from an upgrade. */
function argoStep(annotations: Labels): ApplyStep {
  const wave = integerOf(annotations[SYNC_WAVE]) ?? integerOf(annotations[HOOK_WEIGHT]) ?? 0;
  const [own, helm] = [itemsOf(annotations[ARGO_HOOK]), itemsOf(annotations[HELM_HOOK])];
  if (own.length === 0 && (helm.length === 0 || annotations[HELM_HOOK] === 'crd-install')) return { ...ORDINARY, wave };
  const events = helm.length === 0 || own.some((event) => ARGO_EVENT.test(event)) ? own : helm;
  const policies = [ARGO_HOOK, HELM_HOOK].flatMap((hook) => itemsOf(annotations[`${hook}-delete-policy`]));
  return {
    events,
    phases: PHASES.filter((phase) => ARGO_EVENTS[phase].some((event) => events.includes(event))),
    wave,
    isDeletedOnSuccess: policies.includes('HookSucceeded') || policies.includes('hook-succeeded'),
  };
}

export function applyStepOf(tool: Tool, { annotations }: FactMeta, operation: Operation): ApplyStep {
  return tool === 'Helm' ? helmStep(annotations, operation) : argoStep(annotations);
}

export function isBefore(a: Phase, b: Phase): boolean {
  return PHASES.indexOf(a) < PHASES.indexOf(b);
}

/**
 * Whether an install or an upgrade applies the object. An object with a uid is already applied, whatever hook it is.
 */
export function runsAtInstall(fact: FactMeta): boolean {
  if (fact.uid !== undefined || !hasApplyOrder(fact)) return true;
  const deployer = deployerOf(fact);
  return TOOLS.filter((tool) => (deployer ? tool === deployer : isAnnotatedFor(tool, fact))).some((tool) =>
    (['install', 'upgrade'] as const).some((operation) => applyStepOf(tool, fact, operation).phases.length > 0),
  );
}
