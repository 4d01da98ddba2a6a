// The types of the fields that several kinds share. Most are from staging/src/k8s.io/api/core/v1/types.go in
// kubernetes/kubernetes.

import { boolean, each, integer, list, object, quantities, string, stringMap, strings } from './schema.js';

export const metadata = object({
  ...each('name generateName namespace uid resourceVersion creationTimestamp deletionTimestamp', string),
  ...each('labels annotations', stringMap),
  ownerReferences: list(object({ ...each('apiVersion uid', string), controller: boolean }, each('kind name', string))),
});

export const requirements = list(object({ values: strings }, each('key operator', string)));
export const labelSelector = object({ matchLabels: stringMap, matchExpressions: requirements });
export const nodeSelectorTerm = object(each('matchExpressions matchFields', requirements));
export const nodeSelector = object({ nodeSelectorTerms: list(nodeSelectorTerm) });

export const taints = list(object({ value: string }, each('key effect', string)));
export const tolerations = list(object({ ...each('key operator value effect', string), tolerationSeconds: integer }));
export const resources = object(each('requests limits', quantities));
export const reference = object({ name: string, optional: boolean });
export const named = list(object({}, { name: string }));
export const conditions = list(object(each('reason message', string), each('type status', string)));

export const claimSpec = object({
  ...each('storageClassName volumeName volumeMode volumeAttributesClassName', string),
  accessModes: strings,
  resources,
  selector: labelSelector,
  ...each('dataSource dataSourceRef', object(each('apiGroup kind name namespace', string))),
});
export const claimTemplate = object({ metadata, spec: claimSpec });

export const phase = object({ phase: string });
