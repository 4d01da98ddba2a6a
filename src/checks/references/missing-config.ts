import type { ConfigKind } from '../../cluster/facts/access.js';
import { describeRef } from '../../cluster/facts/meta.js';
import type { Kind } from '../../cluster/kinds.js';
import { POD_AND_WORKLOAD_KINDS } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import { extend } from '../../util/extend.js';
import type { CheckContext } from '../context.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { absenceOf, isLeftForLater } from './absence.js';
import { annotatedSources } from './annotated-sources.js';
import {
  type ConfigReference,
  configReferencesOfSubject,
  describeUse,
  distinctReferences,
} from './config-references.js';
import { mentioning } from './declared-sources.js';
import { namespacesWith, nearbyNames } from './nearby-names.js';
import { writersIn } from './permissions.js';
import { usersOf } from './users.js';

/** What it takes to tell an object that is coming from one that is missing. */
export const CREATOR_KINDS: readonly Kind[] = [
  ...(['Secret', 'ConfigMap', 'Service', 'Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'] as const),
  ...POD_AND_WORKLOAD_KINDS,
];

const TOKEN_SECRET = /-token-[a-z0-9]{5}$/;

/** Each of these lookups builds the large indexes behind it. */
export function warmReferenceIndexes(view: ClusterView): void {
  const any = { kind: 'Secret', namespace: '', name: '' } as const;
  annotatedSources(view, any);
  nearbyNames(view, any);
  namespacesWith(view, any);
  mentioning(view, any.namespace, any.name);
  writersIn(view, any.kind, any.namespace);
  usersOf(view, any.kind, any.namespace, any.name);
}

export function symptomOf({ container }: ConfigReference, words: string): string {
  return container
    ? `CreateContainerConfigError, "${words}"`
    : `ContainerCreating, with FailedMount events: "${words}"`;
}

/** One observation for each Secret, or each ConfigMap, that the pod needs and will not get. */
export function missingConfig(kind: ConfigKind, subject: Subject, context: CheckContext): Observation[] {
  const { namespace } = subject.object;
  const lacking = configReferencesOfSubject(subject).filter(
    (need) => need.kind === kind && context.view.get(kind, namespace, need.name).state !== 'present',
  );
  if (lacking.length === 0) return [];
  return distinctReferences(lacking).flatMap((need) => {
    const referenced = { kind, namespace, name: need.name };
    const absence = absenceOf(context, referenced);
    if (!absence || isLeftForLater(subject, context)) return [];
    const { explanation, similar, ...verdict } = absence;
    return extend(verdict, {
      field: `${subject.specPath}.${need.path}`,
      message: `${describeUse(need)} ${describeRef(referenced)}, ${explanation}`,
      symptom: symptomOf(need, `${kind.toLowerCase()} "${need.name}" not found`),
      fix: fixFor(need, namespace, similar),
    });
  });
}

function fixFor({ kind, name }: ConfigReference, namespace: string, similar: string | undefined): string {
  if (kind === 'Secret' && TOKEN_SECRET.test(name) && !similar) {
    return 'use a projected serviceAccountToken volume: Kubernetes no longer makes token Secrets';
  }
  const create = `create the ${kind} in namespace ${namespace}`;
  return similar ? `refer to ${similar}, or ${create}` : `${create}, or mark the reference optional: true`;
}
