// Models the order in which Helm and Argo CD apply a release. apply-steps.ts and order-violation.ts hold the rules.

import type { AppliedObject } from '../../cluster/change.js';
import { isWorkload } from '../../cluster/facts/fact.js';
import { describeRef, type FactMeta, refKey } from '../../cluster/facts/meta.js';
import { shortKind } from '../../cluster/kind-names.js';
import { managerOf } from '../../cluster/owners.js';
import { PRODUCT_KINDS } from '../../knowledge/producers.js';
import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import { withDoubts } from '../observation.js';
import { appliedByKey, perChange } from '../per-change.js';
import { awaitedNames } from '../startup/awaited-name.js';
import type { Subject } from '../subject.js';
import { hasApplyOrder } from './apply-steps.js';
import { declaredSources } from './declared-sources.js';
import { fieldOfReference, findObjectReferences, type ObjectReference } from './object-references.js';
import { type OrderViolation, orderViolation } from './order-violation.js';

const example = (secretAnnotations: string): string => `apiVersion: v1
kind: Secret
metadata:
  name: db-credentials
  namespace: shop
${secretAnnotations}stringData: {password: example}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
  annotations: {helm.sh/hook: pre-install}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example/web:1
          envFrom:
            - secretRef: {name: db-credentials}
`;

export const wrongApplyOrder = defineCheck({
  id: 'wrong-apply-order',
  family: 'references',
  reads: ['Secret', 'ConfigMap', 'ServiceAccount', 'Service', 'PersistentVolumeClaim'],
  blocksAt: [],
  doc: {
    summary: 'A workload needs an object that Helm or Argo CD applies only after it, or deletes before it.',
    symptom: 'The install or sync times out, while a pod waits for an object that the chart does contain.',
    cause:
      'Helm finishes each pre-install hook before it applies the rest, and Argo CD finishes each sync wave before the next. ' +
      'A hook with the delete policy hook-succeeded is gone before the rest is applied.',
    fix: 'Make the object a hook with a lower weight, give it an earlier wave, or run the workload later.',
    failing: example(''),
    passing: example("  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '-1'}\n"),
  },
  run,
});

const isOrdered = perChange(
  ({ change }) => change.applied.length > 1 && change.applied.some(({ fact }) => hasApplyOrder(fact)),
);

/** The releases that already have a workload in the cluster. Applying one of them is an upgrade. */
const installedReleases = perChange(
  ({ change }) =>
    new Set(
      change.applied
        .filter(({ fact, previous }) => previous && isWorkload(fact) && !fact.annotations['helm.sh/hook'])
        .map(({ fact }) => releaseOf(fact)),
    ),
);

const releaseOf = (fact: FactMeta): string => managerOf(fact) ?? fact.labels.release ?? '';

function findRequirements({ object, pod }: Subject, context: CheckContext): ObjectReference[] {
  return [
    ...findObjectReferences(pod, object.namespace),
    ...awaitedNames(context, object, pod.spec).map(({ service, position }) => ({
      ...service,
      path: `spec.initContainers[${position}]`,
    })),
  ];
}

/**
 * The objects in the change that supply the requirement: the required object itself, or its producers. Empty if
 * something outside the change supplies it.
 */
function findProviders(context: CheckContext, requirement: ObjectReference): AppliedObject[] {
  const applied = appliedByKey(context);
  const own = applied.get(refKey(requirement));
  const { kind, namespace, name } = requirement;
  if (!own && context.view.getCached(kind, namespace, name)) return [];
  const product = PRODUCT_KINDS.find((one) => one === kind);
  const sources = product ? declaredSources(context, { kind: product, namespace, name }) : [];
  const producers = sources.filter(({ creates }) => creates).map(({ by }) => by && applied.get(refKey(by)));
  const providers = own ? [own, ...producers] : producers;
  return providers.every((provider) => provider !== undefined) ? providers : [];
}

function findViolation(
  { object }: Subject,
  context: CheckContext,
  { fact, previous }: AppliedObject,
): OrderViolation | undefined {
  const [userRelease, providerRelease] = [releaseOf(object), releaseOf(fact)];
  if (userRelease && providerRelease && userRelease !== providerRelease) return undefined;
  const violation = orderViolation(object, fact, installedReleases(context).has(userRelease) ? 'upgrade' : 'install');
  if (!violation || (previous && !violation.isRemoved)) return undefined;
  const gap = !violation.isRemoved && !violation.isFirstInstall && context.view.gap(fact.kind, fact.namespace);
  return withDoubts(violation, [
    ...doubtIf(userRelease !== providerRelease, 'unseen-config', `${describeRef(fact)} may belong to another release`),
    ...doubtIf(gap, 'incomplete-view', `${describeRef(fact)} may exist already, from an earlier sync`),
  ]);
}

function run(subject: Subject, context: CheckContext): Observation[] {
  if (!isOrdered(context)) return [];
  const seen = new Map<string, Observation>();
  for (const requirement of findRequirements(subject, context)) {
    const cause = refKey(requirement);
    const providers = findProviders(context, requirement);
    const violations = providers.map((provider) => findViolation(subject, context, provider));
    const [provider, violation] = [providers[0], violations[0]];
    if (!provider || !violation || violations.includes(undefined) || seen.has(cause)) continue;
    const which = refKey(provider.fact) === cause ? 'which' : `created by ${describeRef(provider.fact)}, which`;
    seen.set(cause, {
      doubts: violation.doubts,
      field: fieldOfReference(subject.specPath, requirement),
      message: `the pod needs ${describeRef(requirement)}, ${which} ${violation.explanation}`,
      symptom: `the install or sync times out, while the pod waits for the ${shortKind(requirement.kind)}`,
      fix: `for ${describeRef(provider.fact)}: ${violation.fix}`,
      cause,
    });
  }
  return [...seen.values()];
}
