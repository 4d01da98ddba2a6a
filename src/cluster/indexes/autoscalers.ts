import { AUTOSCALER_STATUS } from '../facts/autoscaler-status.js';
import { isFinished } from '../facts/pod.js';
import { groupedIndex } from './definition.js';

// OpenShift runs cluster-autoscaler-operator even when autoscaling is off.
const AUTOSCALER_NAME = /cluster-autoscaler(?!-operator)/;

/** The objects that show that cluster-autoscaler runs, grouped by kind. It can be installed in any namespace. */
export const autoscalerSigns = groupedIndex(['ConfigMap', 'Deployment', 'Pod'], (fact) => {
  if (!fact.name.includes('cluster-autoscaler')) return [];
  if (fact.kind === 'ConfigMap') return fact.name === AUTOSCALER_STATUS ? [fact.kind] : [];
  const runs = fact.kind === 'Pod' ? !isFinished(fact) : fact.replicas !== 0;
  return runs && AUTOSCALER_NAME.test(fact.name) ? [fact.kind] : [];
});
