// The types of a Pod's fields: staging/src/k8s.io/api/core/v1/types.go in kubernetes/kubernetes.

import {
  claimTemplate,
  conditions,
  labelSelector,
  metadata,
  named,
  nodeSelector,
  nodeSelectorTerm,
  reference,
  resources,
  tolerations,
} from './common.js';
import {
  boolean,
  each,
  integer,
  intOrString,
  list,
  object,
  quantities,
  quantity,
  string,
  stringMap,
  strings,
} from './schema.js';

const sharedSecurity = {
  ...each('runAsUser runAsGroup', integer),
  runAsNonRoot: boolean,
  seLinuxOptions: object(each('user role type level', string)),
  ...each('seccompProfile appArmorProfile', object({ localhostProfile: string }, { type: string })),
  windowsOptions: object({ hostProcess: boolean, runAsUserName: string }),
};

const handlerFields = {
  exec: object({ command: strings }),
  ...each(
    'httpGet tcpSocket',
    object({
      ...each('host path scheme', string),
      port: intOrString,
      httpHeaders: list(object(each('name value', string))),
    }),
  ),
};
const probe = object({
  ...handlerFields,
  grpc: object({ port: integer, service: string }),
  ...each('initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold', integer),
});

const valueFrom = object({
  ...each('secretKeyRef configMapKeyRef', object({ name: string, optional: boolean }, { key: string })),
  fieldRef: object({}, { fieldPath: string }),
  resourceFieldRef: object({ ...each('containerName resource', string), divisor: quantity }),
});

const mounts = list(
  object({ ...each('mountPath devicePath subPath subPathExpr', string), readOnly: boolean }, { name: string }),
);

const containers = list(
  object(
    {
      ...each('image imagePullPolicy restartPolicy workingDir terminationMessagePath', string),
      ...each('command args', strings),
      ...each('stdin stdinOnce tty', boolean),
      ports: list(object({ ...each('name hostIP protocol', string), hostPort: integer }, { containerPort: integer })),
      resources,
      env: list(object({ value: string, valueFrom }, { name: string })),
      envFrom: list(object({ prefix: string, ...each('secretRef configMapRef', reference) })),
      ...each('volumeMounts volumeDevices', mounts),
      securityContext: object({
        ...sharedSecurity,
        ...each('privileged allowPrivilegeEscalation readOnlyRootFilesystem', boolean),
        procMount: string,
        capabilities: object(each('add drop', strings)),
      }),
      ...each('livenessProbe readinessProbe startupProbe', probe),
      lifecycle: object(each('postStart preStop', object(handlerFields))),
    },
    { name: string },
  ),
);

const keySource = object({
  ...each('name secretName', string),
  optional: boolean,
  defaultMode: integer,
  items: list(object({ path: string, mode: integer }, { key: string })),
});

const downwardAPI = object({ items: list(object({ path: string })) });

const projectedSource = object({
  ...each('secret configMap', keySource),
  downwardAPI,
  serviceAccountToken: object({ path: string }),
  clusterTrustBundle: object({ ...each('name signerName path', string), labelSelector, optional: boolean }),
  podCertificate: object({ signerName: string }),
});

const volume = object(
  {
    ...each('secret configMap', keySource),
    projected: object({ defaultMode: integer, sources: list(projectedSource) }),
    downwardAPI,
    azureFile: object({ secretName: string }),
    ...each('cephfs cinder flexVolume scaleIO storageos', object({ secretRef: reference })),
    persistentVolumeClaim: object({ readOnly: boolean }, { claimName: string }),
    ephemeral: object({ volumeClaimTemplate: claimTemplate }),
    csi: object({ nodePublishSecretRef: reference, volumeAttributes: stringMap }, { driver: string }),
    image: object(each('reference pullPolicy', string)),
    emptyDir: object({ medium: string, sizeLimit: quantity }),
    hostPath: object(each('path type', string)),
    ...each(
      'awsElasticBlockStore gcePersistentDisk iscsi rbd',
      object({
        ...each('volumeID pdName iqn image pool', string),
        monitors: strings,
        readOnly: boolean,
        secretRef: reference,
      }),
    ),
  },
  { name: string },
);

const podAffinityTerm = object(
  {
    ...each('labelSelector namespaceSelector', labelSelector),
    ...each('namespaces matchLabelKeys mismatchLabelKeys', strings),
  },
  { topologyKey: string },
);

const affinity = object({
  nodeAffinity: object({
    requiredDuringSchedulingIgnoredDuringExecution: nodeSelector,
    preferredDuringSchedulingIgnoredDuringExecution: list(object({ weight: integer, preference: nodeSelectorTerm })),
  }),
  ...each(
    'podAffinity podAntiAffinity',
    object({
      requiredDuringSchedulingIgnoredDuringExecution: list(podAffinityTerm),
      preferredDuringSchedulingIgnoredDuringExecution: list(object({ weight: integer, podAffinityTerm })),
    }),
  ),
});

const spreadConstraint = object(
  {
    labelSelector,
    minDomains: integer,
    ...each('nodeAffinityPolicy nodeTaintsPolicy', string),
    matchLabelKeys: strings,
  },
  { maxSkew: integer, ...each('topologyKey whenUnsatisfiable', string) },
);

export const podSpec = object({
  ...each('containers initContainers ephemeralContainers', containers),
  ...each('nodeName schedulerName priorityClassName preemptionPolicy runtimeClassName restartPolicy', string),
  ...each('serviceAccountName serviceAccount hostname subdomain dnsPolicy', string),
  ...each('hostNetwork hostPID hostIPC hostUsers automountServiceAccountToken setHostnameAsFQDN', boolean),
  ...each('enableServiceLinks shareProcessNamespace', boolean),
  ...each('priority activeDeadlineSeconds terminationGracePeriodSeconds', integer),
  schedulingGates: named,
  resourceClaims: list(object(each('resourceClaimName resourceClaimTemplateName', string), { name: string })),
  schedulingGroup: object({ podGroupName: string }),
  volumes: list(volume),
  nodeSelector: stringMap,
  affinity,
  tolerations,
  topologySpreadConstraints: list(spreadConstraint),
  overhead: quantities,
  resources,
  securityContext: object({
    ...sharedSecurity,
    fsGroup: integer,
    supplementalGroups: list(integer),
    sysctls: list(object({ value: string }, { name: string })),
  }),
  imagePullSecrets: list(reference),
  hostAliases: list(object({ ip: string, hostnames: strings })),
  dnsConfig: object({ ...each('nameservers searches', strings), options: list(object(each('name value', string))) }),
  os: object({}, { name: string }),
});

export const podTemplate = object({ metadata, spec: podSpec });

const containerState = object({
  ...each('waiting terminated', object({ ...each('reason message', string), exitCode: integer })),
  running: object({ startedAt: string }),
});

export const podStatus = object({
  ...each('phase reason message nominatedNodeName', string),
  conditions,
  ...each(
    'initContainerStatuses containerStatuses',
    list(
      object(
        {
          ...each('image imageID', string),
          ...each('state lastState', containerState),
          resources,
          allocatedResources: quantities,
        },
        { name: string },
      ),
    ),
  ),
});
