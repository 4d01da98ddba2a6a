// Models the LimitRanger admission plugin: plugin/pkg/admission/limitranger in kubernetes/kubernetes.

import type { LimitRangeFact } from '../../cluster/facts/admission.js';
import { describeRef } from '../../cluster/facts/meta.js';
import { admittedSpec } from '../../kube/admitted-pod.js';
import { containersOf } from '../../kube/containers.js';
import { type RangeViolation, rangeViolations, withLimitRangeDefaults } from '../../kube/limit-range.js';
import { resourceFaults } from '../../kube/resource-faults.js';
import { amountsOf, podTotals } from '../../kube/resources.js';
import type { PodSpec } from '../../kube/types.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf, NO_DOUBTS } from '../doubt.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';
import type { Observation } from '../observation.js';
import { fieldPath } from '../observation.js';
import { claimsOf, newPodCount, type Subject } from '../subject.js';
import { createsPods, refusal, writtenSpec } from './new-pods.js';

export const limitRangeViolation = defineCheck({
  id: 'limit-range-violation',
  family: 'creation',
  reads: ['LimitRange'],
  blocksAt: ['creating'],
  restsOn: ['resources'],
  doc: {
    summary:
      'A LimitRange refuses the pod or its claim, or gives it defaults that contradict its own requests or limits',
    symptom: 'No pod appears. The controller has FailedCreate events: "must be less than or equal to cpu limit".',
    cause:
      'A LimitRange applies to Pods and claims, not to templates. A container that sets only a request gets the default limit, even if that limit is lower than the request.',
    fix: 'Set requests and limits that are within the range.',
    cluster: documents(
      exampleNode('n1'),
      'apiVersion: v1\nkind: LimitRange\nmetadata: {name: defaults, namespace: shop}\nspec:\n  limits: [{type: Container, default: {cpu: 500m}}]',
    ),
    failing: exampleWorkload('Deployment', 'web', { container: 'resources: {requests: {cpu: 1}}' }),
    passing: exampleWorkload('Deployment', 'web', { container: 'resources: {requests: {cpu: 1}, limits: {cpu: 1}}' }),
  },
  run,
});

function run(subject: Subject, { view, notChecked }: CheckContext): Observation[] {
  if (!createsPods(subject)) return [];
  const { namespace } = subject.object;
  const gap = view.gap('LimitRange', namespace);
  if (gap) notChecked(gap);
  const ranges = view.coverage.staleness('LimitRange') ? [] : view.list('LimitRange', namespace);
  if (ranges.length === 0) return [];

  const observed = (violations: readonly Observation[], doubts = NO_DOUBTS): Observation[] =>
    [...new Map(violations.toReversed().map((violation) => [violation.cause, violation])).values()].map(
      (violation) => ({
        ...violation,
        doubts,
        curable: true,
      }),
    );
  // If LimitRanges have different defaults, the one that the API server happens to list first wins.
  const specWithFirst = (first: LimitRangeFact): PodSpec =>
    admittedSpec(writtenSpec(subject), {}, { limitRanges: [first, ...ranges].map(({ limits }) => limits) });
  const specs = ranges.length > 1 ? [subject.pod.spec, ...ranges.map(specWithFirst)] : [subject.pod.spec];
  const outcomes = specs.map((spec) => podViolations(subject, spec, ranges));
  const doubts = doubtIf(
    outcomes.some(({ length }) => length === 0),
    'by-chance',
    'the LimitRanges have different defaults, and the API server may use those of another one',
  );
  return [
    ...observed(outcomes.find(({ length }) => length > 0) ?? [], doubts),
    ...observed(claimViolations(subject, ranges)),
  ];
}

function podViolations(subject: Subject, spec: PodSpec, ranges: readonly LimitRangeFact[]): Observation[] {
  const targets = [
    ...containersOf(spec).map(({ container: { name, resources }, path }) => ({
      type: 'Container',
      who: `container ${name}`,
      path,
      figures: { requests: amountsOf(resources?.requests), limits: amountsOf(resources?.limits) },
    })),
    {
      type: 'Pod',
      who: 'the pod',
      path: 'containers[0]',
      figures: { requests: podTotals(spec, 'requests'), limits: podTotals(spec, 'limits') },
    },
  ];
  const violations = contradictingDefaults(subject, spec, ranges);
  for (const range of ranges) {
    for (const item of range.limits) {
      for (const { who, path, figures } of targets.filter(({ type }) => type === item.type)) {
        for (const violation of rangeViolations(item, figures)) {
          const field = fieldPath(`${subject.specPath}.${path}.resources.${violation.side}`, violation.resource);
          violations.push({ ...outOfRange(subject, range, item.type, who, violation), field });
        }
      }
    }
  }
  return violations;
}

function claimViolations(subject: Subject, ranges: readonly LimitRangeFact[]): Observation[] {
  const items = ranges.flatMap((range) =>
    range.limits.filter(({ type }) => type === 'PersistentVolumeClaim').map((item) => ({ range, item })),
  );
  if (items.length === 0) return [];
  const byTemplate = new Map<string, Observation & { pods: { stuck: number; wanted: number } }>();
  const wanted = newPodCount(subject);
  for (const [{ isPerPod, name, field, spec }, count] of claimsOf(subject)) {
    if (!isPerPod) continue;
    const figures = { requests: amountsOf(spec.resources?.requests), limits: amountsOf({}) };
    const [violation] = items.flatMap(({ range, item }) =>
      rangeViolations(item, figures).map((violation) =>
        outOfRange(subject, range, item.type, `claim ${name}`, violation),
      ),
    );
    if (!violation) continue;
    const pods = { stuck: 0, wanted };
    const entry = byTemplate.get(field) ?? { ...violation, field: `${field}.spec.resources.requests.storage`, pods };
    entry.pods.stuck += count;
    byTemplate.set(field, entry);
  }
  return [...byTemplate.values()];
}

function outOfRange(
  subject: Subject,
  range: LimitRangeFact,
  type: string,
  who: string,
  { resource, bound, complaint }: RangeViolation,
): Omit<Observation, 'field'> {
  const apiMessage = {
    min: `minimum ${resource} usage per ${type}`,
    max: `maximum ${resource} usage per ${type}`,
    maxLimitRequestRatio: `${resource} max limit to request ratio per ${type}`,
  };
  return {
    cause: `${range.name} ${type} ${bound} ${resource}`,
    message: `${who} ${complaint} in ${describeRef(range)}`,
    symptom: refusal(subject, apiMessage[bound]),
    fix: `set ${resource} requests and limits within the range, or change the LimitRange`,
  };
}

/** The errors that the pod has only after the LimitRange defaults are applied. `invalid-pod` reports the others. */
function contradictingDefaults(subject: Subject, spec: PodSpec, ranges: readonly LimitRangeFact[]): Observation[] {
  const faults = resourceFaults(spec);
  if (faults.length === 0) return [];
  const own = resourceFaults(admittedSpec(writtenSpec(subject), {}, { limitRanges: [] })).map(({ key }) => key);
  return faults
    .filter(({ key }) => !own.includes(key))
    .map(({ path, resource, complaint, refusal: apiMessage }) => ({
      field: `${subject.specPath}.${path}`,
      cause: `default ${resource}`,
      message: `with the defaults of ${listed(ranges.filter((range) => hasDefault(range, resource)).map(describeRef))}, ${complaint}`,
      symptom: refusal(subject, apiMessage),
      fix: `set both a request and a limit of ${resource} for each container`,
    }));
}

function hasDefault({ limits }: LimitRangeFact, resource: string): boolean {
  const [container] = withLimitRangeDefaults({ containers: [{ name: '' }] }, limits)
    .containers as PodSpec['containers'];
  return container?.resources?.requests?.[resource] !== undefined;
}
