// Models the Priority and RuntimeClass admission plugins: plugin/pkg/admission/priority and
// plugin/pkg/admission/runtimeclass in kubernetes/kubernetes.

import { gapAbout } from '../../cluster/gap.js';
import { DEVICE_CLASS } from '../../cluster/kind-names.js';
import { SYSTEM_PRIORITIES } from '../../kube/admitted-pod.js';
import { similarName } from '../../util/similar-names.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { createsPods, refusal } from '../creation/new-pods.js';
import { classNamesOf, deviceClaimsOf } from '../devices/device-filter.js';
import { documents, exampleNode, exampleWorkload } from '../examples.js';
import { ONLY_ITS_OWN_FIELD } from '../field-patterns.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { isUnresolved, skipIfLaterHook, unresolvedVariable } from './absence.js';

const CLASSES = [
  {
    kind: 'PriorityClass',
    field: 'priorityClassName',
    builtIn: [...SYSTEM_PRIORITIES.keys()],
    apiMessage: (name: string): string => `no PriorityClass with name ${name} was found`,
  },
  {
    kind: 'RuntimeClass',
    field: 'runtimeClassName',
    builtIn: [] as string[],
    apiMessage: (name: string): string => `pod rejected: RuntimeClass "${name}" not found`,
  },
] as const;

export const missingClass = defineCheck({
  id: 'missing-class',
  family: 'references',
  reads: ['PriorityClass', 'RuntimeClass'],
  blocksAt: ['creating', 'scheduling'],
  readsFields: ONLY_ITS_OWN_FIELD,
  doc: {
    summary: 'The PriorityClass, RuntimeClass or DeviceClass does not exist',
    symptom: 'No pod appears. The controller has FailedCreate events: "no PriorityClass with name ... was found".',
    cause:
      'The API server accepts a workload that names any class, and then refuses each of its pods. Without a DeviceClass, the pods stay Pending.',
    fix: 'Create the class, or correct its name.',
    cluster: documents(
      exampleNode('n1'),
      'apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: urgent}\nvalue: 1000',
    ),
    failing: exampleWorkload('Deployment', 'web', { spec: 'priorityClassName: critical' }),
    passing: exampleWorkload('Deployment', 'web', { spec: 'priorityClassName: urgent' }),
  },
  run: (subject, context) => [
    ...(createsPods(subject) ? CLASSES.flatMap((use) => findMissingClass(use, subject, context)) : []),
    ...missingDeviceClasses(subject, context),
  ],
});

function findMissingClass(use: (typeof CLASSES)[number], subject: Subject, context: CheckContext): Observation[] {
  const { kind, field, builtIn, apiMessage } = use;
  const { view, notChecked } = context;
  const name = subject.pod.spec[field];
  if (!name || builtIn.includes(name)) return [];
  const lookup = view.get(kind, '', name);
  if (lookup.state === 'present') return [];
  if (isUnresolved(name)) notChecked(unresolvedVariable(`the name of ${kind} ${name}`));
  else if (lookup.state === 'unknown') notChecked(gapAbout(`whether ${kind} ${name} exists is unknown`, lookup.gap));
  if (isUnresolved(name) || lookup.state === 'unknown' || skipIfLaterHook(subject, context)) return [];
  const similar = similarName(name, [...builtIn, ...view.list(kind).map((other) => other.name)]);
  return [
    {
      field: `${subject.specPath}.${field}`,
      cause: `${kind}/${name}`,
      message: `${kind} ${name} does not exist`,
      symptom: refusal(subject, apiMessage(name)),
      fix: similar ? `did you mean ${similar}?` : `create the ${kind}, or remove ${field}`,
      curable: true,
    },
  ];
}

function missingDeviceClasses(subject: Subject, { view, notChecked }: CheckContext): Observation[] {
  const { object, pod, specPath } = subject;
  if (!pod.spec.resourceClaims) return [];
  return classNamesOf(deviceClaimsOf(pod.spec, object.namespace, view)).flatMap((name) => {
    const lookup = view.get(DEVICE_CLASS, '', name);
    if (lookup.state === 'unknown') notChecked(gapAbout(`whether DeviceClass ${name} exists is unknown`, lookup.gap));
    if (lookup.state !== 'absent' || isUnresolved(name)) return [];
    const similar = similarName(
      name,
      view.list(DEVICE_CLASS).map((other) => other.name),
    );
    return {
      field: `${specPath}.resourceClaims`,
      cause: `DeviceClass/${name}`,
      message: `its claims ask for DeviceClass ${name}, which does not exist`,
      symptom: `Pending, "device class ${name} does not exist"`,
      fix: similar ? `did you mean ${similar}?` : 'install the driver that brings this class, or create the class',
      curable: true,
    };
  });
}
