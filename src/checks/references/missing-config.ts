// Models how the kubelet fails when a Secret or ConfigMap is missing: pkg/kubelet/kubelet_pods.go for env, and
// pkg/volume/{configmap,secret,projected} for volumes, in kubernetes/kubernetes.

import type { ConfigKind } from '../../cluster/facts/access.js';
import { describeRef } from '../../cluster/facts/meta.js';
import type { Kind } from '../../cluster/kinds.js';
import { POD_AND_WORKLOAD_KINDS } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { extend } from '../../util/extend.js';
import type { CheckContext } from '../context.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { findAbsence, skipIfLaterHook } from './absence.js';
import { annotatedSources } from './annotated-sources.js';
import { type ConfigReference, describeUse, distinctReferences, subjectConfigReferences } from './config-references.js';
import { mentioning } from './declared-sources.js';
import { namespacesWith, nearbyNames } from './nearby-names.js';
import { writersIn } from './permissions.js';
import { findOlderUsers, findUsers } from './users.js';

/** The kinds that a check must read to tell whether an absent object will be created. */
export const CREATOR_KINDS: readonly Kind[] = [
  ...(['Secret', 'ConfigMap', 'Service', 'Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'] as const),
  ...POD_AND_WORKLOAD_KINDS,
];

const TOKEN_SECRET = /-token-[a-z0-9]{5}$/;

/** Runs each lookup once, because the first call builds the large indexes that the lookup uses. */
export function warmReferenceIndexes(view: ClusterView): void {
  const any = { kind: 'Secret', namespace: '', name: '' } as const;
  annotatedSources(view, any);
  nearbyNames(view, any);
  namespacesWith(view, any);
  mentioning(view, any.namespace, any.name);
  writersIn(view, any.kind, any.namespace);
  findUsers(view, any.kind, any.namespace, any.name);
  findOlderUsers(view, any.kind, any.namespace, any.name);
}

export function symptomOf({ container }: ConfigReference, kubeletMessage: string): string {
  return container
    ? `CreateContainerConfigError, "${kubeletMessage}"`
    : `ContainerCreating, with FailedMount events: "${kubeletMessage}"`;
}

/** One observation for each Secret, or each ConfigMap, that the pod needs and will not get. */
export function missingConfig(kind: ConfigKind, subject: Subject, context: CheckContext): Observation[] {
  const { namespace } = subject.object;
  const lacking = subjectConfigReferences(subject).filter(
    (reference) => reference.kind === kind && context.view.get(kind, namespace, reference.name).state !== 'present',
  );
  if (lacking.length === 0) return [];
  return distinctReferences(lacking).flatMap((reference) => {
    const referenced = { kind, namespace, name: reference.name };
    const absence = findAbsence(context, referenced);
    if (!absence || skipIfLaterHook(subject, context)) return [];
    const { explanation, similar, ...details } = absence;
    return extend(details, {
      field: `${subject.specPath}.${reference.path}`,
      message: `${describeUse(reference)} ${describeRef(referenced)}, ${explanation}`,
      symptom: symptomOf(reference, `${kind.toLowerCase()} "${reference.name}" not found`),
      fix: fixFor(reference, namespace, similar),
    });
  });
}

function fixFor({ kind, name }: ConfigReference, namespace: string, similar: string | undefined): string {
  if (kind === 'Secret' && TOKEN_SECRET.test(name) && !similar) {
    return 'use a projected serviceAccountToken volume: Kubernetes no longer creates token Secrets';
  }
  const create = `create the ${kind} in namespace ${namespace}`;
  return similar ? `refer to ${similar}, or ${create}` : `${create}, or mark the reference optional: true`;
}
