// The parts of the Kubernetes API that podflight reads: staging/src/k8s.io/api/core/v1/types.go in
// kubernetes/kubernetes.

export type Labels = Readonly<Record<string, string>>;
export type Quantity = string | number;
export type ResourceList = Readonly<Record<string, Quantity>>;
export type IntOrPercent = number | string;

export interface OwnerReference {
  apiVersion?: string;
  kind: string;
  name: string;
  uid?: string;
  controller?: boolean;
}

export interface ObjectMeta {
  name?: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  labels?: Labels;
  annotations?: Labels;
  ownerReferences?: OwnerReference[];
  creationTimestamp?: string;
  deletionTimestamp?: string;
}

/** An object as a file or the API server gives it. */
export interface KubeObject {
  apiVersion?: string;
  kind: string;
  metadata?: ObjectMeta;
  [field: string]: unknown;
}

export interface Requirement {
  key: string;
  operator: string;
  values?: readonly string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: readonly Requirement[];
}

export interface NodeSelectorTerm {
  matchExpressions?: readonly Requirement[];
  matchFields?: readonly Requirement[];
}

export interface NodeSelector {
  nodeSelectorTerms?: readonly NodeSelectorTerm[];
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
  /**
   * The node is cordoned, but the node controller has not added the taint yet. The cordon already blocks scheduling,
   * but topology spread does not see it.
   */
  isImplied?: true;
  /** A `what-if` scenario put it on the node, so it stays even if it is of a kind that usually goes away. */
  isLasting?: true;
}

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
  tolerationSeconds?: number;
}

export interface PodAffinityTerm {
  labelSelector?: LabelSelector;
  namespaces?: readonly string[];
  namespaceSelector?: LabelSelector;
  topologyKey: string;
  matchLabelKeys?: readonly string[];
  mismatchLabelKeys?: readonly string[];
}

export interface Affinity {
  nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: NodeSelector };
  podAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: readonly PodAffinityTerm[] };
  podAntiAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: readonly PodAffinityTerm[] };
}

export interface SpreadConstraint {
  maxSkew: number;
  topologyKey: string;
  whenUnsatisfiable: string;
  labelSelector?: LabelSelector;
  minDomains?: number;
  nodeAffinityPolicy?: string;
  nodeTaintsPolicy?: string;
  matchLabelKeys?: readonly string[];
}

export interface Resources {
  requests?: ResourceList;
  limits?: ResourceList;
}

export interface ContainerPort {
  name?: string;
  containerPort: number;
  hostPort?: number;
  hostIP?: string;
  protocol?: string;
}

export interface NamedReference {
  name?: string;
  optional?: boolean;
}

export interface KeyReference extends NamedReference {
  key: string;
}

export interface EnvVar {
  name: string;
  /** Only raw objects have the value. Facts never keep it. */
  value?: string;
  valueFrom?: {
    secretKeyRef?: KeyReference;
    configMapKeyRef?: KeyReference;
    fieldRef?: { fieldPath: string };
  };
}

interface SharedSecurityContext {
  runAsUser?: number;
  runAsNonRoot?: boolean;
  seLinuxOptions?: { user?: string; role?: string; type?: string };
  seccompProfile?: { type: string };
  appArmorProfile?: { type: string };
  windowsOptions?: { hostProcess?: boolean; runAsUserName?: string };
}

export interface ContainerSecurityContext extends SharedSecurityContext {
  privileged?: boolean;
  allowPrivilegeEscalation?: boolean;
  procMount?: string;
  capabilities?: { add?: readonly string[]; drop?: readonly string[] };
}

export interface PodSecurityContext extends SharedSecurityContext {
  fsGroup?: number;
  sysctls?: readonly { name: string }[];
}

export interface VolumeMount {
  name: string;
  mountPath?: string;
  subPath?: string;
  subPathExpr?: string;
  readOnly?: boolean;
}

export interface Container {
  name: string;
  image?: string;
  imagePullPolicy?: string;
  restartPolicy?: string;
  ports?: readonly ContainerPort[];
  resources?: Resources;
  env?: readonly EnvVar[];
  envFrom?: readonly { secretRef?: NamedReference; configMapRef?: NamedReference }[];
  volumeMounts?: readonly VolumeMount[];
  terminationMessagePath?: string;
  volumeDevices?: readonly { name: string }[];
  securityContext?: ContainerSecurityContext;
}

interface Handler {
  httpGet?: { host?: string };
  tcpSocket?: { host?: string };
  exec?: object;
  grpc?: object;
  successThreshold?: number;
}

/** A container with the fields that are read to build a fact, but are not kept in it. */
export interface RawContainer extends Container {
  command?: readonly string[];
  args?: readonly string[];
  livenessProbe?: Handler;
  readinessProbe?: Handler;
  startupProbe?: Handler;
  lifecycle?: { postStart?: Handler; preStop?: Handler };
}

export interface KeySource extends NamedReference {
  items?: readonly { key: string; path?: string }[];
}

interface DownwardApiSource {
  items?: readonly { path?: string }[];
}

export interface ProjectedSource {
  secret?: KeySource;
  configMap?: KeySource;
  downwardAPI?: DownwardApiSource;
  serviceAccountToken?: { path?: string };
  clusterTrustBundle?: NamedReference & { signerName?: string; labelSelector?: LabelSelector; path?: string };
  podCertificate?: { signerName?: string };
}

export interface ClaimSpec {
  storageClassName?: string;
  volumeName?: string;
  volumeMode?: string;
  volumeAttributesClassName?: string;
  accessModes?: readonly string[];
  resources?: Resources;
  selector?: LabelSelector;
  dataSource?: object;
  dataSourceRef?: object;
}

export interface ClaimTemplate {
  metadata?: ObjectMeta;
  spec?: ClaimSpec;
}

interface WithSecret {
  secretRef?: NamedReference;
}

export interface Volume {
  name: string;
  secret?: Omit<KeySource, 'name'> & { secretName?: string };
  configMap?: KeySource;
  projected?: { sources?: readonly ProjectedSource[] };
  downwardAPI?: DownwardApiSource;
  hostPath?: { path?: string; type?: string };
  persistentVolumeClaim?: { claimName: string; readOnly?: boolean };
  ephemeral?: { volumeClaimTemplate?: ClaimTemplate };
  csi?: { driver: string; nodePublishSecretRef?: NamedReference; volumeAttributes?: Labels };
  image?: { reference?: string; pullPolicy?: string };
  awsElasticBlockStore?: { volumeID?: string; readOnly?: boolean };
  gcePersistentDisk?: { pdName?: string; readOnly?: boolean };
  iscsi?: WithSecret & { iqn?: string; readOnly?: boolean; chapAuthDiscovery?: boolean; chapAuthSession?: boolean };
  azureFile?: { secretName?: string };
  cephfs?: WithSecret;
  flexVolume?: WithSecret;
  rbd?: WithSecret & { image?: string; pool?: string; monitors?: readonly string[]; readOnly?: boolean };
  /** Any other source, such as emptyDir. */
  [source: string]: unknown;
}

export interface PodSpec<C extends Container = Container> {
  containers: readonly C[];
  initContainers?: readonly C[];
  ephemeralContainers?: readonly C[];
  volumes?: readonly Volume[];
  nodeName?: string;
  nodeSelector?: Labels;
  affinity?: Affinity;
  tolerations?: readonly Toleration[];
  topologySpreadConstraints?: readonly SpreadConstraint[];
  schedulerName?: string;
  schedulingGates?: readonly { name: string }[];
  schedulingGroup?: { podGroupName?: string };
  priority?: number;
  priorityClassName?: string;
  preemptionPolicy?: string;
  runtimeClassName?: string;
  overhead?: ResourceList;
  resources?: Resources;
  resourceClaims?: readonly { name: string; resourceClaimName?: string; resourceClaimTemplateName?: string }[];
  hostNetwork?: boolean;
  hostPID?: boolean;
  hostIPC?: boolean;
  hostUsers?: boolean;
  securityContext?: PodSecurityContext;
  serviceAccountName?: string;
  automountServiceAccountToken?: boolean;
  imagePullSecrets?: readonly NamedReference[];
  hostname?: string;
  subdomain?: string;
  hostAliases?: readonly { hostnames?: readonly string[] }[];
  dnsPolicy?: string;
  dnsConfig?: { searches?: readonly string[] };
  os?: { name: string };
  restartPolicy?: string;
  activeDeadlineSeconds?: number;
}

export type RawPodSpec = PodSpec<RawContainer> & { serviceAccount?: string };

export interface RawPodTemplate {
  metadata?: ObjectMeta;
  spec?: RawPodSpec;
}
