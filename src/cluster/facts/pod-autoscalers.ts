// The autoscalers that change a workload's replicas or its pods' requests.

import { each, integer, object, string } from '../../kube/schema/schema.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { factSchema, namespaced } from '../kind-descriptor.js';
import type { VERTICAL_AUTOSCALER } from '../kind-names.js';
import { type FactMeta, withMeta } from './meta.js';

/** The workload that an autoscaler acts on, in the autoscaler's namespace. `kind` is as its manifest writes it. */
interface Target {
  kind: string;
  name: string;
}

export interface HorizontalAutoscalerFact extends FactMeta<'HorizontalPodAutoscaler'> {
  target: Target;
  minReplicas: number;
  maxReplicas?: number;
}

export interface VerticalAutoscalerFact extends FactMeta<typeof VERTICAL_AUTOSCALER> {
  target: Target;
  /** Its `updateMode` is `Off`, so it only recommends. */
  isOff?: true;
}

interface RawAutoscaler {
  spec?: {
    scaleTargetRef?: Target;
    targetRef?: Target;
    minReplicas?: number;
    maxReplicas?: number;
    updatePolicy?: { updateMode?: unknown };
  };
}

const projectTarget = (target: Target | undefined): Target => ({ kind: target?.kind ?? '', name: target?.name ?? '' });

const target = object({}, each('kind name', string));

export const HORIZONTAL_AUTOSCALER_KIND: KindDescriptor<HorizontalAutoscalerFact> = {
  ...namespaced('autoscaling/v2', 'horizontalpodautoscalers'),
  project(meta, raw) {
    const { scaleTargetRef, minReplicas = 1, maxReplicas } = (raw as RawAutoscaler).spec ?? {};
    return withMeta(meta, { target: projectTarget(scaleTargetRef), minReplicas, maxReplicas });
  },
  objectFields: { spec: object({ scaleTargetRef: target, ...each('minReplicas maxReplicas', integer) }) },
  factSchema: factSchema({ maxReplicas: integer }, { target, minReplicas: integer }),
};

export const VERTICAL_AUTOSCALER_KIND: KindDescriptor<VerticalAutoscalerFact> = {
  ...namespaced('autoscaling.k8s.io/v1', 'verticalpodautoscalers'),
  project(meta, raw) {
    const { targetRef, updatePolicy } = (raw as RawAutoscaler).spec ?? {};
    return withMeta(meta, { target: projectTarget(targetRef), isOff: updatePolicy?.updateMode === 'Off' || undefined });
  },
  objectFields: { spec: object({ targetRef: target }) },
  factSchema: factSchema({}, { target }),
};
