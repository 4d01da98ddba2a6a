import type { ContainerFact } from '../../cluster/facts/pod-spec.js';
import { containersOf, defaultPullPolicy, mountedVolumeNames } from '../../kube/containers.js';
import { type ImageReference, parseImageReference } from '../../kube/image-reference.js';
import { extend } from '../../util/extend.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';

/** A place where a pod names an image. */
export interface ImageUse {
  image: string;
  field: string;
  policy: string;
  /** Absent for an image volume. */
  container?: ContainerFact;
}

export interface Pull extends ImageUse {
  reference: ImageReference;
}

export interface PodImages {
  pulls: Pull[];
  invalid: (ImageUse & { problem: string })[];
}

// Placeholders that are replaced later, such as Istio's `auto` and the blank that OpenShift's image triggers fill in.
const INJECTED = /^(?:auto|\s*|placeholder|injected|to-be-(?:replaced|injected))$/;

// Caches the last result, because the image checks ask about the same subject one after another.
let latest: { subject: Subject; images: PodImages } | undefined;

/** The images that must be on the node before the pod can start. Placeholders for an injector are left out. */
export function imagesOf(subject: Subject): PodImages {
  if (latest?.subject === subject) return latest.images;
  const images: PodImages = { pulls: [], invalid: [] };
  const onItsNode = subject.object.kind === 'Pod' ? subject.object.status.images : undefined;
  for (const use of findImageUses(subject)) {
    if (INJECTED.test(use.image)) continue;
    const parsed = parseImageReference(use.image);
    if ('problem' in parsed) images.invalid.push(extend(use, parsed));
    else if (!onItsNode?.includes(parsed.canonical)) images.pulls.push(extend(use, { reference: parsed }));
  }
  latest = { subject, images };
  return images;
}

function findImageUses({ pod: { spec }, specPath }: Subject): ImageUse[] {
  const uses = containersOf(spec).map(({ container, path }): ImageUse => {
    const image = container.image ?? '';
    const policy = container.imagePullPolicy ?? defaultPullPolicy(image);
    return { image, policy, container, field: `${specPath}.${path}.image` };
  });
  spec.volumes?.forEach(({ name, image: source }, index) => {
    if (!source?.reference || !mountedVolumeNames(spec).has(name)) return;
    const policy = source.pullPolicy ?? defaultPullPolicy(source.reference);
    uses.push({ image: source.reference, policy, field: `${specPath}.volumes[${index}].image.reference` });
  });
  return uses;
}

/** Evaluates each item, and keeps the first observation of each cause. */
export function oncePerCause<T>(items: readonly T[], evaluate: (item: T) => Observation | undefined): Observation[] {
  const observations: Observation[] = [];
  for (const item of items) {
    const seen = evaluate(item);
    if (seen && !observations.some(({ cause }) => cause === seen.cause)) observations.push(seen);
  }
  return observations;
}
