import { BUILT_IN_KINDS } from '../../cluster/kinds.js';
import type { ObjectReader } from '../object-reader.js';
import type { ApiClient } from './client.js';
import type { KindOptions } from './followed-kinds.js';

const READ_TIMEOUT_MS = 5000;

/** Reads pull Secrets and CA ConfigMaps when a probe needs them, since the view keeps no values. */
export function objectReader(client: ApiClient, { readSecrets = true }: KindOptions = {}): ObjectReader {
  return async (kind, namespace, name) => {
    if (kind === 'Secret' && !readSecrets) return undefined;
    try {
      return await client.get(BUILT_IN_KINDS[kind], namespace, name, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
    } catch {
      return undefined;
    }
  };
}
