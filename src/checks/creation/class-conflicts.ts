// Models how the Priority and RuntimeClass admission plugins refuse a pod that contradicts its class:
// plugin/pkg/admission/{priority,runtimeclass} in kubernetes/kubernetes.

import type { PriorityClassFact } from '../../cluster/facts/admission.js';
import { SYSTEM_PRIORITIES } from '../../kube/admitted-pod.js';
import { amountsOf } from '../../kube/resources.js';
import { labelValue } from '../../kube/selectors.js';
import type { CheckContext } from '../context.js';
import type { Observation } from '../observation.js';
import { fieldPath } from '../observation.js';
import type { Subject } from '../subject.js';
import { refusal, writtenSpec } from './new-pods.js';

type Priority = Pick<PriorityClassFact, 'value' | 'preemptionPolicy'> & { source: string };

/** Undefined if the class is missing or unknown. */
function priorityFor(name: string | undefined, { view, notChecked }: CheckContext): Priority | undefined {
  if (name) {
    const lookup = view.get('PriorityClass', '', name);
    const { value = SYSTEM_PRIORITIES.get(name), preemptionPolicy } = lookup.state === 'present' ? lookup.fact : {};
    return value === undefined ? undefined : { value, preemptionPolicy, source: `PriorityClass ${name}` };
  }
  const gap = view.gap('PriorityClass');
  if (gap) return void notChecked(gap);
  const defaults = view.list('PriorityClass').filter(({ globalDefault }) => globalDefault);
  const [lowest] = defaults.sort((a, b) => a.value - b.value);
  return lowest
    ? { ...lowest, source: `the default PriorityClass ${lowest.name}` }
    : { value: 0, source: 'a pod without a class' };
}

/** Admission computes `priority` and `preemptionPolicy`, and refuses a pod that sets them to other values. */
export function priorityConflicts(subject: Subject, context: CheckContext): Observation[] {
  const spec = writtenSpec(subject);
  if ((spec.priority ?? spec.preemptionPolicy) === undefined) return [];
  const name = subject.pod.spec.priorityClassName;
  const priority = priorityFor(name, context);
  if (!priority) return [];
  const computed = { priority: priority.value, preemptionPolicy: priority.preemptionPolicy ?? 'PreemptLowerPriority' };
  return (['priority', 'preemptionPolicy'] as const)
    .filter((field) => (spec[field] ?? computed[field]) !== computed[field])
    .map((field) => ({
      field: `${subject.specPath}.${field}`,
      cause: field,
      message: `${field} is ${spec[field]}, but ${priority.source} has ${computed[field]}`,
      symptom: refusal(subject, 'must not be provided in pod spec'),
      fix: `remove ${field}, and name a PriorityClass that has this value`,
      curable: true,
    }));
}

export function runtimeConflicts(subject: Subject, { view }: CheckContext): Observation[] {
  const { runtimeClassName: name, nodeSelector = {}, overhead } = writtenSpec(subject);
  const lookup = name ? view.get('RuntimeClass', '', name) : undefined;
  if (lookup && lookup.state !== 'present') return [];
  const runtime = lookup?.fact;
  const shared = { curable: !!name } as const;
  const found: Observation[] = [];
  for (const [key, value] of Object.entries(runtime?.nodeSelector ?? {})) {
    const own = labelValue(nodeSelector, key);
    if (own === undefined || own === value) continue;
    found.push({
      ...shared,
      field: fieldPath(`${subject.specPath}.nodeSelector`, key),
      cause: `nodeSelector ${key}`,
      message: `nodeSelector has ${key}=${own}, but RuntimeClass ${name} selects ${key}=${value}`,
      symptom: refusal(subject, `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${value}`),
      fix: `remove ${key} from nodeSelector, or use another RuntimeClass`,
    });
  }
  const [stated, fixed] = [amountsOf(overhead), amountsOf(runtime?.overhead)];
  const isSame = stated.size === fixed.size && [...stated].every(([key, amount]) => fixed.get(key) === amount);
  if (stated.size > 0 && !isSame) {
    found.push({
      ...shared,
      field: `${subject.specPath}.overhead`,
      cause: 'overhead',
      message: name ? `overhead differs from that of RuntimeClass ${name}` : 'overhead is set without a RuntimeClass',
      symptom: refusal(subject, 'pod rejected: Pod Overhead'),
      fix: 'remove overhead: admission copies it from the RuntimeClass',
    });
  }
  return found;
}
