import type { KubeObject } from '../kube/types.js';

/** Reads one Secret or ConfigMap whole, from the API server or from files. Undefined if it is absent or cannot be read. */
export type ObjectReader = (
  kind: 'Secret' | 'ConfigMap',
  namespace: string,
  name: string,
) => Promise<KubeObject | undefined>;
