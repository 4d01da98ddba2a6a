// Builds the pod that a controller creates from a template, and looks up what the admission plugins add to it:
// pkg/controller/controller_utils.go and plugin/pkg/admission in kubernetes/kubernetes.

import type { DeclaredFacts } from '../../checks/declared.js';
import { platformsWith } from '../../checks/platforms.js';
import type { Subject } from '../../checks/subject.js';
import { NO_LABELS } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import type { PodTemplateFact, WorkloadFact } from '../../cluster/facts/workload.js';
import { withoutReplacedVolumes } from '../../cluster/pod-or-workload.js';
import { revisionLabel } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';
import { knownPlatforms } from '../../knowledge/platforms.js';
import { type AdmissionInputs, admittedSpec, daemonTolerations, SYSTEM_PRIORITIES } from '../../kube/admitted-pod.js';
import { podNodeRequirements } from '../../kube/node-requirements.js';
import { labelValue } from '../../kube/selectors.js';
import type { Labels, PodSpec, Toleration } from '../../kube/types.js';
import { extend } from '../../util/extend.js';
import { fitsWildcards } from '../../util/wildcards.js';
import { deviceTolerations } from '../admission/device-tolerations.js';

const NOTHING_TO_ADD: AdmissionInputs = { limitRanges: [] };

export function resolvedPod(view: ClusterView, pod: PodFact, declared: DeclaredFacts): PodTemplateFact {
  const { labels, annotations, namespace, nodeName } = pod;
  const inputs = pod.uid === undefined ? admissionInputs(view, namespace, pod.spec, declared) : NOTHING_TO_ADD;
  const spec = admittedSpec(pod.spec, labels, inputs);
  spec.nodeName = nodeName;
  return { labels, annotations, spec };
}

export function resolvedTemplate(
  view: ClusterView,
  workload: WorkloadFact,
  { labels: written, annotations, spec }: PodTemplateFact,
  pods: Subject['pods'],
  declared: DeclaredFacts,
): PodTemplateFact {
  const labels = extend(written, controllerLabels(workload, pods));
  const created =
    workload.kind === 'DaemonSet'
      ? { ...spec, tolerations: daemonTolerations(spec) }
      : withoutReplacedVolumes(spec, workload);
  const inputs = admissionInputs(view, workload.namespace, spec, declared);
  return { labels, annotations, spec: admittedSpec(created, labels, inputs) };
}

/** Once a webhook has changed a pod, the API server runs its defaults and mutating plugins again. */
export function readmitted(
  view: ClusterView,
  namespace: string,
  pod: PodTemplateFact,
  declared: DeclaredFacts,
): PodTemplateFact {
  const spec = admittedSpec(pod.spec, pod.labels, admissionInputs(view, namespace, pod.spec, declared));
  const tolerations = new Map(spec.tolerations?.map((toleration) => [JSON.stringify(toleration), toleration]));
  return { ...pod, spec: { ...spec, tolerations: [...tolerations.values()] } };
}

function controllerLabels({ kind, name, uid, fingerprint }: WorkloadFact, { kept }: Subject['pods']): Labels {
  const key = revisionLabel(kind);
  if (key) return { [key]: kept[0]?.labels[key] ?? `new-${fingerprint}` };
  if (kind !== 'Job' && kind !== 'CronJob') return {};
  const jobName = kind === 'Job' ? name : `${name}-next`;
  const jobUid = (kind === 'Job' && uid) || `new-${name}`;
  return {
    'job-name': jobName,
    'batch.kubernetes.io/job-name': jobName,
    'controller-uid': jobUid,
    'batch.kubernetes.io/controller-uid': jobUid,
  };
}

function admissionInputs(
  view: ClusterView,
  namespace: string,
  spec: PodSpec,
  declared: DeclaredFacts,
): AdmissionInputs {
  return {
    limitRanges: view
      .list('LimitRange', namespace)
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ limits }) => limits),
    accountPullSecrets: view.getCached('ServiceAccount', namespace, spec.serviceAccountName || 'default')
      ?.imagePullSecrets,
    priorityClass: findPriorityClass(view, spec.priorityClassName),
    runtimeClass: spec.runtimeClassName ? view.getCached('RuntimeClass', '', spec.runtimeClassName) : undefined,
    namespaceNodeSelector: namespaceNodeSelector(view, namespace, declared),
    platformTolerations: [
      ...(platformTolerations(view, spec, declared) ?? []),
      ...deviceTolerations(view, spec, declared),
    ],
  };
}

/** GKE, for example, taints its Arm nodes, and adds the toleration to pods that select them. */
function platformTolerations(view: ClusterView, spec: PodSpec, declared: DeclaredFacts): Toleration[] | undefined {
  if (!(spec.nodeSelector || spec.affinity?.nodeAffinity)) return undefined;
  return platformsWith({ view, declared }, 'toleratesSelected').flatMap(({ toleratesSelected = {} }) =>
    podNodeRequirements(spec)
      .flat()
      .flatMap(({ key, operator, values = [] }) => {
        const pattern = operator === 'In' ? labelValue(toleratesSelected, key) : undefined;
        return values
          .filter((value) => pattern !== undefined && fitsWildcards(pattern, value))
          .map((value) => ({ key, value, effect: 'NoSchedule' }));
      }),
  );
}

function findPriorityClass(view: ClusterView, name: string | undefined): AdmissionInputs['priorityClass'] {
  if (!name) {
    const defaults = view.list('PriorityClass').filter(({ globalDefault }) => globalDefault);
    return defaults.sort((a, b) => a.value - b.value)[0];
  }
  const value = SYSTEM_PRIORITIES.get(name);
  return value === undefined ? view.getCached('PriorityClass', '', name) : { name, value };
}

/**
 * The namespace's default node selector. The annotation of the PodNodeSelector plugin is ignored: that plugin is off by
 * default, and no API says whether it is on.
 */
function namespaceNodeSelector(view: ClusterView, namespace: string, declared: DeclaredFacts): Labels | undefined {
  const selectors = declared.defaultNodeSelectors ?? {};
  if (Object.hasOwn(selectors, namespace)) return selectors[namespace];
  const annotations = view.getCached('Namespace', '', namespace)?.annotations ?? NO_LABELS;
  const [text] = knownPlatforms(declared).flatMap(
    ({ nodeSelectorAnnotation: key }) => (key && labelValue(annotations, key)) ?? [],
  );
  if (text === undefined) return selectors['*'];
  const pairs = text.split(',').map((pair) => pair.split('=').map((part) => part.trim()));
  return text ? Object.fromEntries(pairs.filter((pair) => pair.length === 2)) : undefined;
}
