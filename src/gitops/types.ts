import type { NotChecked } from '../checks/finding.js';
import type { Rendering } from '../cluster/change.js';
import type { ClusterVersions } from '../cluster/version.js';
import type { UnreadInput } from '../cluster/view.js';
import type { KubeObject, Labels } from '../kube/types.js';
import type { Document, Location } from '../sources/files/documents.js';
import type { InputError } from '../util/errors.js';

import type { RenderCache } from './render-cache.js';

export interface RepositoryOptions {
  /** Each PATH is its own change. */
  separately?: boolean;
  /** The namespace of objects that name none, and of a chart's release. */
  namespace?: string;
  /** Lets kustomize and helm fetch remote bases and chart dependencies. */
  allowRemote?: boolean;
  /** Values files for the charts that no HelmRelease or Application configures. */
  values?: readonly string[];
  releaseName?: string;
  /** Values for `${NAME}`, where the repository has none. */
  variables?: Readonly<Record<string, string>>;
  /** A folder of remote charts. It is filled under `allowRemote`, and only read without it. */
  chartCache?: string;
  /** For the start of a chart repository's address, the address to use in its place. */
  chartMirror?: Readonly<Record<string, string>>;
  /** For `.Capabilities`, unless the deployer states its own. */
  kubeVersion?: string;
  apiVersions?: readonly string[];
  /** The cluster's own versions. It is asked only if a chart is rendered. */
  clusterVersions?(): Promise<ClusterVersions>;
  /** Clusters for an ApplicationSet's generator: each has a `name`, perhaps a `server`, and labels. */
  argoCluster?: readonly Labels[];
  /** Patterns, as in .gitignore, of what is not read from the PATHs. */
  exclude?: readonly string[];
  /** The remote charts of this run, so that each is fetched once. */
  charts?: Map<string, Promise<FetchedChart>>;
  /** A git revision to read the same PATHs at. */
  base?: string;
  /** Shared by all the renderings of one run. */
  cache?: RenderCache;
}

export interface FetchedChart {
  archive: Buffer;
  version: string;
}

export interface SourceObject {
  raw: KubeObject;
  /** Where a field is written. It may read files, so ask only for fields with findings. */
  locate(field: string): Location;
  /** The fields that hold an unresolved `${VAR}`. */
  unresolved?: readonly string[];
  /** The GitOps resources that apply the object, the nearest first. */
  deployers?: readonly KubeObject[];
  rendering?: Rendering;
}

export interface SourceUnreadInput extends UnreadInput {
  /** The inputs that decide what the unrendered resource makes, if they are known. */
  inputs?: string;
}

export interface ChangeContent {
  objects: SourceObject[];
  unreadInputs: SourceUnreadInput[];
}

/** What is applied to one cluster together. */
export interface SourceChange extends ChangeContent {
  /** The overlay, chart or cluster folder. Empty for the loose manifests of all PATHs. */
  name: string;
  /** The same change at the base revision. */
  base?: ChangeContent;
  /** The objects that the change had at the base revision and no longer has. */
  deleted: SourceObject[];
}

export interface SourceGap extends NotChecked {
  /** The input was read and checked. The entry only states a limit of that. */
  isAside?: true;
  /** What decides the content that was not rendered, if it is not simply the entry's file. */
  inputs?: { spec: string; files: readonly string[] };
}

export interface SkippedFile {
  file: string;
  reason: string;
}

export interface RepositoryChanges {
  changes: SourceChange[];
  /** How many files went into the changes. */
  filesRead: number;
  /** How many objects their deployer is told never to apply. */
  ignored: number;
  skipped: SkippedFile[];
  notChecked: SourceGap[];
  /** The input that is broken. `changes` holds the rest. */
  errors: InputError[];
}

/** A document that has been parsed or rendered, and not yet type-checked. */
export type Draft = Pick<Document, 'value' | 'file' | 'locate'>;

/** A layer of a release's values. `field` is where the GitOps resource has inline ones. */
export type Values =
  { file: string } | { inline: unknown; field?: string } | { set: string; as?: 'string' | 'literal' };
