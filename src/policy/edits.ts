import { CHECKS } from '../checks/list.js';
import type { Change } from '../cluster/change.js';
import type { ClusterView } from '../cluster/view.js';
import type { AdmissionRequest } from './decision.js';
import type { Settings } from './document.js';
import { attendsTo, layersFor } from './layers.js';
import type { Policy } from './policy.js';
import { mayApplyTo } from './rules/rule-check.js';
import { scopesOf } from './scope.js';

function setsUnchanged({ situations, checks = {} }: Settings): boolean {
  return (
    situations?.unchanged !== undefined ||
    Object.values(checks).some((setting) => typeof setting !== 'string' && setting.situations?.unchanged !== undefined)
  );
}

/** Whether any check or rule must evaluate an update that starts no pod. Controllers send such updates all the time. */
export function mustReviewUpdate(
  policy: Policy,
  change: Change,
  view: ClusterView,
  { user }: AdmissionRequest,
): boolean {
  const object = change.applied[0]?.fact;
  if (!object) return false;
  // Under the shipped policies, built-in checks skip these updates.
  const checks = setsUnchanged(policy.settings) || policy.overrides.some(setsUnchanged) ? CHECKS : [];
  const candidates = [...checks, ...[...policy.rules.values()].filter((rule) => mayApplyTo(rule, object))];
  if (candidates.length === 0) return false;
  const layers = layersFor(policy, scopesOf(change, view, user)(object));
  return candidates.some(({ id }) => attendsTo(layers, 'unchanged', id));
}
