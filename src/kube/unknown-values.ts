// Finds operators and values that no supported version of Kubernetes has, in the fields that podflight judges. The known
// ones are in staging/src/k8s.io/api/core/v1/types.go in kubernetes/kubernetes.

import { containersOf } from './containers.js';
import { requiredNodeAffinity } from './selectors.js';
import type { ClaimSpec, LabelSelector, NodeSelector, PodSpec } from './types.js';
import { VOLUME_TYPES } from './volume-types.js';

/** The API server validates an object before a webhook sees it, so an unknown value may be a real, newer one. */
export interface UnknownValue {
  /** Such as `the toleration operator "SemverGt"`. */
  description: string;
  /** The step of a pod's startup that the value decides. */
  step: 'creating' | 'scheduling' | 'pulling';
}

const LABEL_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

/** For each field: the step that it decides, and its known values. */
const FIELDS = {
  'toleration operator': ['scheduling', ['Exists', 'Equal', 'Gt', 'Lt']],
  'toleration effect': ['scheduling', ['NoSchedule', 'PreferNoSchedule', 'NoExecute']],
  'node selector field': ['scheduling', ['matchExpressions', 'matchFields']],
  'node selector operator': ['scheduling', [...LABEL_OPERATORS, 'Gt', 'Lt']],
  'label selector operator': ['scheduling', LABEL_OPERATORS],
  whenUnsatisfiable: ['scheduling', ['DoNotSchedule', 'ScheduleAnyway']],
  'node inclusion policy': ['scheduling', ['Honor', 'Ignore']],
  preemptionPolicy: ['scheduling', ['Never', 'PreemptLowerPriority']],
  'os.name': ['scheduling', ['linux', 'windows']],
  'access mode': ['scheduling', ['ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod']],
  imagePullPolicy: ['pulling', ['Always', 'IfNotPresent', 'Never']],
  'security profile type': ['creating', ['RuntimeDefault', 'Localhost', 'Unconfined']],
  'volume type': ['creating', [...VOLUME_TYPES]],
} as const satisfies Record<string, readonly [UnknownValue['step'], readonly string[]]>;

type Inspect = (field: keyof typeof FIELDS, value: string | undefined) => void;

/** A claim, with the node affinity of its volume if it has one. */
export interface InspectedClaim {
  spec: ClaimSpec;
  nodeAffinity?: NodeSelector;
}

export function unknownValues(spec: PodSpec, claims: readonly InspectedClaim[]): UnknownValue[] {
  const found: UnknownValue[] = [];
  const inspect: Inspect = (field, value) => {
    const [step, known] = FIELDS[field];
    if (value && !(known as readonly string[]).includes(value)) {
      found.push({ description: `the ${field} ${JSON.stringify(value)}`, step });
    }
  };
  inspectScheduling(spec, inspect);
  inspectContainers(spec, inspect);
  for (const volume of spec.volumes ?? []) {
    // The API server drops a stray field beside a real source.
    const sources = Object.keys(volume).filter((field) => field !== 'name');
    if (!sources.some((source) => VOLUME_TYPES.has(source))) inspect('volume type', sources[0]);
  }
  for (const claim of claims) {
    for (const mode of claim.spec.accessModes ?? []) inspect('access mode', mode);
    inspectLabelSelector(claim.spec.selector, inspect);
    inspectNodeSelector(claim.nodeAffinity, inspect);
  }
  return found;
}

function inspectScheduling(spec: PodSpec, inspect: Inspect): void {
  for (const { operator, effect } of spec.tolerations ?? []) {
    inspect('toleration operator', operator);
    inspect('toleration effect', effect);
  }
  inspectNodeSelector(requiredNodeAffinity(spec), inspect);
  for (const rules of [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity]) {
    for (const term of rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []) {
      inspectLabelSelector(term.labelSelector, inspect);
      inspectLabelSelector(term.namespaceSelector, inspect);
    }
  }
  for (const constraint of spec.topologySpreadConstraints ?? []) {
    inspect('whenUnsatisfiable', constraint.whenUnsatisfiable);
    inspect('node inclusion policy', constraint.nodeAffinityPolicy);
    inspect('node inclusion policy', constraint.nodeTaintsPolicy);
    inspectLabelSelector(constraint.labelSelector, inspect);
  }
  inspect('preemptionPolicy', spec.preemptionPolicy);
  inspect('os.name', spec.os?.name);
}

function inspectContainers(spec: PodSpec, inspect: Inspect): void {
  const containers = containersOf(spec).map(({ container }) => container);
  for (const { imagePullPolicy } of containers) inspect('imagePullPolicy', imagePullPolicy);
  for (const { securityContext } of [spec, ...containers]) {
    inspect('security profile type', securityContext?.seccompProfile?.type);
    inspect('security profile type', securityContext?.appArmorProfile?.type);
  }
}

function inspectNodeSelector(selector: NodeSelector | undefined, inspect: Inspect): void {
  for (const term of selector?.nodeSelectorTerms ?? []) {
    for (const field in term) inspect('node selector field', field);
    for (const { operator } of [...(term.matchExpressions ?? []), ...(term.matchFields ?? [])]) {
      inspect('node selector operator', operator);
    }
  }
}

function inspectLabelSelector(selector: LabelSelector | undefined, inspect: Inspect): void {
  for (const { operator } of selector?.matchExpressions ?? []) inspect('label selector operator', operator);
}
