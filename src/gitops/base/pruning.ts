// Models when Flux and Argo CD delete an object that is no longer in the repository. Upstream:
// fluxcd/kustomize-controller, docs/spec/v1/kustomizations.md; argoproj/argo-cd, docs/user-guide/sync-options.md.

import { kindOf } from '../../cluster/kinds.js';
import type { KubeObject } from '../../kube/types.js';
import { textsOf, valueAt } from '../../util/json.js';
import { APPLICATION, APPLICATION_SET, FLUX_KUSTOMIZATION } from '../gitops-kinds.js';
import type { SourceObject } from '../types.js';

const FLUX_SWITCHES = ['kustomize.toolkit.fluxcd.io/prune', 'kustomize.toolkit.fluxcd.io/reconcile'];
const ARGO_CASCADE = 'resources-finalizer.argocd.argoproj.io';

/**
 * Whether an object is deleted from the cluster once it is no longer declared. `current` returns a GitOps resource as
 * it is after the change, or undefined if the change removes it.
 */
export function isPruned(
  { raw, deployers = [] }: Pick<SourceObject, 'raw' | 'deployers'>,
  current: (resource: KubeObject) => KubeObject | undefined,
): boolean {
  if (asksToStay(raw)) return false;
  const [resource, ...above] = deployers;
  const remaining = resource && current(resource);
  if (argoKeeps(raw, remaining ?? resource, resource && !remaining ? 'Delete' : 'Prune')) return false;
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

/**
 * `Prune` applies to a sync, and `Delete` to the deletion of the Application itself. The object's sync option overrides
 * the Application's.
 */
function argoKeeps({ metadata }: KubeObject, resource: KubeObject | undefined, option: 'Prune' | 'Delete'): boolean {
  const own = String(metadata?.annotations?.['argocd.argoproj.io/sync-options'] ?? '').split(',');
  const all = [...own, ...textsOf(valueAt(resource?.spec, 'syncPolicy', 'syncOptions'))].map((text) => text.trim());
  const setting = all.find((text) => text.startsWith(`${option}=`));
  return setting === `${option}=false` || setting === `${option}=confirm`;
}

/** Whether the resource automatically deletes the objects that it no longer renders. */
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

/** Whether deleting the resource also deletes the objects that it applied. */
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
