import type { Check } from '../../checks/check.js';
import type { CheckContext } from '../../checks/context.js';
import { doubtIf } from '../../checks/doubt.js';
import type { RuleId } from '../../checks/finding.js';
import type { Observation } from '../../checks/observation.js';
import { fieldPath } from '../../checks/observation.js';
import type { Subject } from '../../checks/subject.js';
import { NAME_LABEL, namespaceLabelsOf } from '../../cluster/admission-match.js';
import type { FactMeta } from '../../cluster/facts/meta.js';
import { refOf } from '../../cluster/facts/meta.js';
import { gapAbout, gapOf } from '../../cluster/gap.js';
import type { WorkloadKind } from '../../cluster/kind-names.js';
import { WORKLOAD_KINDS } from '../../cluster/kind-names.js';
import { containersOf } from '../../kube/containers.js';
import { requirementsOf } from '../../kube/selectors.js';
import { holdsVariable } from '../../util/variables.js';
import type { Requester } from '../decision.js';
import { compileMatch } from '../match.js';
import { clusterFacts, containerFacts, type FactSources, NODE_FACTS, podFacts, withFacts } from './facts.js';
import { type ResolvedPod, readableContainer, readableObject, readablePod } from './pod.js';
import type { Path, Rule, Violation } from './rule.js';
import { Unknown } from './unknown.js';

interface Target {
  value: object;
  /** The target's field path in the object. Empty for the object itself. */
  field: string;
  /** Such as `container app`, where the rule has several targets. */
  name?: string;
  facts?: FactSources;
}

const LONGEST_QUOTE = 120;
// These values are never quoted, because findings reach logs, Events and pull requests.
const MAY_BE_SECRET = /(^|\.)(env\[\d+\]\.value|httpHeaders|command|args|volumeAttributes|options)\b|last-applied/;

/** A rule as the engine runs it. `podOf` gives the subject's pod after the policy's mutations. */
export function ruleCheck(rule: Rule, podOf: (subject: Subject) => ResolvedPod, user?: Requester): Check<RuleId> {
  const { id, message, fix } = rule;
  return {
    id: id as RuleId,
    family: 'rules',
    reads: [],
    blocksAt: [],
    doc: { summary: message, symptom: '', cause: message, fix, failing: '', passing: '' },
    run(subject, context) {
      if (!applies(rule, subject, context, user)) return [];
      const pod = podOf(subject);
      const facts = { ...clusterFacts(subject, context), ...podFacts(pod.pod.spec) };
      return targetsOf(rule, subject, pod).flatMap((target) =>
        evaluateTarget(rule, { ...target, facts: { ...facts, ...target.facts } }, subject, context),
      );
    },
  };
}

/**
 * A rule skips objects that a built-in workload controls, unless it names their kind. They were already evaluated as
 * that workload, and a single pod would look like a workload with one replica.
 */
export function mayApplyTo({ match }: Rule, { kind, controller }: FactMeta): boolean {
  return !WORKLOAD_KINDS.includes(controller?.kind as WorkloadKind) || !!match?.kinds?.includes(kind);
}

function applies(rule: Rule, { object, pod }: Subject, context: CheckContext, user?: Requester): boolean {
  if (!mayApplyTo(rule, object)) return false;
  // A rule that was written for built-in kinds may read fields that a custom kind lacks, or that its operator sets.
  const { podSetOf } = object;
  if (
    podSetOf &&
    !rule.match?.kinds &&
    (podSetOf.buildsPods || podSetOf.isGuessed || (rule.target ?? 'object') === 'object')
  )
    return false;
  const { kind, name, namespace } = refOf(object);
  const namespaceSelector = rule.match?.namespaceSelector;
  // A rule with a patch matches the pod's labels, because the mutating webhook sees only the pod.
  const objects = [{ kind, name, labels: rule.patch ? pod.labels : object.labels }];
  const scope = { namespace, namespaceLabels: namespaceLabelsOf(context.view, namespace), objects, user };
  const needsLabels = namespaceSelector && requirementsOf(namespaceSelector).some(({ key }) => key !== NAME_LABEL);
  const lookup = needsLabels ? context.view.get('Namespace', '', namespace) : undefined;
  if (lookup?.state !== 'unknown') return rule.matches(scope);
  if (compileMatch({ ...rule.match, namespaceSelector: undefined })(scope)) {
    context.notChecked(gapAbout(`its match reads the labels of namespace ${namespace}`, lookup.gap));
  }
  return false;
}

function targetsOf({ target = 'object' }: Rule, subject: Subject, resolved: ResolvedPod): Target[] {
  const { specPath } = subject;
  if (target === 'object') return [{ value: readableObject(subject), field: '' }];
  if (target === 'pod') return [{ value: readablePod(resolved), field: specPath.replace(/\.?spec$/, '') }];
  return containersOf(resolved.pod.spec).map((placed) => ({
    value: readableContainer(placed.container, resolved.isWhole),
    field: `${specPath}.${placed.path}`,
    name: `container ${placed.container.name}`,
    facts: containerFacts(placed),
  }));
}

function evaluateTarget(rule: Rule, target: Target, subject: Subject, context: CheckContext): Observation[] {
  const read = new Set<string>();
  let violations: Violation[];
  try {
    violations = rule.violations(withFacts(target.value, target.facts ?? {}, (fact) => read.add(fact)));
  } catch (error) {
    if (!(error instanceof Unknown)) throw error;
    context.notChecked(error.gap);
    return [];
  }
  if (violations.length === 0) return [];
  const readsNodes = NODE_FACTS.some((fact) => read.has(fact));
  return violations.flatMap(({ path, value, demand }): Observation[] => {
    const name = extended('', path) || 'it';
    if (!subject.object.uid && holdsVariable(value)) {
      context.notChecked(gapOf('unresolved-variable', `${name} holds an unresolved variable`));
      return [];
    }
    const place = target.name ? `in ${target.name}, ${name}` : name;
    const state = stateOf(value, name);
    const detail = value === undefined ? `${place} ${state}` : `${place} ${state && `${state}, but `}${demand}`;
    const field = path[0] === 'facts' ? fieldOfFact(path, target, subject) : extended(target.field, path);
    const doubts = doubtIf(
      readsNodes && context.mayGainNodes(),
      'autoscaler',
      'the rule reads facts about nodes, and an autoscaler may add nodes',
    );
    const cause = `${place} ${state}`;
    return [{ doubts, field, message: `${rule.message}: ${detail}`, symptom: '', fix: rule.fix, cause }];
  });
}

function extended(field: string, path: Path): string {
  const append = (parent: string, step: string | number): string =>
    typeof step === 'number' ? `${parent}[${step}]` : fieldPath(parent, step);
  return path.reduce(append, field).replace(/^\./, '');
}

/** Such as `is 80`. Empty for what is too large or too private to quote. */
function stateOf(value: unknown, name: string): string {
  if (value === undefined) return 'is not set';
  const isPlain = [value].flat().every((item) => typeof item !== 'object' || item === null);
  if (!isPlain || MAY_BE_SECRET.test(name)) return '';
  const text = JSON.stringify(value);
  return `is ${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text}`;
}

/** The field of the manifest that is closest to a computed fact. */
function fieldOfFact([, fact, index]: Path, target: Target, { object, pod, specPath }: Subject): string {
  if (fact === 'image') return `${target.field}.image`;
  const container = fact === 'images' && typeof index === 'number' && containersOf(pod.spec)[index];
  if (container) return `${specPath}.${container.path}.image`;
  const scales = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController'].includes(object.kind);
  if (scales && (fact === 'replicas' || fact === 'fittingReplicas')) return 'spec.replicas';
  return target.name ? target.field : specPath;
}
