import { withOwnership } from '../../cluster/apply/ownership.js';
import type { Fact } from '../../cluster/facts/fact.js';
import type { KindInfo } from '../../cluster/kind-descriptor.js';
import type { Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { KubeObject } from '../../kube/types.js';
import { statusOf } from './api-error.js';
import type { ApiClient } from './client.js';
import { discover } from './discovery.js';
import {
  factOfItem,
  fieldSelectorOf,
  hiddenBecause,
  type KindOptions,
  kindsToRead,
  SECRETS_OFF,
} from './followed-kinds.js';
import { readServerVersion } from './server-version.js';

export interface ReadOptions extends KindOptions {
  /** Read namespaced kinds only here. */
  namespaces?: readonly string[];
  /** Where to read a kind that RBAC does not allow reading in all namespaces at once. */
  fallbackNamespaces?: readonly string[];
  /** Sees each object whole, as it arrives. */
  onObject?(fact: Fact, raw: KubeObject): void;
}

/** Reads the cluster into the view, once. A kind that cannot be read is hidden; any other failure throws. */
export async function readCluster(client: ApiClient, view: ClusterView, options: ReadOptions = {}): Promise<void> {
  if (options.readSecrets === false) view.coverage.hide('Secret', SECRETS_OFF);
  // One request first, so that a wrong address or login fails once and not for every kind.
  view.reportedVersion = await readServerVersion(client);
  await Promise.all(
    kindsToRead(options).map(async (kind) => {
      try {
        await readKind(client, view, kind, options);
      } catch (error) {
        const reason = hiddenBecause(kind, error) ?? brokenBecause(kind, error);
        if (!reason) throw error;
        view.coverage.hide(kind, reason);
      }
    }),
  );
}

/** A custom kind can fail while the others work, such as when its conversion webhook is down. */
function brokenBecause(kind: Kind, error: unknown): string | undefined {
  const status = statusOf(error) ?? 0;
  return kind.includes('.') && status >= 500 ? `the API server answered ${status} for the kind ${kind}` : undefined;
}

async function readKind(client: ApiClient, view: ClusterView, kind: Kind, options: ReadOptions): Promise<void> {
  const resource = await discover(client, kind);
  if (!resource) return view.coverage.cover(kind);
  const read = (namespace?: string): Promise<void> => readList(client, view, kind, resource, options, namespace);
  if (resource.namespaced && options.namespaces?.length) return readAllowed(options.namespaces, read);
  try {
    await read();
  } catch (error) {
    if (statusOf(error) !== 403 || !resource.namespaced || !options.fallbackNamespaces?.length) throw error;
    await readAllowed(options.fallbackNamespaces, read);
  }
}

/** Skips forbidden namespaces. Throws if all of them are forbidden. */
async function readAllowed(namespaces: readonly string[], read: (namespace: string) => Promise<void>): Promise<void> {
  let forbidden = 0;
  for (const namespace of namespaces) {
    try {
      await read(namespace);
    } catch (error) {
      if (statusOf(error) !== 403 || ++forbidden === namespaces.length) throw error;
    }
  }
}

async function readList(
  client: ApiClient,
  view: ClusterView,
  kind: Kind,
  resource: KindInfo,
  { onObject }: ReadOptions,
  namespace?: string,
): Promise<void> {
  await client.listEach(resource, { namespace, fieldSelector: fieldSelectorOf(kind) }, (item) => {
    const fact = withOwnership(factOfItem(kind, resource, item, view), item);
    view.put(fact);
    onObject?.(fact, item);
  });
  view.coverage.cover(kind, namespace);
}
