// Indexes what the cluster's pods and nodes show about images. The indexes hold only counts, because a cluster may have
// 150,000 pods.

import type { NodeFact } from '../../cluster/facts/node.js';
import type { PodFact } from '../../cluster/facts/pod.js';
import type { PodTrouble } from '../../cluster/facts/pod-status.js';
import { countedIndex } from '../../cluster/indexes/definition.js';
import type { ClusterView } from '../../cluster/view.js';
import { DOCKER_HUB, type ImageReference, imageReferenceOf } from '../../kube/image-reference.js';

/** The kinds of failure that the kubelet reports. The first two concern a whole registry, the others one image. */
export type PullFailure = 'x509' | 'plain-http' | 'not-found' | 'platform' | 'root' | 'never';

const SIGNS: readonly (readonly [PullFailure, RegExp])[] = [
  ['x509', /x509: /],
  ['plain-http', /HTTP response to HTTPS client/],
  ['platform', /no match for platform|no matching manifest|no image found in (manifest list|image index)/],
  ['not-found', /: not found|manifest unknown/],
  ['root', /runAsNonRoot and image/],
  ['never', /pull policy of Never/],
];

const readyImages = countedIndex(['Pod'], ({ status }) => (status.ready && status.images) || []);

const podImages = countedIndex(['Pod'], ({ status }) => status.images ?? []);

const podSources = countedIndex(['Pod'], ({ status, spec }) => {
  if (!status.images || spec.containers.some(({ imagePullPolicy }) => imagePullPolicy === 'Never')) return [];
  const registries = status.images.map(registryOf);
  return spec.imagePullSecrets?.length ? registries : [...registries, ...status.images.map(withoutVersion)];
});

const podFailures = countedIndex(
  ['Pod'],
  (pod) => pod.status.troubles?.flatMap((each) => failureKeys(pod, each)) ?? [],
);

const nodeImages = countedIndex(['Node'], ({ images }) => images ?? []);

// An image that was loaded rather than pulled has no digest in a registry.
const nodeSources = countedIndex(['Node'], ({ images = [] }) =>
  images.filter((name) => name.includes('@')).map(registryOf),
);

export function warmPullHistory(view: ClusterView): void {
  for (const index of [readyImages, podImages, podSources, podFailures]) view.index(index);
  for (const index of [nodeImages, nodeSources]) view.index(index);
}

// Runtimes report fully qualified names, so this avoids parsing the image names of 150,000 pods.
function registryOf(name: string): string {
  return name.slice(0, Math.max(0, name.indexOf('/')));
}

function withoutVersion(name: string): string {
  const at = name.indexOf('@');
  return name.slice(0, at < 0 ? name.lastIndexOf(':') : at);
}

function failureKey(failure: PullFailure, { registry, canonical }: ImageReference): string {
  return `${failure} ${failure === 'x509' || failure === 'plain-http' ? registry : canonical}`;
}

function failureKeys({ nodeName, deleting }: PodFact, { image, message = '' }: PodTrouble): string[] {
  const failure = image && !deleting ? SIGNS.find(([, sign]) => sign.test(message))?.[0] : undefined;
  const reference = failure && imageReferenceOf(image);
  if (!failure || !reference) return [];
  return [failureKey(failure, reference), `${failureKey(failure, reference)} ${nodeName}`];
}

/** Whether pods fail in this way now: anywhere, or on the given node. */
export function podsFail(view: ClusterView, failure: PullFailure, image: ImageReference, node?: NodeFact): boolean {
  const key = failureKey(failure, image);
  return view.index(podFailures).has(node ? `${key} ${node.name}` : key);
}

export function runsReady(view: ClusterView, { canonical }: ImageReference): boolean {
  return view.index(readyImages).has(canonical);
}

/** Whether a pod uses the image. If so, some node has it, even if no node lists it. */
export function isInUse(view: ClusterView, { canonical }: ImageReference): boolean {
  return view.index(podImages).has(canonical);
}

export function hasPulledFrom(view: ClusterView, { registry }: ImageReference): boolean {
  return view.index(podSources).has(registry) || view.index(nodeSources).has(registry);
}

/** Whether a pod without pull Secrets has pulled an image of this repository. */
export function pulledWithoutSecret(view: ClusterView, { registry, repository }: ImageReference): boolean {
  return view.index(podSources).has(`${registry}/${repository}`);
}

/** The nodes that do not list the image among those they have. */
export function nodesLacking(
  view: ClusterView,
  nodes: readonly NodeFact[],
  image: ImageReference,
): readonly NodeFact[] {
  const listed = view.index(nodeImages);
  const names = namesOnNodes(image).filter((name) => listed.has(name));
  return names.length ? nodes.filter(({ images }) => !names.some((name) => images?.includes(name))) : nodes;
}

// Docker lists Docker Hub's images by their short names, and CRI-O lists local builds under `localhost`.
function namesOnNodes({ canonical, registry, isShortName }: ImageReference): string[] {
  if (registry !== DOCKER_HUB) return [canonical];
  const short = canonical.replace(/^docker\.io\/(library\/)?/, '');
  return isShortName ? [canonical, short, `localhost/${short}`] : [canonical, short];
}
