import { type BuiltInKind, type Kind, NODE_POOL } from '../../cluster/kinds.js';
import {
  claimSpec,
  claimTemplate,
  conditions,
  labelSelector,
  metadata,
  nodeSelector,
  reference,
  requirements,
  taints,
  tolerations,
} from '../../kube/schema/common.js';
import { podSpec, podStatus, podTemplate } from '../../kube/schema/pod.js';
import {
  boolean,
  each,
  type Fields,
  integer,
  intOrString,
  list,
  object,
  quantities,
  type Schema,
  string,
  stringMap,
  strings,
  verbatim,
} from '../../kube/schema/schema.js';

const strategy = object({
  type: string,
  rollingUpdate: object({ ...each('maxSurge maxUnavailable', intOrString), partition: integer }),
});

const workloadSpec: Fields = {
  template: podTemplate,
  selector: labelSelector,
  ...each('replicas parallelism completions', integer),
  ...each('minReadySeconds revisionHistoryLimit progressDeadlineSeconds', integer),
  ...each('backoffLimit activeDeadlineSeconds ttlSecondsAfterFinished', integer),
  ...each('completionMode serviceName podManagementPolicy', string),
  ...each('strategy updateStrategy', strategy),
  ...each('paused suspend manualSelector', boolean),
  ordinals: object({ start: integer }),
  volumeClaimTemplates: list(claimTemplate),
};

const workload = (spec: Fields = {}): Fields => ({
  spec: object({ ...workloadSpec, ...spec }),
  status: object({ conditions }),
});

// `key:` with no value makes a key under Helm and `kubectl create`, so it must not be called missing.
const data: Schema = { is: 'map', of: string, keepsNullKeys: true };
const phase = object({ phase: string });

const role: Fields = {
  rules: list(object(each('apiGroups resources resourceNames verbs', strings))),
  aggregationRule: object({ clusterRoleSelectors: list(labelSelector) }),
};
const binding: Fields = {
  roleRef: object({}, each('kind name', string)),
  subjects: list(object({ namespace: string }, each('kind name', string))),
};

const FIELDS: Record<BuiltInKind | typeof NODE_POOL, Fields> = {
  Namespace: { status: phase },
  Node: {
    spec: object({ taints, unschedulable: boolean, providerID: string }),
    status: object({
      ...each('allocatable capacity', quantities),
      conditions,
      nodeInfo: object(each('operatingSystem architecture containerRuntimeVersion kubeletVersion', string)),
      images: list(object({ names: strings })),
    }),
  },
  Pod: { spec: podSpec, status: podStatus },
  ReplicationController: workload({ selector: stringMap }),
  Deployment: workload(),
  ReplicaSet: workload(),
  StatefulSet: workload(),
  DaemonSet: workload(),
  Job: workload(),
  CronJob: workload({ schedule: string, jobTemplate: object({ metadata, spec: object(workloadSpec) }) }),
  ControllerRevision: { data: object({ spec: object({ template: podTemplate }) }) },
  Secret: { type: string, ...each('data stringData', data) },
  ConfigMap: each('data binaryData', data),
  ServiceAccount: { imagePullSecrets: list(reference), automountServiceAccountToken: boolean },
  Service: {
    spec: object({
      ...each('type clusterIP externalName', string),
      selector: stringMap,
      publishNotReadyAddresses: boolean,
      ports: list(object({ ...each('name protocol', string), port: integer, targetPort: intOrString })),
    }),
  },
  PersistentVolumeClaim: { spec: claimSpec, status: phase },
  PersistentVolume: {
    spec: object({
      ...each('storageClassName volumeAttributesClassName volumeMode', string),
      capacity: quantities,
      accessModes: strings,
      claimRef: object(each('namespace name uid', string)),
      nodeAffinity: object({ required: nodeSelector }),
      csi: object(each('driver volumeHandle', string)),
    }),
    status: phase,
  },
  StorageClass: {
    ...each('provisioner volumeBindingMode', string),
    parameters: stringMap,
    allowedTopologies: list(object({ matchLabelExpressions: list(object({ values: strings }, { key: string })) })),
  },
  CSIDriver: { spec: object({ attachRequired: boolean, volumeLifecycleModes: strings }) },
  CSINode: {
    spec: object({
      drivers: list(object({ allocatable: object({ count: integer }), topologyKeys: strings }, { name: string })),
    }),
  },
  LimitRange: {
    spec: object({
      limits: list(object(each('min max default defaultRequest maxLimitRequestRatio', quantities), { type: string })),
    }),
  },
  ResourceQuota: {
    spec: object({
      hard: quantities,
      scopes: strings,
      scopeSelector: object({
        matchExpressions: list(object({ values: strings }, each('scopeName operator', string))),
      }),
    }),
    status: object({ used: quantities }),
  },
  PriorityClass: { value: integer, globalDefault: boolean, preemptionPolicy: string },
  RuntimeClass: {
    overhead: object({ podFixed: quantities }),
    scheduling: object({ nodeSelector: stringMap, tolerations }),
  },
  Role: role,
  ClusterRole: role,
  RoleBinding: binding,
  ClusterRoleBinding: binding,
  [NODE_POOL]: {
    spec: object({
      limits: quantities,
      template: object({ metadata, spec: object({ requirements, ...each('taints startupTaints', taints) }) }),
    }),
    status: object({ resources: quantities }),
  },
};

const SCHEMAS = new Map(Object.entries(FIELDS).map(([kind, fields]) => [kind, object({ metadata, ...fields })]));
const ANY_KIND = object({ metadata });
// In Helm values and in patches, a null deletes something.
const KINDS_WITH_VALUES = /^(HelmRelease|Kustomization)\.\w+\.toolkit\.fluxcd\.io$|^Application(Set)?\.argoproj\.io$/;
const KIND_WITH_VALUES = object({ metadata, spec: verbatim });

/** The types of the fields that podflight reads in an object of this kind. */
export function schemaOf(kind: Kind): Schema {
  return SCHEMAS.get(kind) ?? (KINDS_WITH_VALUES.test(kind) ? KIND_WITH_VALUES : ANY_KIND);
}
