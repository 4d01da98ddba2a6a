// What admission did to a workload's last pod, it will do to the next one.

import type { AdmittedField } from '../../checks/admitted-fields.js';
import { isDaemon, onePerController } from '../../checks/placement/holders.js';
import type { Subject } from '../../checks/subject.js';
import type { ContainerFact, PodSpecFact } from '../../cluster/facts/pod-spec.js';
import type { PodTemplateFact } from '../../cluster/facts/workload.js';
import { findVerticalAutoscaler } from '../../cluster/indexes/pod-autoscalers.js';
import type { ClusterView } from '../../cluster/view.js';
import { thousandths } from '../../kube/quantity.js';
import type { Quantity, ResourceList, Resources } from '../../kube/types.js';
import type { Mutator } from './mutators.js';
import { areMutatorsKnown, hasPassed, mutatorsFor } from './mutators.js';
import type { Sample } from './samples.js';
import { containerNamed, isSameValue, newestFirst, sampleOf, samplesAmong } from './samples.js';

/** A workload's newest pod whose template is known. */
export function ownSample(
  view: ClusterView,
  { pods, previous }: Pick<Subject, 'pods' | 'previous'>,
): Sample | undefined {
  for (const pod of newestFirst(onePerController([...pods.kept, ...pods.outdated]))) {
    const sample = sampleOf(view, pod, previous);
    if (sample) return sample;
  }
  return undefined;
}

/** For each key whose value the template has not changed since the sample was made, the value that admission gave it. */
function carried<V>(
  next: Readonly<Record<string, V>> = {},
  written: Readonly<Record<string, V>> = {},
  admitted: Readonly<Record<string, V>> = {},
  isSame: (a: V | undefined, b: V | undefined) => boolean = isSameValue,
): Record<string, V> {
  const entries = Object.keys({ ...next, ...admitted }).map((key) => [
    key,
    isSame(next[key], written[key]) ? admitted[key] : next[key],
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

const isSameAmount = (a: Quantity | undefined, b: Quantity | undefined): boolean => thousandths(a) === thousandths(b);

function withChanges(next: PodSpecFact, { pod, expected, changed, addedTolerations }: Sample): PodSpecFact {
  const { spec } = pod;
  const orNext = <T>(field: AdmittedField, now: T, written: T, admitted: T): T =>
    changed.includes(field) && isSameValue(now, written) ? admitted : now;
  const carryContainer = (container: ContainerFact): ContainerFact => {
    const [written, admitted] = [expected, spec].map((one) => containerNamed(one, container.name));
    if (!written || !admitted) return container;
    const amounts = (side: keyof Resources): ResourceList =>
      carried(container.resources?.[side], written.resources?.[side], admitted.resources?.[side], isSameAmount);
    return {
      ...container,
      resources: changed.includes('resources')
        ? { requests: amounts('requests'), limits: amounts('limits') }
        : container.resources,
      securityContext: orNext(
        'securityContext',
        container.securityContext,
        written.securityContext,
        admitted.securityContext,
      ),
    };
  };
  // A DaemonSet's controller picks nodes by its template, whatever admission adds.
  const carriesSelectors = changed.includes('selectors') && !isDaemon(pod);
  const nodeAffinity = orNext(
    'selectors',
    next.affinity?.nodeAffinity,
    expected.affinity?.nodeAffinity,
    spec.affinity?.nodeAffinity,
  );
  return {
    ...next,
    containers: next.containers.map(carryContainer),
    initContainers: next.initContainers?.map(carryContainer),
    tolerations: [...(next.tolerations ?? []), ...addedTolerations],
    nodeSelector: carriesSelectors
      ? carried(next.nodeSelector, expected.nodeSelector, spec.nodeSelector)
      : next.nodeSelector,
    affinity: carriesSelectors ? { ...next.affinity, nodeAffinity } : next.affinity,
    securityContext: orNext('securityContext', next.securityContext, expected.securityContext, spec.securityContext),
    schedulerName: orNext('schedulerName', next.schedulerName, expected.schedulerName, spec.schedulerName),
  };
}

/** Adds the containers after the template's own. Only what they request and may do is kept. */
function withInjected(next: PodSpecFact, { containers, initContainers = [] }: Sample['injected']): PodSpecFact {
  const added = (all: readonly ContainerFact[]): ContainerFact[] =>
    all
      .filter(({ name }) => !containerNamed(next, name))
      .map(({ name, restartPolicy, resources, securityContext }) => ({
        name,
        restartPolicy,
        resources,
        securityContext,
        isInjected: true,
      }));
  if (added([...containers, ...initContainers]).length === 0) return next;
  return {
    ...next,
    containers: [...next.containers, ...added(containers)],
    initContainers: [...(next.initContainers ?? []), ...added(initContainers)],
  };
}

/** The containers that every sampled pod of the namespace has been given by the mutators. */
function injectedInNamespace(
  view: ClusterView,
  namespace: string,
  mutators: readonly Mutator[],
): Sample['injected'] | undefined {
  const [first, ...others] = samplesAmong(
    view,
    newestFirst(onePerController(view.list('Pod', namespace))).slice(0, 4),
  ).filter((sample) => mutators.every((mutator) => hasPassed(view, sample, mutator)));
  const isInAll = ({ name }: ContainerFact): boolean => others.every(({ injected }) => containerNamed(injected, name));
  return (
    first && {
      containers: first.injected.containers.filter(isInAll),
      initContainers: first.injected.initContainers?.filter(isInAll),
    }
  );
}

/** The subject's pod as other webhooks and policies will leave it, as far as existing pods show. */
export function afterOtherMutators(view: ClusterView, subject: Subject, injects: boolean): PodTemplateFact {
  const { object, pod } = subject;
  if (object.kind === 'Pod' || subject.replicas === 0) return pod;
  const mutators = mutatorsFor(view, object.namespace, pod.labels);
  if (mutators.length === 0 && areMutatorsKnown(view) && !findVerticalAutoscaler(view, object)) return pod;
  const sample = ownSample(view, subject);
  let { spec } = pod;
  if (sample?.changed.length) spec = withChanges(spec, sample);
  const isShown = sample && mutators.every((mutator) => hasPassed(view, sample, mutator));
  const injected =
    isShown || mutators.length === 0 ? sample?.injected : injectedInNamespace(view, object.namespace, mutators);
  if (injects && injected) spec = withInjected(spec, injected);
  return spec === pod.spec ? pod : { ...pod, spec };
}

/** Whether the field is in a container that admission adds. The author of the manifest cannot change such a field. */
export function isInInjectedContainer({ pod }: Subject, field: string): boolean {
  const [, list, index] = /\.(containers|initContainers)\[(\d+)\]/.exec(field) ?? [];
  const container = list ? pod.spec[list as 'containers']?.[Number(index)] : undefined;
  return container?.isInjected === true;
}
