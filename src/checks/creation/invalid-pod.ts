// Models the validation that Pods get and pod templates do not: pkg/apis/core/validation/validation.go and
// pkg/registry/core/pod/strategy.go in kubernetes/kubernetes.

import { admittedSpec } from '../../kube/admitted-pod.js';
import { resourceFaults } from '../../kube/resource-faults.js';
import { labelValue, requirementsOf } from '../../kube/selectors.js';
import type { PodSpec } from '../../kube/types.js';
import { defineCheck } from '../check.js';
import { doubtIf } from '../doubt.js';
import { exampleNode, exampleWorkload } from '../examples.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { priorityConflicts, runtimeConflicts } from './class-conflicts.js';
import { createsPods, isRefusedWith, refusal, writtenSpec } from './new-pods.js';
import { invalidTemplateFields, takenPodNames } from './stateful-set-pods.js';

// The label controller-revision-hash is the name, a dash and a 32-bit hash in decimal. It must fit in 63 characters.
const LONGEST_SAFE_NAME = 52;
// A slightly longer name works if the hash is short. A hash has 9 digits or fewer about one time in 4, 8 or fewer one
// time in 43, and 7 or fewer one time in 430.
const LONGEST_LUCKY_NAME = 54;

export const invalidPod = defineCheck({
  id: 'invalid-pod',
  family: 'creation',
  reads: ['PriorityClass', 'RuntimeClass', 'Pod', 'MutatingWebhookConfiguration'],
  blocksAt: ['creating'],
  doc: {
    summary: 'The template is valid, but the pods made from it are not',
    symptom: 'No pod appears. The controller has FailedCreate events: "Pod ... is invalid".',
    cause:
      "Pods get labels and defaults that templates lack. A long StatefulSet name makes the label controller-revision-hash too long. With hostNetwork, repeated container ports become repeated host ports. matchLabelKeys may repeat a key of the labelSelector. Requests that default to the containers' limits may exceed the pod-level resources. nodeSelector, overhead, priority or preemptionPolicy may contradict the pod's RuntimeClass or PriorityClass. Before 1.34, a StatefulSet's template is hardly validated, so a mount may name no volume. Another pod may hold the name of a StatefulSet's pod.",
    fix: `Change the field that the finding names. Keep a StatefulSet's name within ${LONGEST_SAFE_NAME} characters.`,
    cluster: exampleNode('n1'),
    failing: exampleWorkload('StatefulSet', 'observability-stack-production-eu-west-metrics-store-gateway'),
    passing: exampleWorkload('StatefulSet', 'metrics-store-gateway'),
  },
  run(subject, context) {
    if (!createsPods(subject)) return [];
    const spec = writtenSpec(subject);
    return [
      ...overlongName(subject),
      ...invalidTemplateFields(subject, context),
      ...takenPodNames(subject, context),
      ...repeatedHostPorts(subject, spec),
      ...repeatedLabelKeys(subject, spec),
      ...contradictingResources(subject, spec),
      ...priorityConflicts(subject, context),
      ...runtimeConflicts(subject, context),
    ];
  },
});

function overlongName(subject: Subject): Observation[] {
  const { kind, name } = subject.object;
  if (kind !== 'StatefulSet' || subject.object.podSetOf || name.length <= LONGEST_SAFE_NAME) return [];
  // If a pod of this revision exists, the hash of the revision is short enough.
  if (subject.pods.kept.length > 0 && subject.pods.outdated.length === 0) return [];
  const apiMessage = 'must be no more than 63 characters';
  const isCertain = name.length > LONGEST_LUCKY_NAME || isRefusedWith(subject, apiMessage);
  return [
    {
      doubts: doubtIf(!isCertain, 'by-chance', 'the hash in the label is sometimes short enough'),
      field: 'metadata.name',
      cause: 'name',
      message: `the name has ${name.length} characters, so its pods' label controller-revision-hash ${isCertain ? 'exceeds' : 'will most likely exceed'} 63`,
      symptom: refusal(subject, `metadata.labels: ${apiMessage}`),
      fix: `use a name of at most ${LONGEST_SAFE_NAME} characters`,
    },
  ];
}

function repeatedHostPorts(subject: Subject, spec: PodSpec): Observation[] {
  if (!spec.hostNetwork) return [];
  const containerByPort = new Map<string, string>();
  return spec.containers.flatMap(({ name, ports }, position) =>
    (ports ?? []).flatMap(({ containerPort, protocol, hostIP }, index): Observation[] => {
      const id = `${protocol || 'TCP'}/${hostIP ?? ''}/${containerPort}`;
      const earlierContainer = containerByPort.get(id);
      containerByPort.set(id, name);
      if (earlierContainer === undefined) return [];
      return [
        {
          field: `${subject.specPath}.containers[${position}].ports[${index}]`,
          cause: `port ${id}`,
          message: `with hostNetwork every container port is a host port, and container ${earlierContainer} already declares ${containerPort}`,
          symptom: refusal(subject, `hostPort: Duplicate value: "${id}"`),
          fix: 'declare the port once',
        },
      ];
    }),
  );
}

function repeatedLabelKeys(subject: Subject, { affinity, topologySpreadConstraints }: PodSpec): Observation[] {
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  const lists = {
    [`affinity.podAffinity.${required}`]: affinity?.podAffinity?.[required],
    [`affinity.podAntiAffinity.${required}`]: affinity?.podAntiAffinity?.[required],
    topologySpreadConstraints,
  };
  return Object.entries(lists).flatMap(([path, rules]) =>
    (rules ?? []).flatMap(({ labelSelector, matchLabelKeys }, index): Observation[] => {
      const isRepeated = (key: string): boolean =>
        labelValue(subject.pod.labels, key) !== undefined &&
        requirementsOf(labelSelector ?? {}).some((requirement) => requirement.key === key);
      const key = matchLabelKeys?.find(isRepeated);
      if (key === undefined) return [];
      return [
        {
          field: `${subject.specPath}.${path}[${index}].matchLabelKeys`,
          cause: `${path} ${key}`,
          message: `the key ${key} is in both matchLabelKeys and labelSelector`,
          symptom: refusal(subject, 'exists in both matchLabelKeys and labelSelector'),
          fix: `remove ${key} from one of them`,
        },
      ];
    }),
  );
}

function contradictingResources(subject: Subject, spec: PodSpec): Observation[] {
  return resourceFaults(admittedSpec(spec, {}, { limitRanges: [] })).map((fault) => ({
    field: `${subject.specPath}.${fault.path}`,
    cause: fault.key,
    message: `${fault.complaint}${spec.resources ? ' (a missing request is taken from the limit)' : ''}`,
    symptom: refusal(subject, fault.refusal),
    fix: `lower this ${fault.resource} value, or raise the request or limit that it exceeds`,
    restsOn: ['resources'],
  }));
}
