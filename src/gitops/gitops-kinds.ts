import { kindOf } from '../cluster/kinds.js';
import type { Manifest } from '../sources/files/manifests.js';

export const FLUX_KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';
export const APPLICATION = 'Application.argoproj.io';
export const APPLICATION_SET = 'ApplicationSet.argoproj.io';

const ENTRY_POINTS: readonly string[] = [FLUX_KUSTOMIZATION, APPLICATION, APPLICATION_SET];
const GITOPS_KINDS: readonly string[] = [
  ...ENTRY_POINTS,
  HELM_RELEASE,
  'HelmRelease.helm.fluxcd.io',
  'HelmChart.helm.cattle.io',
  'ResourceSet.fluxcd.controlplane.io',
];

/** Whether the object is a GitOps resource: one that makes a controller apply more manifests. */
export function isDeployer({ object }: Manifest): boolean {
  return GITOPS_KINDS.includes(kindOf(object));
}

/** Whether the object is a GitOps resource that can deploy a whole cluster. */
export function isEntryPoint({ object }: Manifest): boolean {
  return ENTRY_POINTS.includes(kindOf(object));
}
