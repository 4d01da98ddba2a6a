import type { Logger } from 'pino';
import type { NotChecked } from '../checks/finding.js';
import type { Fact } from '../cluster/facts/fact.js';
import type { Kind } from '../cluster/kinds.js';
import type { ClusterVersions } from '../cluster/version.js';
import type { ClusterView } from '../cluster/view.js';
import type { Warning } from '../cluster/warnings.js';
import type { WorkloadDescriptor } from '../knowledge/workloads.js';
import type { KubeObject } from '../kube/types.js';
import type { ApiClient } from '../sources/api/client.js';
import type { KindStatus } from '../sources/api/informer.js';
import type { LiveReader } from '../sources/api/live-reader.js';
import type { ObjectReader } from '../sources/object-reader.js';

/** Where the facts about a cluster come from. Without `cluster`, `objects` and `live`, the view is empty. */
export interface ClusterSource {
  /** Snapshots, or files of `kubectl get -o yaml|json` output. */
  cluster?: readonly string[];
  /** Objects in memory, as `kubectl get` would list them. */
  objects?: readonly KubeObject[];
  /** Read the API server of the kubeconfig. */
  live?: boolean;
  kubeconfig?: string;
  context?: string;
  assumeComplete?: boolean;
  /** The version of Kubernetes, such as `1.34`. It replaces the version that the cluster reports. */
  kubeVersion?: string;
  /** True unless it is turned off. */
  readSecrets?: boolean;
  /** The namespace of listed objects that name none. */
  namespace?: string;
}

export interface ClusterOptions {
  /** A connection to the live cluster, if one is already open. */
  client?: ApiClient;
  /** The kinds to read in addition to those that podflight always follows. */
  customKinds?: readonly Kind[];
  declaredWorkloads?: readonly WorkloadDescriptor[];
  /** Registry probes will ask for pull Secrets and CA bundles. */
  servesProbes?: boolean;
  /** Also read the Warning Events that say why pods do not start. */
  readsWarnings?: boolean;
  /** Sees each listed object whole. The view keeps only its facts. */
  onObject?(fact: Fact, raw: KubeObject): void;
}

/** Which namespaces a read of the API server covers. */
export interface ReadScope {
  /** Only these. By default, all. */
  namespaces?: readonly string[];
  /** Where to read a kind that RBAC does not allow reading in all namespaces. */
  fallbackNamespaces?: readonly string[];
}

/** Keeps a view current with an API server. */
export interface ClusterWatch {
  /** Absent when the view comes from files. */
  reader?: LiveReader;
  /** Resolves once every kind has been listed. */
  start(): Promise<void>;
  follow(customKinds: readonly Kind[]): void;
  statuses(): KindStatus[];
  /** Stops following a kind, and frees its objects. */
  giveUp(kind: Kind, reason: string): Promise<void>;
}

/** A cluster that is only ever read. Files are in the view at once. An API server is read by `read` or `watch`. */
export interface OpenCluster {
  view: ClusterView;
  /** When the facts were read, in epoch milliseconds. */
  asOf: number;
  /** Absent if Events were not read. */
  warnings?: readonly Warning[];
  /** What the source itself cannot show, such as the changes since a snapshot. */
  notChecked: NotChecked[];
  /** Absent if the facts come from files. */
  client?: ApiClient;
  readObject?: ObjectReader;
  versions(): Promise<ClusterVersions>;
  /** Lists every kind once. */
  read(scope?: ReadScope): Promise<void>;
  watch(log: Pick<Logger, 'info' | 'warn'>): ClusterWatch;
  close(): void;
}
