// What a manifest means depends on the version of Kubernetes. An older API server drops the fields of disabled features
// (pkg/api/pod/util.go in kubernetes/kubernetes), and a newer one has values that podflight does not know.

import { type Doubt, NO_DOUBTS } from '../checks/doubt.js';
import { builtInCheck, type CheckId } from '../checks/list.js';
import { claimsOf, type Subject } from '../checks/subject.js';
import { type Gap, gapOf } from '../cluster/gap.js';
import { serverVersion } from '../cluster/version.js';
import type { ClusterView } from '../cluster/view.js';
import type { PodSpec } from '../kube/types.js';
import { type UnknownValue, unknownValues } from '../kube/unknown-values.js';
import { isAtLeast } from '../kube/version.js';

interface GatedField {
  name: string;
  /** The minor version from which its feature gate is on by default. */
  since: number;
  isSetIn(spec: PodSpec): unknown;
  /** The checks whose findings can rest on the field. */
  checks: readonly CheckId[];
}

const GATED_FIELDS: readonly GatedField[] = [
  {
    name: 'pod-level resources',
    since: 34,
    isSetIn: ({ resources }) => resources?.requests ?? resources?.limits,
    checks: [
      'insufficient-resources',
      'rollout-deadlock',
      'quota-exceeded',
      'limit-range-violation',
      'invalid-pod',
      'memory-limit-too-low',
    ],
  },
  {
    name: 'the label keys of pod affinity terms',
    since: 31,
    isSetIn: ({ affinity }) =>
      [affinity?.podAffinity, affinity?.podAntiAffinity].some((rules) =>
        rules?.requiredDuringSchedulingIgnoredDuringExecution?.some(
          ({ matchLabelKeys, mismatchLabelKeys }) => matchLabelKeys?.length || mismatchLabelKeys?.length,
        ),
      ),
    checks: ['pod-affinity', 'invalid-pod'],
  },
];

function unknownValuesOf(subject: Subject): UnknownValue[] {
  const claims = [...claimsOf(subject).keys()].map(({ spec, binding }) => ({
    spec,
    nodeAffinity: binding.state === 'bound' ? binding.volume.nodeAffinity : undefined,
  }));
  return unknownValues(subject.pod.spec, claims);
}

export function unknownValueGaps(subject: Subject): Gap[] {
  return unknownValuesOf(subject).map(({ description }) =>
    gapOf('not-modelled', `podflight does not know ${description}`),
  );
}

/** Why the cluster's version of Kubernetes may read the subject differently than the check did. */
export function versionDoubts(view: ClusterView, subject: Subject, check: CheckId): readonly Doubt[] {
  const texts = [
    ...unknownValuesOf(subject)
      .filter(({ step }) => builtInCheck(check)?.blocksAt.includes(step))
      .map(({ description }) => `${description} is a mistake, or belongs to a newer version of Kubernetes`),
    ...GATED_FIELDS.filter(({ checks, isSetIn }) => checks.includes(check) && isSetIn(subject.pod.spec))
      .filter(({ since }) => !subject.isAdmitted && !isAtLeast(serverVersion(view), since))
      .map(({ name, since }) => `before Kubernetes 1.${since}, the API server drops ${name} by default`),
  ];
  return texts.length === 0 ? NO_DOUBTS : texts.map((text) => ({ code: 'version', text }));
}
