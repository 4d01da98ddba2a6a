// Models the order in which Helm, Argo CD and Flux apply a release. The rules are in apply-steps.ts, order-violation.ts
// and flux-order.ts.

import type { AppliedObject } from '../../cluster/change.js';
import { isWorkload } from '../../cluster/facts/fact.js';
import { describeRef, type FactMeta, refKey, refOf } from '../../cluster/facts/meta.js';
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
import { dependsOnCycles, dependsOnViolation, fluxResources, helmReleaseWaits } from './flux-order.js';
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
    summary: 'A workload needs an object that Helm, Argo CD or Flux applies only after it, or deletes before it.',
    symptom: 'The install or sync times out, while a pod waits for an object that the chart does contain.',
    cause:
      'Helm finishes each pre-install hook before it applies the rest, and Argo CD finishes each sync wave before the next. ' +
      'A hook with the delete policy hook-succeeded is gone before the rest is applied. ' +
      'Flux applies a Kustomization or HelmRelease only once all that it depends on are ready.',
    fix: 'Make the object a hook with a lower weight, give it an earlier wave, or run the workload later.',
    failing: example(''),
    passing: example("  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: '-1'}\n"),
  },
  run,
  runOnChange: (context) =>
    dependsOnCycles(context).flatMap(([first, ...rest]) =>
      first
        ? {
            object: refOf(first),
            field: 'spec.dependsOn',
            message: `it depends on ${rest.map(describeRef).join(', which depends on ')}, so Flux applies none of them`,
            symptom: 'each stays not ready with the reason DependencyNotReady, and its workloads are never applied',
            fix: 'remove one dependsOn entry of the cycle',
            cause: 'dependsOn',
          }
        : [],
    ),
});

const isOrdered = perChange(
  (context) =>
    context.change.applied.length > 1 &&
    (context.change.applied.some(({ fact }) => hasApplyOrder(fact)) || fluxResources(context).size > 1),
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
    ...(pod.spec.initContainers ?? []).flatMap(({ behaviour }, position) =>
      (behaviour?.awaitedJobs ?? []).map((job): ObjectReference => {
        const dot = job.lastIndexOf('.');
        const namespace = job.slice(dot + 1).replace('{namespace}', object.namespace);
        return { kind: 'Job', namespace, name: job.slice(0, dot), path: `spec.initContainers[${position}]` };
      }),
    ),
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
  const isOneRelease = !userRelease || !providerRelease || userRelease === providerRelease;
  const operation = installedReleases(context).has(userRelease) ? 'upgrade' : 'install';
  const inRelease = isOneRelease
    ? orderViolation(object, fact, { operation, helmWaits: helmReleaseWaits(context, object) })
    : undefined;
  const violation = inRelease ?? dependsOnViolation(context, object, fact);
  if (!violation || (previous && !violation.isRemoved)) return undefined;
  const gap = !violation.isRemoved && !violation.isFirstInstall && context.view.gap(fact.kind, fact.namespace);
  return withDoubts(violation, [
    ...doubtIf(
      inRelease && userRelease !== providerRelease,
      'unseen-config',
      `${describeRef(fact)} may belong to another release`,
    ),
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
