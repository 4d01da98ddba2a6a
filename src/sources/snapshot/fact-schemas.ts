import { type BuiltInKind, NODE_POOL } from '../../cluster/kinds.js';
import {
  claimSpec,
  labelSelector,
  nodeSelector,
  reference,
  requirements,
  taints,
  tolerations,
} from '../../kube/schema/common.js';
import { podSpec } from '../../kube/schema/pod.js';
import {
  boolean,
  each,
  type Fields,
  integer,
  intOrString,
  list,
  object,
  quantities,
  quantity,
  type Schema,
  string,
  stringMap,
  strings,
} from '../../kube/schema/schema.js';

const marks = each('labels annotations', stringMap);

function fact(optional: Fields = {}, required: Fields = {}): Schema {
  const controller = object({ uid: string }, each('kind name', string));
  return object(
    { ...each('uid createdAt', string), controller, deleting: boolean, ...optional },
    { ...each('kind namespace name', string), ...marks, ...required },
  );
}

const spec = podSpec.is === 'object' ? { ...podSpec, required: [['containers', list(object({}))] as const] } : podSpec;

const status = object(
  {
    phase: string,
    images: strings,
    troubles: list(object(each('container image message', string), { reason: string })),
  },
  { ready: boolean },
);

const workload = fact(
  {
    template: object({}, { ...marks, spec }),
    selector: labelSelector,
    strategy: object({ type: string, rollingUpdate: object(each('maxSurge maxUnavailable', intOrString)) }),
    claimTemplates: list(object({}, { name: string, annotations: stringMap, spec: claimSpec })),
    ...each('replicas completions firstOrdinal fieldCount', integer),
    ...each('paused suspended finished indexed', boolean),
    ...each('restartedAt serviceName podManagementPolicy failure', string),
  },
  { fingerprint: string },
);

const role = fact({ grants: object({}), aggregates: list(labelSelector) });
const binding = fact(
  {},
  { role: object({}, each('kind name', string)), accounts: list(object(each('namespace name', string))) },
);
const limit = object(each('min max default defaultRequest maxLimitRequestRatio', quantities), { type: string });

const SCHEMAS: Record<BuiltInKind | typeof NODE_POOL, Schema> = {
  Namespace: fact(),
  Node: fact(
    { allocatable: quantities, images: strings, ...each('os architecture runtime kubeletVersion', string) },
    { taints },
  ),
  Pod: fact({ nodeName: string }, { spec, status }),
  ReplicationController: workload,
  Deployment: workload,
  ReplicaSet: workload,
  StatefulSet: workload,
  DaemonSet: workload,
  Job: workload,
  CronJob: workload,
  ControllerRevision: fact({ restartedAt: string }, { fingerprint: string }),
  Secret: fact({ type: string }, { keys: strings }),
  ConfigMap: fact({ binaryKeys: strings }, { keys: strings }),
  ServiceAccount: fact({ imagePullSecrets: list(reference) }),
  Service: fact({ type: string, selector: stringMap, publishNotReadyAddresses: boolean }, { headless: boolean }),
  PersistentVolumeClaim: fact({ phase: string }, { spec: claimSpec }),
  PersistentVolume: fact(
    { capacity: quantity, nodeAffinity: nodeSelector, claimRef: object(each('namespace name uid', string)) },
    { accessModes: strings },
  ),
  StorageClass: fact({ allowedTopologies: nodeSelector }, { provisioner: string, waitsForConsumer: boolean }),
  CSIDriver: fact({}, { attachRequired: boolean }),
  CSINode: fact({}, { drivers: list(object({ attachLimit: integer, topologyKeys: strings }, { name: string })) }),
  LimitRange: fact({}, { limits: list(limit) }),
  ResourceQuota: fact(
    { used: quantities },
    { hard: quantities, scopes: list(object({ values: strings }, each('scopeName operator', string))) },
  ),
  PriorityClass: fact({ globalDefault: boolean, preemptionPolicy: string }, { value: integer }),
  RuntimeClass: fact({ overhead: quantities, nodeSelector: stringMap, tolerations }),
  Role: role,
  ClusterRole: role,
  RoleBinding: binding,
  ClusterRoleBinding: binding,
  [NODE_POOL]: fact(
    { nodeLabels: stringMap, startupTaints: taints, ...each('limits used', quantities) },
    { requirements, taints },
  ),
};

const CUSTOM = fact({ secretNames: strings });

/** The types that checks rely on in a fact of this kind. */
export function factSchemaOf(kind: string): Schema {
  return Object.hasOwn(SCHEMAS, kind) ? SCHEMAS[kind as BuiltInKind] : CUSTOM;
}
