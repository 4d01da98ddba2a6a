// Models the two records of who wrote an object's fields: kubectl's last-applied annotation, and `managedFields` in
// staging/src/k8s.io/apimachinery/pkg/util/managedfields in kubernetes/kubernetes.

import { type Fields, mapsOf, valueAt } from '../util/json.js';
import type { KubeObject } from './types.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The entries of `managedFields` for the object itself, without those for its status or scale. */
export function fieldManagersOf(raw: KubeObject): Fields[] {
  return mapsOf(valueAt(raw.metadata, 'managedFields')).filter(({ subresource }) => !subresource);
}

export function isAppliedByKubectl(raw: KubeObject): boolean {
  return (
    raw.metadata?.annotations?.[LAST_APPLIED] !== undefined ||
    fieldManagersOf(raw).some(({ manager, operation }) => manager === 'kubectl' && operation === 'Apply')
  );
}
