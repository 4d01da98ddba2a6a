import type { ServiceAccountFact } from '../../cluster/facts/access.js';
import { allKeysOf, type ConfigMapFact, type SecretFact } from '../../cluster/facts/config.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { describeRef, type ObjectRef, refKey, refOf } from '../../cluster/facts/meta.js';
import { gapAbout } from '../../cluster/gap.js';
import { managerOf, mayBeAppliedTogether } from '../../cluster/owners.js';
import { isActive, POD_AND_WORKLOAD_KINDS, type PodOrWorkload } from '../../cluster/pod-or-workload.js';
import { listed } from '../../util/phrases.js';
import { defineCheck } from '../check.js';
import type { ChangeContext } from '../context.js';
import type { Observation } from '../observation.js';
import { fieldPath } from '../observation.js';
import { deletedKeys, isApplied } from '../per-change.js';
import { findConfigReferences } from './config-references.js';
import { isDeclared } from './declared-sources.js';
import { DB_SECRET, readingSecret } from './examples.js';
import { hasKey } from './missing-key.js';
import { effectiveSpec, findOlderUsers, findUsers } from './users.js';

type Config = SecretFact | ConfigMapFact;
type Referenced = Config | ServiceAccountFact;
type Removal = Observation & { object: ObjectRef };

export const deletingInUse = defineCheck({
  id: 'deleting-in-use',
  family: 'references',
  reads: ['Secret', 'ConfigMap', 'ServiceAccount', 'Namespace', ...POD_AND_WORKLOAD_KINDS],
  blocksAt: [],
  isAboutRemoval: true,
  doc: {
    summary: 'An object or a key is being removed while workloads still need it.',
    symptom: 'Nothing at first. The next pod hangs, perhaps weeks later, when a node is drained.',
    cause:
      'It is a Secret, ConfigMap, key, ServiceAccount, class, claim, volume or another object that pods name. Kubernetes allows the removal without a warning. Running pods keep the data that they have already read.',
    fix: 'Remove the references first, or put the object back before a pod is replaced.',
    cluster: `${DB_SECRET}---\n${readingSecret('db-credentials', 'password')}`,
    failing: DB_SECRET.replace('{password: example}', '{db-password: example}'),
    passing: DB_SECRET.replace('{password: example}', '{db-password: example, password: example}'),
  },
  runOnChange(context) {
    const { deleted, applied } = context.change;
    return [
      ...deleted.flatMap((fact) => (isConfig(fact) || fact.kind === 'ServiceAccount' ? deletion(context, fact) : [])),
      ...applied.flatMap(({ fact, previous }) =>
        isConfig(fact) && previous && isConfig(previous) ? keyRemovals(context, previous, fact) : [],
      ),
    ];
  },
});

function isConfig(fact: Fact): fact is Config {
  return fact.kind === 'Secret' || fact.kind === 'ConfigMap';
}

/** The workloads that need the object. Workloads in the change are left out, because they get their own findings. */
function dependents(context: ChangeContext, { kind, namespace, name }: Referenced): PodOrWorkload[] {
  const isNamespaceDeleted =
    context.view.getCached('Namespace', '', namespace)?.deleting ||
    deletedKeys(context).has(refKey({ kind: 'Namespace', namespace: '', name: namespace }));
  if (isNamespaceDeleted) return [];
  const stale = POD_AND_WORKLOAD_KINDS.map((workloadKind) => context.view.coverage.staleness(workloadKind)).find(
    Boolean,
  );
  if (stale) {
    context.notChecked(
      gapAbout(`the workloads that need ${describeRef({ kind, namespace, name })} are unknown`, stale),
    );
    return [];
  }
  const { view } = context;
  // The old pods of an unfinished rollout may be the only ones that work.
  const older = findOlderUsers(view, kind, namespace, name);
  return [...new Set([...findUsers(view, kind, namespace, name), ...older])].filter(
    (user) => isActive(user) && !isApplied(context, refOf(user)),
  );
}

function deletion(context: ChangeContext, fact: Referenced): Removal[] {
  // The object may already exist again, or a producer may be about to create it again.
  if (context.view.get(fact.kind, fact.namespace, fact.name).state !== 'absent') return [];
  if (isDeclared(context, fact)) return [];
  return removal(fact, dependents(context, fact), {
    field: 'metadata.name',
    what: describeRef(fact),
    cause: 'deleted',
  });
}

function keyRemovals(context: ChangeContext, before: Config, after: Config): Removal[] {
  if (after.placeholder) return [];
  const kept = new Set(after.keys);
  const gone = allKeysOf(before).filter(
    (key) => !kept.has(key) && (before.keys.includes(key) || !allKeysOf(after).includes(key)),
  );
  const users = gone.length ? dependents(context, after) : [];
  const usersByKey = new Map<string, PodOrWorkload[]>(gone.map((key) => [key, []]));
  for (const user of users) {
    for (const reference of findConfigReferences(effectiveSpec(user))) {
      if (reference.kind !== after.kind || reference.name !== after.name) continue;
      for (const { key } of reference.keys) if (!hasKey(after, reference, key)) usersByKey.get(key)?.push(user);
    }
  }
  return [...usersByKey].flatMap(([key, affected]) =>
    removal(after, affected, {
      field: fieldPath('data', key),
      what: `key ${key} of ${describeRef(after)}`,
      cause: `key/${key}`,
    }),
  );
}

function removal(
  fact: Referenced,
  users: PodOrWorkload[],
  { field, what, cause }: Record<'field' | 'what' | 'cause', string>,
): Removal[] {
  if (users.length === 0) return [];
  const symptom =
    fact.kind === 'ServiceAccount'
      ? 'their next pod is never created, "error looking up service account"'
      : 'their next pod hangs in CreateContainerConfigError or ContainerCreating';
  const curable = cause === 'deleted' && users.every((user) => isFromSameFile(fact, user));
  return [{ ...removalOf(fact, users, symptom, what), object: refOf(fact), field, cause, curable }];
}

const SAME_APPLY_MS = 3000;

/** One `kubectl apply` created both. `kubectl delete -f` goes through a file in order, and the workload often comes last. */
function isFromSameFile(fact: Referenced, user: PodOrWorkload): boolean {
  const apart = Math.abs(Date.parse(fact.createdAt ?? '') - Date.parse(user.createdAt ?? ''));
  return mayBeAppliedTogether(fact, user) && managerOf(fact) === undefined && apart <= SAME_APPLY_MS;
}

export function removalOf(
  fact: ObjectRef,
  users: readonly ObjectRef[],
  symptom: string,
  what = describeRef(fact),
): Observation {
  return {
    doubts: [
      {
        code: 'no-new-pod',
        text: 'no pod is stuck yet, and the object or key may be restored before a pod is replaced',
      },
    ],
    field: 'metadata.name',
    message: `${what} is being removed, but is still needed by ${listed(users.map(describeRef).sort())}`,
    symptom,
    fix: 'remove the references first, or put it back before a pod is replaced',
    cause: 'deleted',
  };
}
