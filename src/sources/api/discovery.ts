// Finds the resource of a kind by API discovery. Upstream: k8s.io/client-go, discovery/discovery_client.go.

import pLimit from 'p-limit';
import type { KindInfo } from '../../cluster/kind-descriptor.js';
import { shortKind } from '../../cluster/kind-names.js';
import { BUILT_IN_KINDS, isBuiltIn, type Kind } from '../../cluster/kinds.js';
import { type ApiClient, apiRoot, type CallOptions } from './client.js';

const REQUESTS_AT_ONCE = 8;

interface ApiGroup {
  preferredVersion?: { groupVersion: string };
  versions?: { groupVersion: string }[];
}

interface ApiResourceList {
  resources?: { name: string; kind: string; namespaced: boolean }[];
}

/** The API group of a custom kind. */
export const groupOfKind = (kind: Kind): string => kind.slice(shortKind(kind).length + 1);

/** The names of the API groups that the server has. */
export async function servedGroups(client: ApiClient, options?: CallOptions): Promise<Set<string>> {
  const { groups = [] } = (await client.getPath<{ groups?: { name: string }[] }>('/apis', options)) ?? {};
  return new Set(['core', ...groups.map(({ name }) => name)]);
}

/** Where the API server serves a kind. Undefined for a custom kind that is not installed. */
export async function discover(client: ApiClient, kind: Kind, options?: CallOptions): Promise<KindInfo | undefined> {
  if (isBuiltIn(kind)) return BUILT_IN_KINDS[kind];
  const name = shortKind(kind);
  for (const apiVersion of await versionsOf(client, groupOfKind(kind), options)) {
    const served = await client.getPath<ApiResourceList>(apiRoot(apiVersion), options);
    const found = served?.resources?.find((resource) => resource.kind === name && !resource.name.includes('/'));
    if (found) return { apiVersion, plural: found.name, namespaced: found.namespaced };
  }
  return undefined;
}

/** A group's versions, the preferred one first. The preferred version may not serve every kind of the group. */
async function versionsOf(client: ApiClient, group: string, options?: CallOptions): Promise<Set<string>> {
  if (group === 'core') return new Set(['v1']);
  const { preferredVersion, versions = [] } =
    (await client.getPath<ApiGroup>(`/apis/${encodeURIComponent(group)}`, options)) ?? {};
  return new Set([...(preferredVersion ? [preferredVersion] : []), ...versions].map((one) => one.groupVersion));
}

/** Everything that the server serves, as Helm lists it. A group that does not answer is listed without its kinds. */
export async function readApiVersions(client: ApiClient): Promise<string[] | undefined> {
  const { groups } = (await client.getPath<{ groups?: ApiGroup[] }>('/apis')) ?? {};
  if (!groups) return undefined;
  const all = ['v1', ...groups.flatMap(({ versions = [] }) => versions.map(({ groupVersion }) => groupVersion))];
  const lists = await pLimit(REQUESTS_AT_ONCE).map(all, async (version) => {
    const { resources = [] } = (await client.getPath<ApiResourceList>(apiRoot(version)).catch(() => undefined)) ?? {};
    return [version, ...resources.filter(({ name }) => !name.includes('/')).map(({ kind }) => `${version}/${kind}`)];
  });
  return [...new Set(lists.flat())].sort();
}
