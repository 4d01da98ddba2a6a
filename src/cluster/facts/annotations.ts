import { platformAnnotationKeys } from '../../knowledge/platforms.js';
import { producerAnnotationKeys } from '../../knowledge/producers.js';
import { NAMING_ANNOTATIONS } from '../../knowledge/references.js';
import type { Labels } from '../../kube/types.js';

// This is an allow-list, because annotations can hold anything. For example, kubectl's last-applied-configuration
// annotation holds a Secret's values.
const KEPT_PREFIXES = [
  'podflight.io/',
  // Who applies the object, and when
  'meta.helm.sh/',
  'helm.sh/hook',
  'argocd.argoproj.io/',
  'kustomize.toolkit.fluxcd.io/ssa',
  'cronjob.kubernetes.io/instantiate',
  // Storage
  'volume.beta.kubernetes.io/',
  'volume.alpha.kubernetes.io/',
  'volume.kubernetes.io/',
  'pv.kubernetes.io/',
  'storageclass.kubernetes.io/',
  'storageclass.beta.kubernetes.io/',
  // Admission and scheduling
  'scheduler.alpha.kubernetes.io/',

  'container.apparmor.security.beta.kubernetes.io/',
  'kubernetes.io/config.mirror',
  'kubernetes.io/limit-ranger',
  'controller.kubernetes.io/pod-deletion-cost',
];

const KEPT_KEYS = new Set([...producerAnnotationKeys(), ...platformAnnotationKeys(), ...NAMING_ANNOTATIONS]);

export function isKeptAnnotation(key: string): boolean {
  return KEPT_KEYS.has(key) || KEPT_PREFIXES.some((prefix) => key.startsWith(prefix));
}

export function keptAnnotations(annotations: Labels | undefined): Labels | undefined {
  let kept: Record<string, string> | undefined;
  for (const key in annotations) {
    if (!isKeptAnnotation(key)) continue;
    kept ??= {};
    kept[key] = annotations[key] ?? '';
  }
  return kept;
}
