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
  current: (deployer: KubeObject) => KubeObject | undefined,
): boolean {
  if (asksToStay(raw)) return false;
  const [deployer, ...above] = deployers;
  const remaining = deployer && current(deployer);
  if (argoSpares(raw, remaining ?? deployer, deployer && !remaining ? 'Delete' : 'Prune')) return false;
  if (!deployer) return true;
  if (remaining) return prunes(remaining);
  return cascades(deployer, above[0]) && isPruned({ raw: deployer, deployers: above }, current);
}

function asksToStay({ metadata: { labels, annotations } = {} }: KubeObject): boolean {
  return (
    FLUX_SWITCHES.some((key) => labels?.[key] === 'disabled' || annotations?.[key] === 'disabled') ||
    annotations?.['helm.sh/resource-policy'] === 'keep'
  );
}

/** `Prune` governs a sync, and `Delete` the Application's own removal. The object's option overrides the Application's. */
function argoSpares({ metadata }: KubeObject, deployer: KubeObject | undefined, option: 'Prune' | 'Delete'): boolean {
  const own = String(metadata?.annotations?.['argocd.argoproj.io/sync-options'] ?? '').split(',');
  const all = [...own, ...textsOf(valueAt(deployer?.spec, 'syncPolicy', 'syncOptions'))].map((text) => text.trim());
  const setting = all.find((text) => text.startsWith(`${option}=`));
  return setting === `${option}=false` || setting === `${option}=confirm`;
}

/** Whether it deletes what it no longer renders, without anyone asking it to. */
function prunes(deployer: KubeObject): boolean {
  switch (kindOf(deployer)) {
    case FLUX_KUSTOMIZATION:
      return valueAt(deployer.spec, 'prune') !== false;
    case APPLICATION: {
      const automated = valueAt(deployer.spec, 'syncPolicy', 'automated');
      return valueAt(automated, 'prune') === true && valueAt(automated, 'enabled') !== false;
    }
    default:
      return true;
  }
}

/** Whether deleting it deletes what it applied. */
function cascades(deployer: KubeObject, parent: KubeObject | undefined): boolean {
  // Flux leaves everything behind when a suspended Kustomization or HelmRelease is deleted.
  if (valueAt(deployer.spec, 'suspend') === true) return false;
  switch (kindOf(deployer)) {
    case FLUX_KUSTOMIZATION: {
      const policy = valueAt(deployer.spec, 'deletionPolicy') ?? 'MirrorPrune';
      return policy === 'MirrorPrune' ? prunes(deployer) : policy !== 'Orphan';
    }
    case APPLICATION:
      return parent && kindOf(parent) === APPLICATION_SET
        ? valueAt(parent.spec, 'syncPolicy', 'preserveResourcesOnDeletion') !== true
        : textsOf(valueAt(deployer.metadata, 'finalizers')).some((name) => name.startsWith(ARGO_CASCADE));
    default:
      return true;
  }
}
