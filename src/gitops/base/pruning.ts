import { kindOf } from '../../cluster/kinds.js';
import type { KubeObject } from '../../kube/types.js';
import { textsOf, valueAt } from '../../util/json.js';
import { APPLICATION, APPLICATION_SET, FLUX_KUSTOMIZATION } from '../gitops-kinds.js';
import type { SourceObject } from '../types.js';

const FLUX_SWITCHES = ['kustomize.toolkit.fluxcd.io/prune', 'kustomize.toolkit.fluxcd.io/reconcile'];
const ARGO_CASCADE = 'resources-finalizer.argocd.argoproj.io';

/**
 * Whether an object leaves the cluster once it is no longer declared. `current` gives a deployer as it is after the
 * change, if it is still there.
 */
export function isPruned(
  { raw, deployers = [] }: Pick<SourceObject, 'raw' | 'deployers'>,
  current: (resource: KubeObject) => KubeObject | undefined,
): boolean {
  if (asksToStay(raw)) return false;
  const [resource, ...above] = deployers;
  const remaining = resource && current(resource);
  if (argoSpares(raw, remaining ?? resource, resource && !remaining ? 'Delete' : 'Prune')) return false;
  if (!resource) return true;
  if (remaining) return prunes(remaining);
  return cascades(resource, above[0]) && isPruned({ raw: resource, deployers: above }, current);
}

function asksToStay({ metadata: { labels, annotations } = {} }: KubeObject): boolean {
  return (
    FLUX_SWITCHES.some((key) => labels?.[key] === 'disabled' || annotations?.[key] === 'disabled') ||
    annotations?.['helm.sh/resource-policy'] === 'keep'
  );
}

/** `Prune` governs a sync, and `Delete` the Application's own removal. The object's option overrides the Application's. */
function argoSpares({ metadata }: KubeObject, resource: KubeObject | undefined, option: 'Prune' | 'Delete'): boolean {
  const own = String(metadata?.annotations?.['argocd.argoproj.io/sync-options'] ?? '').split(',');
  const all = [...own, ...textsOf(valueAt(resource?.spec, 'syncPolicy', 'syncOptions'))].map((text) => text.trim());
  const setting = all.find((text) => text.startsWith(`${option}=`));
  return setting === `${option}=false` || setting === `${option}=confirm`;
}

/** Whether it deletes what it no longer renders, without anyone asking it to. */
function prunes(resource: KubeObject): boolean {
  switch (kindOf(resource)) {
    case FLUX_KUSTOMIZATION:
      return valueAt(resource.spec, 'prune') !== false;
    case APPLICATION: {
      const automated = valueAt(resource.spec, 'syncPolicy', 'automated');
      return valueAt(automated, 'prune') === true && valueAt(automated, 'enabled') !== false;
    }
    default:
      return true;
  }
}

/** Whether deleting it deletes what it applied. */
function cascades(resource: KubeObject, parent: KubeObject | undefined): boolean {
  // Flux leaves everything behind when a suspended Kustomization or HelmRelease is deleted.
  if (valueAt(resource.spec, 'suspend') === true) return false;
  switch (kindOf(resource)) {
    case FLUX_KUSTOMIZATION: {
      const policy = valueAt(resource.spec, 'deletionPolicy') ?? 'MirrorPrune';
      return policy === 'MirrorPrune' ? prunes(resource) : policy !== 'Orphan';
    }
    case APPLICATION:
      return parent && kindOf(parent) === APPLICATION_SET
        ? valueAt(parent.spec, 'syncPolicy', 'preserveResourcesOnDeletion') !== true
        : textsOf(valueAt(resource.metadata, 'finalizers')).some((name) => name.startsWith(ARGO_CASCADE));
    default:
      return true;
  }
}
