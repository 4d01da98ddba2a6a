// Models how the kubelet matches the keys of a pull Secret to an image: pkg/credentialprovider/keyring.go in
// kubernetes/kubernetes.

import { fitsWildcards } from '../util/wildcards.js';
import { splitHostPort } from './image-hosts.js';
import { DOCKER_HUB, type ImageReference } from './image-reference.js';

/** How closely a key of a Docker config matches an image. A `hub-default` key is used only if no key is a `match`. */
export type KeyFit = 'match' | 'hub-default' | 'other-path' | 'other-port' | 'other-host';

/** The one key that the kubelet reads in each type of pull Secret. */
export const PULL_SECRET_KEYS: ReadonlyMap<string, string> = new Map([
  ['kubernetes.io/dockerconfigjson', '.dockerconfigjson'],
  ['kubernetes.io/dockercfg', '.dockercfg'],
]);

/** Normalises a key as the kubelet does: it removes the scheme, the API version, and a path that is only a slash. */
export function normaliseCredentialKey(key: string): string {
  const bare = key.replace(/^https?:\/\//, '');
  const slash = bare.indexOf('/');
  if (slash < 0) return bare;
  const path = bare.slice(slash).replace(/^\/v[12]\//, '/');
  return bare.slice(0, slash) + (path === '/' ? '' : path);
}

/** Compares a normalised key with an image, as the kubelet's keyring does. */
export function credentialKeyFit(key: string, { registry, repository }: ImageReference): KeyFit {
  if (key === 'index.docker.io' && registry === DOCKER_HUB) return 'hub-default';
  const [authority = ''] = key.split('/', 1);
  const offered = splitHostPort(authority);
  const wanted = splitHostPort(registry);
  const patterns = offered.host.split('.');
  const labels = wanted.host.split('.');
  const isSameHost =
    patterns.length === labels.length &&
    patterns.every((pattern, index) => fitsWildcards(pattern, labels[index] ?? ''));
  if (!isSameHost) return 'other-host';
  if (offered.port !== wanted.port) return 'other-port';
  return `/${repository}`.startsWith(key.slice(authority.length)) ? 'match' : 'other-path';
}
