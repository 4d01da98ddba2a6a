import type { FilterFailure, PodBatch } from '../../checks/placement/filter.js';
import { otherScheduler } from '../../checks/placement/unknown-scheduler.js';
import { likelyOperator } from '../../checks/references/declared-sources.js';
import { newPodCount, type Subject } from '../../checks/subject.js';
import { describeRef, type ObjectRef } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { nodeOf } from '../../cluster/indexes/node-table.js';
import { effectiveTolerations } from '../../kube/admitted-pod.js';
import { affinityTerms, namedNamespaces } from '../../kube/pod-affinity.js';
import { isExtendedResource } from '../../kube/resources.js';
import { requirementsOf, wantsNode } from '../../kube/selectors.js';
import { isTransientTaint, isUntolerated } from '../../kube/taints.js';
import { BELOW_PARTITION, fillsHeldBackOrdinals } from '../subject/partition.js';
import type { Framework } from './framework.js';

// Set by Node Feature Discovery and the GPU operator.
const DISCOVERED_LABEL = /(feature\.node\.kubernetes\.io|nvidia\.com)\//;
const DEFAULT_TOLERATIONS = 'scheduler.alpha.kubernetes.io/defaultTolerations';

/** Why a lasting obstacle may yet not stop the pods, in words for the finding. */
export function misgiving(
  batch: PodBatch,
  check: string,
  failure: FilterFailure,
  fitting: number,
  framework: Framework,
): string | undefined {
  const { subject, pod } = batch;
  const scheduler = otherScheduler(pod.spec);
  if (scheduler) return `${scheduler} may decide otherwise`;
  if (fitting > 0 && pod.spec.restartPolicy && pod.spec.restartPolicy !== 'Always') return 'the pods must take turns';
  const isLeftOut = (old: PodFact): boolean => framework.view.getCached('Pod', old.namespace, old.name) !== old;
  if (subject.pods.outdated.some((old) => isLeftOut(old) && failure.isEasedBy?.(old))) {
    return 'its old pods count too while they last';
  }
  if (waitsForDeletion(subject)) return 'with OnDelete that shows only once a pod is deleted';
  if (fillsHeldBackOrdinals(framework.view, subject)) return BELOW_PARTITION;
  if (isContradicted(check, subject, framework)) return 'its running pods got there all the same';
  const { runtimeClassName } = pod.spec;
  const isRuntimeUnknown =
    runtimeClassName && framework.view.get('RuntimeClass', '', runtimeClassName).state !== 'present';
  if (check === 'untolerated-taint' && isRuntimeUnknown && !subject.isAdmitted) {
    return `RuntimeClass ${runtimeClassName} may add a toleration`;
  }
  const namespace = framework.view.getCached('Namespace', '', subject.object.namespace);
  if (check === 'untolerated-taint' && namespace?.annotations[DEFAULT_TOLERATIONS] && !subject.isAdmitted) {
    return "its namespace's default tolerations may be added";
  }
  const operator = check === 'pod-affinity' && failure.curable && operatorOfNeighbour(batch, framework);
  if (operator) return `the operator of ${describeRef(operator)} may make such a pod`;
  if (check === 'no-matching-node' && DISCOVERED_LABEL.test(failure.cause) && mayAddDevicePlugin(subject, framework)) {
    return 'the same change may add what labels the nodes';
  }
  if (
    check === 'insufficient-resources' &&
    isExtendedResource(failure.cause) &&
    mayAddDevicePlugin(subject, framework)
  ) {
    return 'the same change may add a device plugin';
  }
  return undefined;
}

/** The update makes no pod by itself. */
function waitsForDeletion(subject: Subject): boolean {
  const { object, previous, pods } = subject;
  if (object.kind === 'Pod' || !previous || object.strategy?.type !== 'OnDelete') return false;
  return pods.outdated.filter(({ nodeName }) => nodeName).length >= newPodCount(subject);
}

/** Operators label their pods with the name of the resource that asks for them. */
function operatorOfNeighbour({ subject, pod }: PodBatch, { context }: Framework): ObjectRef | undefined {
  for (const term of affinityTerms(pod.spec)) {
    const names = requirementsOf(term.labelSelector ?? {}).flatMap(({ values = [] }) => values);
    for (const namespace of namedNamespaces(term, subject.object.namespace)) {
      const [operator] = names.flatMap((name) => likelyOperator(context, { namespace, name }) ?? []);
      if (operator) return operator;
    }
  }
  return undefined;
}

/** A pod that runs where its own template forbids shows that admission changes these pods in ways unseen. */
function isContradicted(check: string, { object, previous = object, pods }: Subject, { table }: Framework): boolean {
  const spec = previous.kind === 'Pod' ? undefined : previous.template?.spec;
  if (!spec || (check !== 'no-matching-node' && check !== 'untolerated-taint')) return false;
  const tolerations = effectiveTolerations(spec);
  return [...pods.kept, ...pods.outdated].some((pod) => {
    const node = nodeOf(table, pod);
    if (!node) return false;
    if (check === 'no-matching-node') return !wantsNode(spec, node);
    return node.taints.some((taint) => !isTransientTaint(taint) && isUntolerated(taint, tolerations));
  });
}

/** A device plugin is a DaemonSet that mounts the kubelet's folder, unless an operator makes it. */
function mayAddDevicePlugin(subject: Subject, { view, context }: Framework): boolean {
  if (view.unreadInputFor('DaemonSet')) return true;
  return context.subjects.some((other) => {
    if (other === subject || other.previous) return false;
    const { kind, name } = other.object;
    return kind === 'DaemonSet'
      ? other.pod.spec.volumes?.some((volume) => volume.hostPath)
      : /(gpu|device).*operator/.test(name);
  });
}
