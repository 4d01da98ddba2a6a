import type { Finding } from '../checks/finding.js';
import { extend } from '../util/extend.js';
import { type Action, type DecidedFinding, isMilder } from './decision.js';
import { annotationFor, exceptionFor, IGNORE_ANNOTATION } from './exemptions.js';
import { actionFor, allowsIgnoreAnnotation, type Layers, layersFor, limitFor } from './layers.js';
import type { Policy } from './policy.js';
import { reasonNeverToDeny } from './requesters.js';
import type { ObjectScope } from './scope.js';
import { type Circumstances, SITUATIONS, situationsOf } from './situations.js';

interface Ruling {
  action: Action;
  because: string;
}

/**
 * Gives a finding its action. `circumstances` are given only at admission, which sees one object of an apply at a time.
 */
export function decide(
  policy: Policy,
  finding: Finding,
  scope: ObjectScope,
  now: number,
  circumstances?: Circumstances,
): DecidedFinding {
  const { check, certainty } = finding;
  const layers = layersFor(policy, scope);
  const { action, source } = actionFor(layers, check, certainty);
  const isRule = policy.rules.has(check);
  const what = isRule ? 'this rule' : `${certainty} ${check} findings`;
  let ruling: Ruling = { action, because: `${source} sets ${what} to ${action}` };
  if (circumstances) ruling = limited(ruling, finding, scope, layers, circumstances);
  const neverDenied =
    circumstances &&
    ruling.action === 'deny' &&
    (finding.changed?.kind === 'Node'
      ? 'an edit of a Node is never denied'
      : finding.object.kind === 'Pod' && circumstances.request.operation === 'UPDATE' && !isRule
        ? 'an edit of a Pod is never denied'
        : reasonNeverToDeny(policy, circumstances.request));
  if (neverDenied) ruling = { action: 'warn', because: neverDenied };
  const decided: DecidedFinding = extend(finding, isRule ? extend(ruling, { rule: true as const }) : ruling);
  return decided.action === 'off' ? decided : excusedIfCovered(decided, policy, scope, layers, now);
}

function limited(
  unlimited: Ruling,
  finding: Finding,
  scope: ObjectScope,
  layers: Layers,
  circumstances: Circumstances,
): Ruling {
  let ruling = unlimited;
  for (const situation of situationsOf(finding, layers.rules.has(finding.check), scope.objects[0], circumstances)) {
    const action = limitFor(layers, situation, finding.check, finding.certainty);
    if (isMilder(action, ruling.action)) ruling = { action, because: SITUATIONS[situation] };
  }
  return ruling;
}

function excusedIfCovered(
  finding: DecidedFinding,
  policy: Policy,
  scope: ObjectScope,
  layers: Layers,
  now: number,
): DecidedFinding {
  const exception = exceptionFor(policy, finding.check, scope, now);
  const annotation = annotationFor(policy, finding.check, scope);
  const mayIgnore = !finding.rule && allowsIgnoreAnnotation(layers);
  const excuse = exception && !exception.expired ? exception : mayIgnore && annotation;
  if (excuse) return { ...finding, action: 'off', because: `${excuse.source} excuses it`, excused: excuse.reason };
  const reasons = [finding.because];
  if (exception) reasons.push(`${exception.source} expired on ${exception.expired}`);
  if (annotation) reasons.push(`the policy forbids ${IGNORE_ANNOTATION} here`);
  return { ...finding, because: reasons.join('; ') };
}
