// Models the grammar of image names that the kubelet uses: reference.go, normalize.go and regexp.go in
// distribution/reference.

export interface ImageReference {
  /** The host with its port, if any. Docker Hub is `docker.io`. */
  registry: string;
  /** Includes Docker Hub's `library/` prefix where that is implied. */
  repository: string;
  /** The tag as written. If there is no tag and no digest, the image is `latest`. */
  tag?: string;
  digest?: string;
  /** No registry was written. */
  isShortName: boolean;
  /** The name as a node reports it, such as `docker.io/library/nginx:latest`. A digest replaces the tag. */
  canonical: string;
}

export interface InvalidImage {
  /** What is wrong with it, in lower case. */
  problem: string;
}

export const DOCKER_HUB = 'docker.io';

const LONGEST_REPOSITORY = 255;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})$/;
const IMAGE_ID = /^[a-f0-9]{64}$/;
const PATH_COMPONENT = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;
const HOST_AND_PORT = /^(\[[a-fA-F0-9:]+\]|[a-zA-Z0-9.-]+)(?::\d+)?$/;
const LOOPBACK = /^(?:(?:.*\.)?localhost|127\.\d+\.\d+\.\d+|\[[0:]*:0*1\])(?::\d+)?$/i;

/** Reads `[host[:port]/]path[:tag][@digest]` as the kubelet does. Never throws. */
export function parseImageReference(text: string): ImageReference | InvalidImage {
  if (/\s/.test(text)) return { problem: 'it contains white space' };
  if (text.includes('://')) return { problem: 'it starts with a URL scheme' };
  if (IMAGE_ID.test(text)) return { problem: 'it is a bare image ID' };
  const [named, digest] = splitAt(text, text.indexOf('@'));
  const colon = named.lastIndexOf(':');
  const [name, tag] = splitAt(named, colon > named.lastIndexOf('/') ? colon : -1);
  const [first, rest] = splitAt(name, name.indexOf('/'));
  const isShortName = rest === undefined || !(/[.:A-Z]/.test(first) || first === 'localhost');
  const registry = isShortName || first === 'index.docker.io' ? DOCKER_HUB : first;
  const path = isShortName ? name : rest;
  const repository = registry === DOCKER_HUB && !path.includes('/') ? `library/${path}` : path;
  const problem = registryProblem(registry) ?? repositoryProblem(repository) ?? versionProblem(tag, digest);
  if (problem) return { problem };
  const canonical = `${registry}/${repository}${digest ? `@${digest}` : `:${tag ?? 'latest'}`}`;
  return { registry, repository, tag, digest, isShortName, canonical };
}

/** The reference, or undefined if the text is not one. */
export function imageReferenceOf(text: string | undefined): ImageReference | undefined {
  const parsed = text ? parseImageReference(text) : undefined;
  return parsed && 'registry' in parsed ? parsed : undefined;
}

/** A loopback registry is a different server on each node, because each node connects to itself. */
export function isLoopbackRegistry(registry: string): boolean {
  return LOOPBACK.test(registry);
}

function splitAt(text: string, index: number): [string, string | undefined] {
  return index < 0 ? [text, undefined] : [text.slice(0, index), text.slice(index + 1)];
}

function isHost(registry: string): boolean {
  const host = HOST_AND_PORT.exec(registry)?.[1];
  return !!host && host.split('.').every((label) => label !== '' && !label.startsWith('-') && !label.endsWith('-'));
}

function registryProblem(registry: string): string | undefined {
  // The grammar also lets the first part be a path component, such as `my_host.example`.
  const isValid = isHost(registry) || (registry.length <= LONGEST_REPOSITORY && PATH_COMPONENT.test(registry));
  return isValid ? undefined : 'its registry is not a host name with an optional port';
}

function repositoryProblem(repository: string): string | undefined {
  if (repository.length > LONGEST_REPOSITORY) return `its repository is longer than ${LONGEST_REPOSITORY} characters`;
  if (/[A-Z]/.test(repository)) return 'its repository must be in lower case';
  const components = repository.split('/');
  if (components.includes('')) return 'a part of its path is empty';
  if (components.every((component) => PATH_COMPONENT.test(component))) return undefined;
  return 'its repository may hold only letters and digits, joined by ".", "_", "__", "-" or "/"';
}

function versionProblem(tag: string | undefined, digest: string | undefined): string | undefined {
  if (tag === '') return 'its tag is empty';
  if (tag !== undefined && !TAG.test(tag)) {
    return 'its tag must be up to 128 letters, digits, "_", "." or "-", and not start with "." or "-"';
  }
  if (digest === undefined || DIGEST.test(digest)) return undefined;
  return 'its digest is not "sha256:" and 64 lower-case hexadecimal digits';
}
