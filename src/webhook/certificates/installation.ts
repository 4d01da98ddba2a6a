import { BUILT_IN_KINDS } from '../../cluster/kinds.js';
import type { KubeObject } from '../../kube/types.js';
import type { ApiClient, Resource } from '../../sources/api/client.js';

const CALL_TIMEOUT_MS = 5000;

/** One install of podflight. `name` is that of its Service, its webhook configurations and its Lease. */
export interface Installation {
  client: Pick<ApiClient, 'get' | 'update' | 'apply'>;
  namespace: string;
  name: string;
}

export type NamedResource = Resource & { kind: string };

export function inTime(): { signal: AbortSignal } {
  return { signal: AbortSignal.timeout(CALL_TIMEOUT_MS) };
}

export function secretName({ name }: Installation): string {
  return `${name}-tls`;
}

/**
 * Reads one of podflight's own objects, and creates it empty if it is absent. The Service owns it, so it is
 * garbage-collected with the Service.
 */
export async function ownObject(
  installation: Installation,
  resource: NamedResource,
  name: string,
): Promise<KubeObject> {
  const { client, namespace } = installation;
  const found = await client.get(resource, namespace, name, inTime());
  if (found) return found;

  const service = await client.get(BUILT_IN_KINDS.Service, namespace, installation.name, inTime());
  if (!service) throw new Error(`Service ${namespace}/${installation.name} does not exist`);
  const owner = { apiVersion: 'v1', kind: 'Service', name: installation.name, uid: service.metadata?.uid };
  const empty = {
    apiVersion: resource.apiVersion,
    kind: resource.kind,
    metadata: { name, namespace, ownerReferences: [owner] },
  };
  // A server-side apply keeps what another replica has just written. Unlike a create, RBAC can limit it to one name.
  return client.apply(resource, namespace, name, empty, inTime());
}
