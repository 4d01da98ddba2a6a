import type { ObjectRef } from '../facts/meta.js';
import { refKey, refOf } from '../facts/meta.js';
import type { HorizontalAutoscalerFact, VerticalAutoscalerFact } from '../facts/pod-autoscalers.js';
import { shortKind, VERTICAL_AUTOSCALER } from '../kind-names.js';
import type { ClusterView } from '../view.js';
import { groupedIndex } from './definition.js';

type PodAutoscaler = HorizontalAutoscalerFact | VerticalAutoscalerFact;

const targetKey = ({ namespace, target }: PodAutoscaler): string[] => [refKey({ namespace, ...target })];

const horizontalByTarget = groupedIndex(['HorizontalPodAutoscaler'], targetKey);
const verticalByTarget = groupedIndex([VERTICAL_AUTOSCALER], targetKey);

const keyOf = (workload: ObjectRef): string => refKey({ ...refOf(workload), kind: shortKind(refOf(workload).kind) });

/** The workload's HPA. If several target one workload, none of them acts. */
export function findHorizontalAutoscaler(view: ClusterView, workload: ObjectRef): HorizontalAutoscalerFact | undefined {
  const [first, second] = view.index(horizontalByTarget).get(keyOf(workload)) ?? [];
  return second ? undefined : first;
}

/** A VPA that sets the requests of the workload's new pods. */
export function findVerticalAutoscaler(view: ClusterView, workload: ObjectRef): VerticalAutoscalerFact | undefined {
  return [...(view.index(verticalByTarget).get(keyOf(workload)) ?? [])].find(({ isOff }) => !isOff);
}
