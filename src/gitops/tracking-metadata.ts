import type { KubeObject, ObjectMeta } from '../kube/types.js';
import { placeholderIn } from './placeholders.js';

/** What a controller writes on all that it applies. Checks go by it: hooks and waves order one release, not two. */
export type Marks = Pick<ObjectMeta, 'labels' | 'annotations'>;

export function helmMarks(name: string, namespace = 'default'): Marks {
  return { annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace } };
}

export function fluxMarks({ name = '', namespace = 'default' }: ObjectMeta = {}): Marks {
  return { labels: { 'kustomize.toolkit.fluxcd.io/name': name, 'kustomize.toolkit.fluxcd.io/namespace': namespace } };
}

/** Argo CD goes on to name the object itself, which no check reads. */
export function argoMarks(application: string): Marks {
  return { annotations: { 'argocd.argoproj.io/tracking-id': `${application}:` } };
}

export function marked(object: KubeObject, marks: Marks | undefined): KubeObject {
  const metadata = { ...object.metadata };
  for (const field of ['labels', 'annotations'] as const) {
    const added = marks?.[field];
    if (added && !Object.values(added).some(placeholderIn)) metadata[field] = { ...metadata[field], ...added };
  }
  return { ...object, metadata };
}
