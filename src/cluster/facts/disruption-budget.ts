import { conditions, labelSelector } from '../../kube/schema/common.js';
import { boolean, each, integer, intOrString, object, string } from '../../kube/schema/schema.js';
import type { IntOrPercent, LabelSelector } from '../../kube/types.js';
import type { KindDescriptor } from '../kind-descriptor.js';
import { factSchema, namespaced } from '../kind-descriptor.js';
import { type FactMeta, withMeta } from './meta.js';

export interface DisruptionBudgetFact extends FactMeta<'PodDisruptionBudget'> {
  selector?: LabelSelector;
  minAvailable?: IntOrPercent;
  maxUnavailable?: IntOrPercent;
  unhealthyPodEvictionPolicy?: string;
  /** From the status. It is the only place that shows the scale of a custom controller. */
  expectedPods?: number;
  /** The disruption controller reports that it cannot compute the budget. */
  isSyncFailed?: true;
}

interface RawBudget {
  spec?: Pick<DisruptionBudgetFact, 'selector' | 'minAvailable' | 'maxUnavailable' | 'unhealthyPodEvictionPolicy'>;
  status?: { expectedPods?: number; conditions?: { reason?: string }[] };
}

const specFields = {
  selector: labelSelector,
  ...each('minAvailable maxUnavailable', intOrString),
  unhealthyPodEvictionPolicy: string,
};

export const DISRUPTION_BUDGET_KIND: KindDescriptor<DisruptionBudgetFact> = {
  ...namespaced('policy/v1', 'poddisruptionbudgets'),
  project(meta, raw) {
    const { spec = {}, status } = raw as RawBudget;
    const { selector, minAvailable, maxUnavailable, unhealthyPodEvictionPolicy } = spec;
    return withMeta(meta, {
      selector,
      minAvailable,
      maxUnavailable,
      unhealthyPodEvictionPolicy,
      expectedPods: status?.expectedPods,
      isSyncFailed: status?.conditions?.some(({ reason }) => reason === 'SyncFailed') || undefined,
    });
  },
  objectFields: { spec: object(specFields), status: object({ expectedPods: integer, conditions }) },
  factSchema: factSchema({ ...specFields, expectedPods: integer, isSyncFailed: boolean }),
};
