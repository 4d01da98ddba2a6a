// Explains why an init container's wait for a Service never ends: the Service is missing, or no pod of it gets ready.

import { describeRef } from '../../cluster/facts/meta.js';
import type { ServiceFact } from '../../cluster/facts/service.js';
import { gapAbout } from '../../cluster/gap.js';
import { isOperatorKind } from '../../cluster/kind-names.js';
import { POD_AND_WORKLOAD_KINDS } from '../../cluster/pod-or-workload.js';
import { isKnownKind } from '../../knowledge/producers.js';
import { describeSelector } from '../../kube/selectors.js';
import type { ChangeContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import { perChange } from '../per-change.js';
import { findAbsence } from '../references/absence.js';
import { likelyOperator } from '../references/declared-sources.js';
import type { Subject } from '../subject.js';
import type { AwaitedName } from './awaited-name.js';
import type { EndlessWait } from './own-name-wait.js';
import { cachedBackends, workloadBehind } from './service-backends.js';
import { findWaitCycle } from './wait-cycle.js';

export function absentServiceStall(context: ChangeContext, { service }: AwaitedName): EndlessWait | undefined {
  const absence = findAbsence(context, service);
  if (!absence) return undefined;
  const { doubts, curable, explanation, similar } = absence;
  return {
    doubts,
    curable,
    explanation: `that is ${describeRef(service)}, ${explanation}`,
    fix: similar ? `wait for ${similar}, or create the Service` : 'create the Service and its pods, or remove the wait',
  };
}

/** Why no pod of an existing Service will ever answer. */
export function backendsStall(
  subject: Subject,
  context: ChangeContext,
  wait: AwaitedName,
  service: ServiceFact,
): EndlessWait | undefined {
  const { view } = context;
  const { hasReadyPod, active, dormant } = cachedBackends(context, service);
  if (hasReadyPod) return undefined;
  const { namespace } = service;
  const selector =
    namespace === subject.object.namespace ? ` (${describeSelector({ matchLabels: service.selector })})` : '';
  if (active.length > 0) {
    const self = subject.object.kind === 'Pod' ? workloadBehind(view, subject.object) : subject.object;
    const cycle = findWaitCycle(context, self, wait)?.slice(0, -1).map(describeRef);
    if (!cycle) return undefined;
    return {
      doubts: doubtIf(
        view.gap('Pod', namespace),
        'incomplete-view',
        `${describeRef(service)} may have a ready pod outside the cluster view`,
      ),
      explanation: cycle.length
        ? `which needs ${cycle.join(', which waits for ')}, which waits for ${describeRef(self)} in turn`
        : `but ${describeRef(service)} selects only pods that wait for it themselves`,
      fix: cycle.length
        ? 'remove one wait of the cycle, and let that program retry instead'
        : 'remove the wait, or let the script continue after a timeout',
    };
  }
  // If an operator owns the Service, it also creates the pods.
  if (service.controller) return undefined;
  const gap =
    view.gap('Pod', namespace) ??
    POD_AND_WORKLOAD_KINDS.map((kind) => view.coverage.trouble(kind) ?? view.unreadInputFor(kind, namespace)).find(
      Boolean,
    );
  if (gap) return void context.notChecked(gapAbout(`the pods behind ${describeRef(service)} are unknown`, gap));
  const mayServe = dormant[0] ?? likelyOperator(context, service);
  const supplier = mayServe
    ? describeRef(mayServe)
    : hasOperators(context, namespace) && 'the operator of a custom resource in this namespace';
  const isWorkloadUnseen = POD_AND_WORKLOAD_KINDS.some((kind) => view.gap(kind, namespace));
  return {
    doubts: [
      ...doubtIf(supplier, 'may-be-created', `${supplier} may supply a pod`),
      ...doubtIf(isWorkloadUnseen, 'incomplete-view', 'a workload outside the cluster view may supply a pod'),
    ],
    explanation: `but ${describeRef(service)} selects no pod${selector}`,
    fix: "correct the Service's selector, start the pods that it selects, or remove the wait",
    curable: true,
  };
}

const namespacesWithOperators = perChange(({ view, declared }) => {
  const kinds = view.kinds().filter((kind) => isOperatorKind(kind) && !isKnownKind(declared, kind));
  return new Set(kinds.flatMap((kind) => view.list(kind)).map(({ namespace }) => namespace));
});

/** The operator of any custom resource may create pods, and podflight cannot know their labels. */
function hasOperators(context: ChangeContext, namespace: string): boolean {
  return namespacesWithOperators(context).has(namespace);
}
