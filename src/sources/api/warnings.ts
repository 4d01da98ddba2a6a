import type { ClusterView } from '../../cluster/view.js';
import { type Warning, WarningLog } from '../../cluster/warnings.js';
import { statusOf } from './api-error.js';
import type { ApiClient } from './client.js';
import type { ReadOptions } from './read-cluster.js';

export const EVENTS = { apiVersion: 'v1', plural: 'events' };

/** Reads the Warning Events about the objects in the view. Undefined if RBAC forbids that. */
export async function readWarnings(
  client: ApiClient,
  view: ClusterView,
  { namespaces, fallbackNamespaces = [] }: ReadOptions = {},
): Promise<Warning[] | undefined> {
  const log = new WarningLog();
  const read = async (namespace?: string): Promise<boolean> => {
    try {
      await client.listEach(EVENTS, { namespace, fieldSelector: 'type=Warning' }, (event) => log.add(event));
      return true;
    } catch (error) {
      if (statusOf(error) === 403) return false;
      throw error;
    }
  };
  const readEach = async (names: readonly string[]): Promise<boolean> =>
    (await Promise.all(names.map((name) => read(name)))).includes(true);
  const isRead = namespaces?.length
    ? await readEach(namespaces)
    : (await read()) || (await readEach(fallbackNamespaces));
  return isRead ? log.current(view) : undefined;
}
