// Finds the workloads that lose their nodes to the pods of a change, and then find no others.

import type { Finding } from '../checks/finding.js';
import { builtInCheck } from '../checks/list.js';
import type { Observation } from '../checks/observation.js';
import type { Subject } from '../checks/subject.js';
import type { Change } from '../cluster/change.js';
import type { Fact } from '../cluster/facts/fact.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import { describeRef, refKey } from '../cluster/facts/meta.js';
import type { PodFact } from '../cluster/facts/pod.js';
import type { Kind } from '../cluster/kinds.js';
import { topOwner } from '../cluster/owners.js';
import type { ClusterView } from '../cluster/view.js';
import { distinct } from '../util/distinct.js';
import { counted } from '../util/phrases.js';
import { replacerOf, replacing } from './replacements.js';
import { batchesOf } from './scheduler/batches.js';
import type { Framework } from './scheduler/framework.js';
import { place } from './scheduler/preemption.js';

export interface Preemption {
  victim: ObjectRef;
  observation: Observation;
}

/** A pod below the default priority is there to give way. A Job's pod can wait. */
const isWorthKeeping = (view: ClusterView, pod: PodFact): boolean =>
  (pod.spec.priority ?? 0) >= 0 &&
  (pod.spec.restartPolicy ?? 'Always') === 'Always' &&
  replacerOf(view, pod) !== undefined;

/** `evaluate` gives the findings of a change on the view as it is then. */
export function preemptedBy(
  subject: Subject,
  framework: Framework,
  evaluate: (change: Change) => readonly Finding[],
): Preemption[] {
  const { view } = framework;
  const { object, pod, specPath } = subject;
  return view.trial(() => {
    for (const old of subject.pods.outdated) view.remove(old);
    const victims = batchesOf(subject, framework)
      .flatMap((batch) => place(batch, framework).victims)
      .filter((victim) => isWorthKeeping(view, victim) && victim.controller?.kind !== 'DaemonSet');
    if (victims.length === 0) return [];
    const stalls = evaluate(replacing(view, victims)).filter(({ check }) => builtInCheck(check)?.filters);
    return distinct(stalls, (stall) => refKey(stall.object)).map((stall): Preemption => {
      const victim = topOwner(
        view,
        view.getCached(stall.object.kind as Kind, stall.object.namespace, stall.object.name) as Fact,
      );
      const name = describeRef(victim);
      const preemptor = subject.replaces ? `the new pods of ${describeRef(topOwner(view, object))}` : 'its new pods';
      const observation: Observation = {
        doubts: [
          { code: 'scheduler-choice', text: 'the scheduler may evict other pods, or nodes may have room by then' },
        ],
        field: `${specPath}.priorityClassName`,
        cause: name,
        message: `with priority ${pod.spec.priority}, ${preemptor} evict ${counted(stall.pods.stuck, 'pod')} of ${name}, which then ${stall.pods.stuck === 1 ? 'has' : 'have'} no node`,
        symptom: `${counted(stall.pods.stuck, 'pod')} of ${name} preempted, and then Pending`,
        fix: 'add nodes first, request less, or lower the priority',
        pods: subject.replaces ? stall.pods : undefined,
      };
      return { victim, observation };
    });
  });
}
