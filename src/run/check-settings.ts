import type { FailOn } from '../report/threshold.js';

/** The options of `podflight check`, each named after its flag. */
export interface CheckSettings {
  /** The namespace of objects that name none. By default the context's with `live`, and otherwise `default`. */
  namespace?: string;
  /** Evaluate each path as its own change. */
  separately?: boolean;
  /** Report only what is new since this git revision. */
  base?: string;
  /** Patterns, as in .gitignore, of files and folders to leave out. */
  exclude?: readonly string[];
  /** API versions for a chart's `.Capabilities`. */
  apiVersions?: readonly string[];
  /** A folder of remote charts. It is filled under `allowRemote`, and only read without it. */
  chartCache?: string;
  /** For the start of a chart repository's address, the address to use in its place. */
  chartMirror?: Readonly<Record<string, string>>;
  /** Clusters for an ApplicationSet's generator: each has a `name`, perhaps a `server`, and labels. */
  argoCluster?: readonly Readonly<Record<string, string>>[];
  /** Helm values files. */
  values?: readonly string[];
  releaseName?: string;
  /** The value of each `${NAME}`. */
  var?: Readonly<Record<string, string>>;
  /** Fetch remote kustomize bases and chart dependencies. */
  allowRemote?: boolean;
  /** Snapshots, or files of `kubectl get -o yaml|json` output. */
  cluster?: readonly string[];
  /** Read the cluster through the kubeconfig. */
  live?: boolean;
  kubeconfig?: string;
  context?: string;
  /** What is in neither the change nor the cluster view does not exist. */
  assumeComplete?: boolean;
  /** The version of Kubernetes, such as `1.34`. It replaces the version that the cluster reports. */
  kubeVersion?: string;
  /** With `false`, Secrets are never read, and what depends on them is not checked. */
  readSecrets?: boolean;
  probeRegistries?: boolean;
  /** With `live`: submit each template to the API server as a dry run of a Pod. */
  dryRunPods?: boolean;
  /** Files of the CAs that nodes trust besides the public roots. */
  registryCa?: readonly string[];
  /** `default`, `observe`, `strict` or a policy file. */
  policy?: string;
  failOn?: FailOn;
  /** With `base`: fail if the branch changed something that could not be checked. */
  failOnUnchecked?: boolean;
  /** Pass even if there is no workload to check. */
  allowEmpty?: boolean;
  /** List excused findings too. */
  showExcused?: boolean;
}
