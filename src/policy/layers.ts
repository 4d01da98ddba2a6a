import { type Certainty, UNEXPLAINED } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import { labelValue } from '../kube/selectors.js';
import type { Action, Situation } from './decision.js';
import type { Actions, CheckSetting, Mode, Settings } from './document.js';
import type { Scope } from './match.js';
import type { Policy } from './policy.js';
import { SHIPPED_POLICIES } from './shipped.js';

const MODE_LABEL = 'podflight.io/mode';

/** Settings from one place in the policy. Of two layers, the later wins. */
export interface Layer {
  source: string;
  settings: Settings;
  /** The mode that this layer chooses, in place of the one that the policy extends. */
  mode?: Mode;
}

export interface Layers extends Pick<Policy, 'rules'> {
  mode: Mode;
  layers: readonly Layer[];
}

export interface Choice {
  action: Action;
  source: string;
}

/** A policy that states only the wider situation sets both. */
const PART_OF: Partial<Record<Situation, Situation[]>> = { replicaSet: ['controlled'], deletedTogether: ['deletion'] };

const CERTAINTIES: readonly Certainty[] = ['certain', 'possible'];

/** The layers in order: the mode's settings, the file's own, the namespace's label, then each matching override. */
export function layersFor(policy: Policy, scope: Scope): Layers {
  const layers: Layer[] = [{ source: 'the policy', settings: policy.settings }];
  const label = labelValue(scope.namespaceLabels, MODE_LABEL);
  const labelled = policy.namespaceModes.find((mode) => mode === label);
  if (labelled) layers.push({ source: `the namespace's label ${MODE_LABEL}=${label}`, settings: {}, mode: labelled });
  policy.overrides.forEach((override, index) => {
    if (override.matches(scope))
      layers.push({ source: `overrides[${index}]`, settings: override, mode: override.mode });
  });
  const mode = layers.findLast((layer) => layer.mode)?.mode ?? policy.mode;
  return {
    mode,
    rules: policy.rules,
    layers: [{ source: `the ${mode} policy`, settings: SHIPPED_POLICIES[mode] }, ...layers],
  };
}

/** The names that select a check, from the narrowest to the widest: its id, its family and `*`. */
export function namesOf(check: string, rules: Policy['rules']): string[] {
  if (rules.has(check)) return [check, 'rules', '*'];
  if (check === UNEXPLAINED) return [check, '*'];
  return check === '*' ? ['*'] : [check, builtInCheck(check)?.family ?? 'rules', '*'];
}

function settingsOf({ checks }: Settings, names: readonly string[]): CheckSetting[] {
  return checks ? names.flatMap((name) => (Object.hasOwn(checks, name) && checks[name]) || []) : [];
}

function firstAction(candidates: readonly (Actions | undefined)[], certainty: Certainty): Action | undefined {
  for (const actions of candidates) {
    const action = typeof actions === 'string' ? actions : actions?.[certainty];
    if (action) return action;
  }
  return undefined;
}

/** What the policy does with a check's findings, before any situation limits it. */
export function actionFor({ mode, layers, rules }: Layers, check: string, certainty: Certainty): Choice {
  const chooser = layers.findLast((layer) => layer.mode);
  let choice: Choice = { action: 'off', source: 'the policy' };
  for (const layer of layers) {
    const { source, settings } = layer;
    // A label or override that chooses `observe` also turns the file's own denials into warnings.
    if (layer === chooser && mode === 'observe' && choice.action === 'deny') choice = { action: 'warn', source };
    const action = firstAction(settingsOf(settings, namesOf(check, rules)), certainty);
    if (action) choice = { action, source };
  }
  return choice;
}

/** The severest action that a finding may get in this situation. */
export function limitFor({ layers, rules }: Layers, situation: Situation, check: string, certainty: Certainty): Action {
  const rows = [situation, ...(PART_OF[situation] ?? [])];
  let limit: Action = 'off';
  for (const { settings } of layers) {
    const ofCheck = settingsOf(settings, namesOf(check, rules)).map((setting) =>
      typeof setting === 'string' ? undefined : setting.situations,
    );
    const stated = [...ofCheck, settings.situations].flatMap((limits) => rows.map((row) => limits?.[row]));
    limit = firstAction(stated, certainty) ?? limit;
  }
  return limit;
}

/** Whether a finding of this check could be recorded in this situation. If not, the check need not run. */
export function attendsTo(layers: Layers, situation: Situation, check: string): boolean {
  return CERTAINTIES.some((certainty) => limitFor(layers, situation, check, certainty) !== 'off');
}

export function allowsIgnoreAnnotation({ layers }: Layers): boolean {
  return layers.findLast(({ settings }) => settings.ignoreAnnotation)?.settings.ignoreAnnotation !== 'forbidden';
}
