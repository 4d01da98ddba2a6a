import { kindOf } from '../cluster/kinds.js';
import type { Manifest } from '../sources/files/manifests.js';

export const FLUX_KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';
export const APPLICATION = 'Application.argoproj.io';
export const APPLICATION_SET = 'ApplicationSet.argoproj.io';

const ENTRY_POINTS: readonly string[] = [FLUX_KUSTOMIZATION, APPLICATION, APPLICATION_SET];
const DEPLOYERS: readonly string[] = [
  ...ENTRY_POINTS,
  HELM_RELEASE,
  'HelmRelease.helm.fluxcd.io',
  'HelmChart.helm.cattle.io',
  'ResourceSet.fluxcd.controlplane.io',
];

/** Whether the object has a controller apply further manifests. */
export function isDeployer({ object }: Manifest): boolean {
  return DEPLOYERS.includes(kindOf(object));
}

/** Whether it is the sort of deployer from which a whole cluster may hang. */
export function isEntryPoint({ object }: Manifest): boolean {
  return ENTRY_POINTS.includes(kindOf(object));
}
