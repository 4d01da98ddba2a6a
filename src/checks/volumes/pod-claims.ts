// Models which claims a pod gets, including those from ephemeral volumes and a StatefulSet's volumeClaimTemplates.
// See pkg/controller/statefulset/stateful_set_utils.go in kubernetes/kubernetes.

import { NO_LABELS } from '../../cluster/facts/meta.js';
import type { WorkloadFact } from '../../cluster/facts/workload.js';
import { registeredDrivers } from '../../cluster/indexes/storage.js';
import type { PodOrWorkload } from '../../cluster/pod-or-workload.js';
import type { ClusterView } from '../../cluster/view.js';
import type { DeclaredDrivers } from '../../knowledge/storage-drivers.js';
import { migratedDriver } from '../../knowledge/storage-drivers.js';
import { mountedVolumeNames } from '../../kube/containers.js';
import type { ClaimSpec, Labels, PodSpec } from '../../kube/types.js';
import { extend } from '../../util/extend.js';
import { type Binding, type ClaimRequest, predictBinding } from './binding.js';

/** A claim that a pod needs. The scheduler waits for it whether or not it is mounted. */
export interface PodClaim extends ClaimRequest {
  field: string;
  /** Each pod gets a new claim like this one. */
  isPerPod: boolean;
  isMounted: boolean;
  binding: Binding;
}

interface ClaimSite {
  namespace: string;
  name: string;
  field: string;
  isMounted: boolean;
}

function existingClaim(view: ClusterView, site: ClaimSite): PodClaim {
  const lookup = view.get('PersistentVolumeClaim', site.namespace, site.name);
  if (lookup.state !== 'present') {
    const binding: Binding = lookup.state === 'absent' ? { state: 'missing' } : lookup;
    return extend(site, { isPerPod: false, annotations: NO_LABELS, spec: {}, binding });
  }
  const { uid, annotations, spec, phase, deleting } = lookup.fact;
  const binding: Binding = deleting ? { state: 'deleting' } : predictBinding(view, lookup.fact);
  return extend(site, { isPerPod: false, uid, annotations, spec, phase, binding });
}

function templatedClaim(view: ClusterView, site: ClaimSite, annotations: Labels, spec: ClaimSpec): PodClaim {
  const request = extend(site, { annotations, spec });
  return extend(request, { isPerPod: true, binding: predictBinding(view, request) });
}

/** The claims of the spec's own volumes. */
export function volumeClaims(view: ClusterView, object: PodOrWorkload, spec: PodSpec, specPath: string): PodClaim[] {
  if (!spec.volumes?.some((volume) => volume.persistentVolumeClaim || volume.ephemeral)) return [];
  const mounted = mountedVolumeNames(spec);
  return spec.volumes.flatMap(({ name, persistentVolumeClaim, ephemeral }, index) => {
    const site = { namespace: object.namespace, isMounted: mounted.has(name) };
    const field = `${specPath}.volumes[${index}]`;
    if (persistentVolumeClaim) {
      const { claimName } = persistentVolumeClaim;
      return existingClaim(view, extend(site, { name: claimName, field: `${field}.persistentVolumeClaim.claimName` }));
    }
    if (!ephemeral) return [];
    const own = extend(site, { name: `${object.name}-${name}`, field: `${field}.ephemeral.volumeClaimTemplate` });
    if (
      object.kind === 'Pod' &&
      view.getCached('PersistentVolumeClaim', own.namespace, own.name)?.controller?.name === object.name
    ) {
      return existingClaim(view, own);
    }
    const template = ephemeral.volumeClaimTemplate;
    return templatedClaim(view, own, template?.metadata?.annotations ?? NO_LABELS, template?.spec ?? {});
  });
}

/** The claims of one StatefulSet pod, from `volumeClaimTemplates`. A claim that already exists is reused unchanged. */
export function ordinalClaims(view: ClusterView, set: WorkloadFact, spec: PodSpec, podName: string): PodClaim[] {
  const mounted = mountedVolumeNames(spec);
  return (set.claimTemplates ?? []).map((template, index) => {
    const name = `${template.name}-${podName}`;
    const site = {
      namespace: set.namespace,
      name,
      field: `spec.volumeClaimTemplates[${index}]`,
      isMounted: mounted.has(template.name),
    };
    const lookup = view.get('PersistentVolumeClaim', set.namespace, name);
    const willBeCreated = lookup.state === 'absent' || (lookup.state === 'present' && lookup.fact.deleting);
    return willBeCreated ? templatedClaim(view, site, template.annotations, template.spec) : existingClaim(view, site);
  });
}

export function describeClaim({ name, isPerPod }: PodClaim): string {
  return `${isPerPod ? 'new ' : ''}claim ${name}`;
}

/** The CSI driver of the claim's volume. Undefined unless the volume or the provisioner is known to use CSI. */
export function driverOf(
  { view, declared }: { view: ClusterView; declared: DeclaredDrivers },
  { binding }: Pick<PodClaim, 'binding'>,
): string | undefined {
  if (binding.state === 'bound') return binding.volume.csiDriver ?? migratedDriver(declared, binding.volume.source);
  const provisioner = binding.state === 'open' && binding.canProvision ? binding.storageClass?.provisioner : undefined;
  if (provisioner === undefined) return undefined;
  const isCsi = view.getCached('CSIDriver', '', provisioner) || view.index(registeredDrivers).has(provisioner);
  return isCsi ? provisioner : migratedDriver(declared, provisioner);
}
