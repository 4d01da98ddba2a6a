// Compares existing pods with the templates that they were made from. The difference is what admission did.

import type { AdmittedField } from '../../checks/admitted-fields.js';
import type { Subject } from '../../checks/subject.js';
import { isWorkload } from '../../cluster/facts/fact.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import type { ContainerFact, PodSpecFact } from '../../cluster/facts/pod-spec.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { isUpToDate } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';
import { admittedSpec } from '../../kube/admitted-pod.js';
import { containersOf } from '../../kube/containers.js';
import { thousandths } from '../../kube/quantity.js';
import { statementsOf } from '../../kube/template-fingerprint.js';
import type { Resources, Toleration } from '../../kube/types.js';

const LIMIT_RANGER = 'kubernetes.io/limit-ranger';
const OWN_MUTATIONS = 'podflight.io/mutations';
const MOST_SAMPLES = 24;
const MOST_PODS_TRIED = 500;

/** An existing pod whose template is known. */
export interface Sample {
  pod: PodFact;
  /** The spec that the pod would have if only Kubernetes' own defaults had been added. */
  expected: PodSpecFact;
  changed: readonly AdmittedField[];
  addedTolerations: readonly Toleration[];
  /** The containers that its template lacks. */
  injected: Pick<PodSpecFact, 'containers' | 'initContainers'>;
  isChanged: boolean;
}

/** The controller whose template is the pod's. `previous` is a workload as it was before the change replaced it in the view. */
function makerOf(view: ClusterView, pod: PodFact, previous: Subject['previous']): WorkloadFact | undefined {
  const { controller, namespace, uid } = pod;
  if (!controller || uid === undefined) return undefined;
  const isPrevious =
    previous?.kind === controller.kind && previous.name === controller.name && previous.namespace === namespace;
  const maker = isPrevious ? previous : view.getCached(controller.kind, namespace, controller.name);
  if (!maker || !isWorkload(maker)) return undefined;
  if (maker.kind === 'StatefulSet' || maker.kind === 'DaemonSet')
    return isUpToDate(view, maker, pod) ? maker : undefined;
  // The template of a ReplicaSet without a Deployment can be edited under its pods.
  const isFixed = maker.kind === 'Job' || maker.controller !== undefined || 'pod-template-hash' in maker.labels;
  return isFixed ? maker : undefined;
}

export const isSameValue = (a: unknown, b: unknown): boolean =>
  statementsOf(a).sort().join() === statementsOf(b).sort().join();

export function containerNamed(spec: PodSpecFact, name: string): ContainerFact | undefined {
  return spec.containers.find((one) => one.name === name) ?? spec.initContainers?.find((one) => one.name === name);
}

/** A DaemonSet's controller replaces the node affinity of each pod. */
function selectorsOf({ nodeSelector, affinity }: PodSpecFact, isDaemon: boolean): unknown {
  return { nodeSelector, nodeAffinity: isDaemon ? undefined : affinity?.nodeAffinity };
}

function changesResources(written: Resources = {}, admitted: Resources = {}, hasDefaults: boolean): boolean {
  return (['requests', 'limits'] as const).some((side) =>
    Object.keys({ ...written[side], ...(hasDefaults ? {} : admitted[side]) }).some(
      (name) => thousandths(written[side]?.[name]) !== thousandths(admitted[side]?.[name]),
    ),
  );
}

export function sampleOf(view: ClusterView, pod: PodFact, previous?: Subject['previous']): Sample | undefined {
  const maker = makerOf(view, pod, previous);
  if (!maker?.template) return undefined;
  const { spec, annotations } = pod;
  const runtimeClass = spec.runtimeClassName ? view.getCached('RuntimeClass', '', spec.runtimeClassName) : undefined;
  const expected = admittedSpec(maker.template.spec, pod.labels, { limitRanges: [], runtimeClass });
  const inAnyContainer = (differs: (written: ContainerFact, admitted: ContainerFact) => boolean): boolean =>
    containersOf(expected).some(({ container }) =>
      differs(container, containerNamed(spec, container.name) ?? container),
    ); // A mutator may add a toleration that the template has too.
  const written = [...(expected.tolerations ?? [])];
  const isWritten = (one: Toleration): boolean => {
    const index = written.findIndex((other) => isSameValue(one, other));
    return index >= 0 && written.splice(index, 1).length > 0;
  };
  const addedTolerations = (spec.tolerations ?? []).filter(
    (one) => !one.key?.startsWith('node.kubernetes.io/') && !isWritten(one),
  );
  const isDaemon = maker.kind === 'DaemonSet';
  const changes: Record<AdmittedField, boolean> = {
    tolerations: addedTolerations.length > 0,
    selectors: !isSameValue(selectorsOf(expected, isDaemon), selectorsOf(spec, isDaemon)),
    resources: inAnyContainer((a, b) => changesResources(a.resources, b.resources, LIMIT_RANGER in annotations)),
    securityContext:
      !isSameValue(expected.securityContext, spec.securityContext) ||
      inAnyContainer((a, b) => !isSameValue(a.securityContext, b.securityContext)),
    schedulerName: (expected.schedulerName ?? 'default-scheduler') !== (spec.schedulerName ?? 'default-scheduler'),
    image: inAnyContainer((a, b) => a.image !== b.image),
  };
  // The policy's own mutations are applied to each template, so what they change needs no doubt.
  const ownMutations = annotations[OWN_MUTATIONS] ?? '';
  const isOwn = (field: AdmittedField): boolean =>
    ownMutations.includes(field === 'image' ? 'rewrote image' : 'applied rule');
  const changed = (Object.keys(changes) as AdmittedField[]).filter((field) => changes[field] && !isOwn(field));
  const isInjected = ({ name }: ContainerFact): boolean => !containerNamed(expected, name);
  const injected = {
    containers: spec.containers.filter(isInjected),
    initContainers: spec.initContainers?.filter(isInjected),
  };
  return {
    pod,
    expected,
    changed,
    addedTolerations,
    injected,
    isChanged: changed.length + containersOf(injected).length > 0,
  };
}

export function newestFirst(pods: readonly PodFact[]): PodFact[] {
  return pods.toSorted(({ createdAt: a = '', name: aName }, { createdAt: b = '', name: bName }) =>
    (a === b ? aName < bName : a < b) ? 1 : -1,
  );
}

/** One sample of each of some controllers, in the order of the pods. */
export function samplesAmong(view: ClusterView, pods: Iterable<PodFact>, previous?: Subject['previous']): Sample[] {
  const samples: Sample[] = [];
  const tried = new Set<string>();
  for (const pod of pods) {
    const key = `${pod.namespace} ${pod.controller?.name} ${pod.labels['controller-revision-hash']}`;
    if (tried.has(key)) continue;
    const sample = sampleOf(view, pod, previous);
    if (sample) samples.push(sample);
    if (tried.add(key).size === MOST_PODS_TRIED || samples.length === MOST_SAMPLES) break;
  }
  return samples;
}
