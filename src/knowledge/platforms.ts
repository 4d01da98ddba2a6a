import data from '../../policies/knowledge/platforms.json' with { type: 'json' };
import { isConditionTaint } from '../kube/taints.js';
import type { Labels, Taint } from '../kube/types.js';
import { fitsWildcards } from '../util/wildcards.js';
import type { Entry } from './entry.js';
import { withDeclared } from './entry.js';

/** A platform or an add-on. policies/policy.schema.json describes each field. */
export interface ClusterPlatform extends Entry, Partial<Record<NameList, readonly string[]>> {
  nodeNames?: readonly string[];
  nodeLabels?: Labels;
  nodeTaints?: readonly string[];
  objectNames?: Partial<Record<'Deployment' | 'MutatingWebhookConfiguration', readonly string[]>>;
  namespaceAnnotation?: string;
  addsNodes?: 'for-every-pod' | 'in-its-namespaces' | 'possibly' | 'elsewhere';
  addsNodesFor?: Labels;
  extenderResources?: readonly string[];
  nodePoolLabels?: Readonly<Record<string, readonly string[]>>;
  nodePoolSizeLabels?: Readonly<Record<string, { resource: string; unit: string }>>;
  instancesWithout?: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>>;
  toleratesSelected?: Labels;
  toleratesExtendedResources?: boolean;
  fillsSecurityContext?: boolean;
  nodeSelectorAnnotation?: string;
  osImages?: readonly string[];
  defaultPodSecurity?: 'baseline' | 'restricted';
  quotaLimitedClasses?: readonly string[];
  idRangeAnnotations?: { user?: string; group?: string };
  rolesWithAnyId?: readonly string[];
  imageTriggerAnnotations?: readonly string[];
  loadBalancerPodLabels?: { name?: string; namespace?: string };
  runtime?: string;
  runtimeSockets?: readonly string[];
  refusesShortImageNamesSince?: string;
}

/**
 * Lists of names that belong to one platform. The name itself identifies the platform, so these lists apply in every
 * cluster.
 */
type NameList =
  | 'schedulers'
  | 'registries'
  | 'transientTaints'
  | 'unlabelledTaints'
  | 'nodeGroupLabels'
  | 'nodePoolResources'
  | 'discoveredLabels'
  | 'multiClusterServiceAnnotations';

export interface DeclaredPlatforms {
  platforms?: readonly ClusterPlatform[];
}

export const BUILT_IN_PLATFORMS = data.platforms as readonly ClusterPlatform[];

export function knownPlatforms({ platforms }: DeclaredPlatforms): readonly ClusterPlatform[] {
  return withDeclared(BUILT_IN_PLATFORMS, platforms);
}

/** The entries of each list, for each set of declared platforms. Filters ask about every taint of every node. */
const mergedLists = new WeakMap<readonly ClusterPlatform[], Partial<Record<NameList, readonly string[]>>>();

/** Whether some platform has the name in this list. */
export function platformsList(declared: DeclaredPlatforms, list: NameList, name: string): boolean {
  const key = declared.platforms ?? BUILT_IN_PLATFORMS;
  const lists = mergedLists.get(key) ?? {};
  if (!lists[list]) {
    lists[list] = knownPlatforms(declared).flatMap((platform) => platform[list] ?? []);
    mergedLists.set(key, lists);
  }
  return lists[list].some((pattern) => fitsWildcards(pattern, name));
}

/** Whether the taint usually goes away by itself. */
export function isTransientTaint(declared: DeclaredPlatforms, taint: Taint): boolean {
  return !taint.isLasting && (isConditionTaint(taint) || platformsList(declared, 'transientTaints', taint.key));
}

/** Every annotation that the built-in entries name. Facts keep these annotations. */
export function platformAnnotationKeys(): string[] {
  return BUILT_IN_PLATFORMS.flatMap(
    ({
      namespaceAnnotation = [],
      nodeSelectorAnnotation = [],
      multiClusterServiceAnnotations = [],
      idRangeAnnotations = {},
      imageTriggerAnnotations = [],
    }) =>
      [
        namespaceAnnotation,
        nodeSelectorAnnotation,
        multiClusterServiceAnnotations,
        Object.values(idRangeAnnotations),
        imageTriggerAnnotations,
      ].flat(),
  );
}
