// Models the enforce mode of Pod Security admission: admission/admission.go in kubernetes/pod-security-admission.

import type { NamespaceFact } from '../../cluster/facts/admission.js';
import { refKey } from '../../cluster/facts/meta.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import { serverVersion } from '../../cluster/version.js';
import {
  ENFORCE_LABEL,
  enforcedStandard,
  type SecurityStandard,
  type SecurityViolation,
  violationsByVersion,
} from '../../kube/pod-security.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import type { Doubt } from '../doubt.js';
import { doubtIf, NO_DOUBTS } from '../doubt.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';
import type { Observation } from '../observation.js';
import { appliedByKey } from '../per-change.js';
import { onePerController } from '../placement/holders.js';
import { platformsWith } from '../platforms.js';
import type { Subject } from '../subject.js';
import { createsPods, isRefusedWith, refusal } from './new-pods.js';

export const podSecurityViolation = defineCheck({
  id: 'pod-security-violation',
  family: 'creation',
  reads: ['Namespace', 'Pod'],
  blocksAt: ['creating'],
  restsOn: ['securityContext'],
  doc: {
    summary: 'The pod breaks the Pod Security Standard that its namespace enforces',
    symptom: 'No pod appears. The controller has FailedCreate events: "violates PodSecurity".',
    cause: `The label ${ENFORCE_LABEL} is enforced on Pods only. The workload is accepted, with a warning at most.`,
    fix: 'Change the fields that the finding names, or run the workload in a namespace with a lower level.',
    cluster: documents(
      exampleNode('n1'),
      `apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  labels: {${ENFORCE_LABEL}: baseline}`,
    ),
    failing: exampleWorkload('Deployment', 'web', { container: 'securityContext: {privileged: true}' }),
    passing: exampleWorkload('Deployment', 'web', { container: 'securityContext: {privileged: false}' }),
  },
  run,
});

function run(subject: Subject, context: CheckContext): Observation[] {
  if (!createsPods(subject)) return [];
  const lookup = context.view.get('Namespace', '', subject.object.namespace);
  if (lookup.state === 'unknown') context.notChecked(lookup.gap);
  if (lookup.state === 'unknown') return [];
  // A namespace that the deployer creates has no labels.
  const { namespace: name } = subject.object;
  const namespace: NamespaceFact =
    lookup.state === 'present' ? lookup.fact : { kind: 'Namespace', namespace: '', name, labels: {}, annotations: {} };
  const assumed =
    ENFORCE_LABEL in namespace.labels || name === 'kube-system' || subject.dryRun
      ? undefined
      : platformsWith(context, 'defaultPodSecurity')[0]?.defaultPodSecurity;
  const standard = enforcedStandard(assumed ? { [ENFORCE_LABEL]: assumed } : namespace.labels);
  if (!standard) return [];
  const byVersion = violationsByVersion(subject.pod, standard, serverVersion(context.view)).map((found) =>
    withoutWhatAdmissionAdds(found, namespace, context),
  );
  const dependsOnVersion = byVersion.some((found) => found.length === 0);
  const violations = byVersion.findLast((found) => found.length > 0) ?? [];
  const [first] = violations;
  if (!first) return [];

  const controls = [...new Set(violations.map(({ control }) => control))];
  const doubts = isRefusedWith(subject, 'violates PodSecurity')
    ? NO_DOUBTS
    : [
        ...doubtIf(dependsOnVersion, 'version', 'whether the pod is refused depends on the version of Kubernetes'),
        ...doubtIf(
          assumed,
          'unseen-config',
          `the namespace has no label, and ${assumed} is only the platform's default`,
        ),
        ...exemptionDoubts(subject),
        ...doubtsFromPresentPods(namespace, standard, context),
      ];
  const remedies = listed(
    violations.map(({ remedy }) => remedy),
    5,
  );
  return [
    {
      doubts,
      field: `${subject.specPath}.${first.path}`,
      cause: controls.toSorted().join(),
      message: `Namespace ${namespace.name} enforces the Pod Security Standard ${standard.name}, which forbids: ${controls.join(', ')}`,
      symptom: refusal(subject, `violates PodSecurity "${standard.name}"`),
      fix: `${remedies}; or use a namespace with a lower ${ENFORCE_LABEL}`,
      curable: true,
    },
  ];
}

/** Some platforms, such as OpenShift, fill in what a restricted pod leaves out. */
function withoutWhatAdmissionAdds(
  violations: SecurityViolation[],
  { name }: NamespaceFact,
  context: CheckContext,
): SecurityViolation[] {
  const isFilledIn = violations.length > 0 && platformsWith(context, 'fillsSecurityContext', name).length > 0;
  return isFilledIn ? violations.filter(({ isOmission }) => !isOmission) : violations;
}

/** Exemptions are in the API server's configuration file, which no object shows. */
function exemptionDoubts({ object, pod }: Subject): readonly Doubt[] {
  const { runtimeClassName } = pod.spec;
  const exempt =
    object.namespace === 'kube-system' ? 'kube-system' : runtimeClassName && `RuntimeClass ${runtimeClassName}`;
  return doubtIf(exempt, 'unseen-config', `${exempt} may be exempt in the API server's configuration`);
}

/** A pod that breaks the standard is either exempt, or older than the namespace's label. No object says which. */
function doubtsFromPresentPods(
  namespace: NamespaceFact,
  standard: SecurityStandard,
  context: CheckContext,
): readonly Doubt[] {
  const { view } = context;
  const relabelled = appliedByKey(context).get(refKey(namespace))?.previous;
  if (relabelled && enforcedStandard(relabelled.labels)?.name !== standard.name) return NO_DOUBTS;
  if (view.list('ReplicaSet', namespace.name).some(({ failure }) => failure?.includes('violates PodSecurity')))
    return NO_DOUBTS;
  const breaks = (pod: PodFact): boolean =>
    pod.uid !== undefined && violationsByVersion(pod, standard, serverVersion(view)).every(({ length }) => length > 0);
  const [name] = onePerController(view.list('Pod', namespace.name))
    .filter(breaks)
    .map((pod) => pod.name)
    .sort();
  return doubtIf(
    name,
    'unseen-config',
    `pod ${name} breaks the standard too, so it is either older than the label or exempt`,
  );
}
