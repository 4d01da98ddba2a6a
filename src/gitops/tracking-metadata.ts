// Models the labels and annotations that Helm, Flux and Argo CD add to the objects that they apply. Upstream:
// helm/helm, pkg/action/validate.go; argoproj/argo-cd, util/argo/resource_tracking.go.

import type { KubeObject, Labels, ObjectMeta } from '../kube/types.js';
import { placeholderIn } from './placeholders.js';

/** Checks use this to tell releases apart, because hooks and sync waves order objects only within one release. */
export type TrackingMetadata = Pick<ObjectMeta, 'labels' | 'annotations'>;

export function helmTracking(name: string, namespace = 'default'): TrackingMetadata {
  return { annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } };
}

export function fluxTracking({ name = '', namespace = 'default' }: ObjectMeta = {}): TrackingMetadata {
  return { labels: { 'kustomize.toolkit.fluxcd.io/name': name, 'kustomize.toolkit.fluxcd.io/namespace': namespace } };
}

/** Flux's helm-controller adds these labels besides Helm's annotations. */
export function helmReleaseLabels({ name = '', namespace = 'default' }: ObjectMeta = {}): Labels {
  return { 'helm.toolkit.fluxcd.io/name': name, 'helm.toolkit.fluxcd.io/namespace': namespace };
}

/** Helm or Argo CD may install a chart that nothing here deploys. The marks of both leave that open. */
export function ownChartTracking(name: string, namespace: string): TrackingMetadata {
  return { annotations: { ...helmTracking(name, namespace).annotations, ...argoTracking(name).annotations } };
}

/** The real tracking id also names the object after the colon. No check reads that part. */
export function argoTracking(application: string): TrackingMetadata {
  return { annotations: { 'argocd.argoproj.io/tracking-id': `${application}:` } };
}

export function withTrackingMetadata(object: KubeObject, tracking: TrackingMetadata | undefined): KubeObject {
  const metadata = { ...object.metadata };
  for (const field of ['labels', 'annotations'] as const) {
    const added = tracking?.[field];
    if (added && !Object.values(added).some(placeholderIn)) metadata[field] = { ...metadata[field], ...added };
  }
  return { ...object, metadata };
}
