import type { KubeObject, ObjectMeta } from '../kube/types.js';
import { placeholderIn } from './placeholders.js';

/** What a controller writes on all that it applies. Checks go by it: hooks and waves order one release, not two. */
export type TrackingMetadata = Pick<ObjectMeta, 'labels' | 'annotations'>;

export function helmTracking(name: string, namespace = 'default'): TrackingMetadata {
  return { annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } };
}

export function fluxTracking({ name = '', namespace = 'default' }: ObjectMeta = {}): TrackingMetadata {
  return { labels: { 'kustomize.toolkit.fluxcd.io/name': name, 'kustomize.toolkit.fluxcd.io/namespace': namespace } };
}

/** Argo CD goes on to name the object itself, which no check reads. */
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
