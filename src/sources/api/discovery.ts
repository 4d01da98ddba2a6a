// Finds the resource of a kind by API discovery. Upstream: k8s.io/client-go, discovery/discovery_client.go.

import type { KindInfo } from '../../cluster/kind-descriptor.js';
import { shortKind } from '../../cluster/kind-names.js';
import { BUILT_IN_KINDS, isBuiltIn, type Kind } from '../../cluster/kinds.js';
import { type ApiClient, apiRoot, type CallOptions } from './client.js';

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
