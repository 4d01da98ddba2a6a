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

/** Reads an object of podflight's own. If absent, it is made empty and owned by the Service, to go when that goes. */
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
  // An apply leaves alone what a faster replica has written, and unlike a create, RBAC can tie it to one name.
  return client.apply(resource, namespace, name, empty, inTime());
}
