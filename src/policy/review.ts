import { REVEAL_EVERYTHING } from '../checks/declared.js';
import type { Doubt } from '../checks/doubt.js';
import type { Finding } from '../checks/finding.js';
import { findingWithDoubt } from '../checks/finding.js';
import type { ImageLookup } from '../checks/images/image-facts.js';
import type { Change } from '../cluster/change.js';
import { type Fact, isWorkload } from '../cluster/facts/fact.js';
import type { ClusterView } from '../cluster/view.js';
import { unaskedValidators } from '../engine/admission/validators.js';
import { type Evaluation, evaluate } from '../engine/evaluate.js';
import type { Impact } from '../engine/impact/impact.js';
import { evaluateImpact } from '../engine/impact/impact.js';
import type { EvaluateOptions } from '../engine/options.js';
import { decide } from './decide.js';
import type { AdmissionRequest, Decision, ReviewRequest } from './decision.js';
import { mustReviewUpdate } from './edits.js';
import { withExistingFaultsDoubted } from './existing-faults.js';
import { TemplateMutator } from './mutation/templates.js';
import { changesPodSpecs, type Policy } from './policy.js';
import { concealing } from './reveal.js';
import { ruleCheck } from './rules/rule-check.js';
import { scopesOf } from './scope.js';
import type { Circumstances } from './situations.js';
import { wasThereBefore } from './situations.js';
import { isStalled, scalesOlderPods, startsNoPod } from './updates.js';

const MOST_AFFECTED_IN_CHECK = 5000;
const MOST_AFFECTED_AT_ADMISSION = 40;

const OLD_VERSION_UNKNOWN: Doubt = {
  code: 'incomplete-view',
  text: 'its old version was not evaluated in full, so this may be a repair',
};

/** Evaluates a change under a policy, and gives each finding its action. Every entry point calls this. */
export function review(
  policy: Policy,
  change: Change,
  view: ClusterView,
  request: ReviewRequest,
  images?: ImageLookup,
): Decision {
  const options = engineOptions(policy, request, images);
  if (request.entryPoint === 'admission')
    return view.work.limited(() => reviewAdmission(policy, change, view, request, options));
  const evaluation = evaluate(change, view, options);
  const judged = request.entryPoint === 'check' ? withExistingFaultsDoubted(evaluation, view, options) : evaluation;
  if (request.entryPoint === 'audit') return decideAll(policy, judged, change, view, request.now);
  const impact = evaluateImpact(change, view, options, MOST_AFFECTED_IN_CHECK);
  impact.notChecked.push(
    ...unaskedValidators(
      view,
      evaluation.workloads.map(({ subject }) => subject),
    ),
  );
  return {
    ...decideAll(policy, withImpact(judged, impact), change, view, request.now),
    clusterObjects: impact.objects,
  };
}

/** What the policy tells the engine. */
export function engineOptions(policy: Policy, request: ReviewRequest, images?: ImageLookup): EvaluateOptions {
  const templates = new TemplateMutator(policy);
  const user = request.entryPoint === 'admission' ? request.user : undefined;
  return {
    rules: [...policy.rules.values()].map((rule) => ruleCheck(rule, (subject) => templates.podOf(subject), user)),
    mutatePod: changesPodSpecs(policy) ? (subject, withChange) => templates.mutate(subject, withChange) : undefined,
    declared: policy.declared,
    reveal: request.entryPoint === 'admission' ? policy.reveal : REVEAL_EVERYTHING,
    images,
    restart: request.entryPoint === 'audit' && request.restart,
  };
}

function reviewAdmission(
  policy: Policy,
  change: Change,
  view: ClusterView,
  request: AdmissionRequest,
  options: EvaluateOptions,
): Decision {
  const next = change.applied[0]?.fact;
  const previous = request.operation === 'UPDATE' ? replacedBy(change, view) : undefined;
  const isUnchanged = !!previous && !!next && startsNoPod(view, previous, next);
  const isSkipped = next?.deleting || (isUnchanged && !mustReviewUpdate(policy, change, view, request));
  if (isSkipped) return { allowed: true, findings: [], notChecked: [], workloads: 0 };

  const evaluation = withImpact(
    evaluate(change, view, options),
    evaluateImpact(change, view, options, MOST_AFFECTED_AT_ADMISSION),
  );
  // An edit that starts no pod can still break a rule, such as one on labels.
  const mayBeNew = ({ check }: Finding): boolean => !isUnchanged || policy.rules.has(check);
  const old = previous && { applied: [{ fact: previous, raw: request.oldObject, previous }] };
  const earlier = old && evaluation.findings.some(mayBeNew) ? evaluate(old, view, options) : undefined;
  // A fault may have appeared under pods that still run. Only a restart of the old version shows it.
  const hasUnexplained = !!earlier && evaluation.findings.some((finding) => !wasThereBefore(finding, earlier.findings));
  const latent = old && hasUnexplained ? evaluate(old, view, { ...options, rules: [], restart: true }).findings : [];
  const findings =
    earlier && view.work.isExhausted
      ? evaluation.findings.map((finding) =>
          policy.rules.has(finding.check) ? finding : findingWithDoubt(finding, OLD_VERSION_UNKNOWN),
        )
      : evaluation.findings;
  return decideAll(policy, concealing({ ...evaluation, findings }, policy.reveal), change, view, request.now, {
    request,
    isUnchanged,
    isRollback: evaluation.workloads.some(({ isRollback }) => isRollback),
    isRepair: !!earlier && isStalled(view, earlier),
    scalesOlderPods: evaluation.workloads.some(({ subject }) => scalesOlderPods(subject)),
    before: [
      ...(earlier?.findings.filter(mayBeNew) ?? []),
      ...latent.filter(({ check }) => check !== 'rollout-deadlock'),
    ],
  });
}

function withImpact(evaluation: Evaluation, { findings, notChecked }: Impact): Evaluation {
  if (findings.length + notChecked.length === 0) return evaluation;
  return {
    ...evaluation,
    findings: [...evaluation.findings, ...findings],
    notChecked: [...evaluation.notChecked, ...notChecked],
  };
}

/** The Pod or workload that an UPDATE replaces. */
function replacedBy({ applied: [update] }: Change, view: ClusterView): Fact | undefined {
  if (!update || update.previous === null) return undefined;
  const { kind, namespace, name } = update.fact;
  const previous = update.previous ?? view.getCached(kind, namespace, name);
  return previous && (previous.kind === 'Pod' || isWorkload(previous) || 'podSets' in previous) ? previous : undefined;
}

function decideAll(
  policy: Policy,
  { findings, notChecked, workloads }: Evaluation,
  change: Change,
  view: ClusterView,
  now: number,
  circumstances?: Circumstances,
): Decision {
  if (findings.length === 0) return { allowed: true, findings: [], notChecked, workloads: workloads.length };
  const scopeOf = scopesOf(change, view, circumstances?.request.user);
  const decided = findings.map((finding) => decide(policy, finding, scopeOf(finding.object), now, circumstances));
  const allowed = !decided.some(({ action }) => action === 'deny');
  return { allowed, findings: decided, notChecked, workloads: workloads.length };
}
