import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { ImageQuery } from '../../checks/images/image-facts.js';
import type { ObjectReader } from '../object-reader.js';
import { ProbeFailure } from './failure.js';

const REMEMBERED_BUNDLES = 32;

/** Turns declared CAs into TLS contexts, and keeps them: loading the public roots takes tens of milliseconds. */
export class TrustStore {
  private readonly contexts = new LRUCache<string, SecureContext>({ max: REMEMBERED_BUNDLES });

  /** Undefined where nothing is declared, so that this process's own trust applies. */
  async contextFor(query: ImageQuery, read?: ObjectReader): Promise<SecureContext | undefined> {
    if (!query.route.ca) return undefined;
    const bundles = [...query.route.ca, ...(await configMapBundles(query, read))];
    const key = bundles.join('\n');
    // Go accepts any certificate in its pool as a trust anchor, even one that is not a root.
    const context =
      this.contexts.get(key) ??
      createSecureContext({ ca: [...rootCertificates, ...bundles], allowPartialTrustChain: true });
    this.contexts.set(key, context);
    return context;
  }
}

async function configMapBundles({ route, reference }: ImageQuery, read?: ObjectReader): Promise<string[]> {
  const key = (route.url ? new URL(route.url).host : reference.registry).replace(':', '..');
  const bundles: string[] = [];
  for (const { namespace, name } of route.caConfigMaps ?? []) {
    const configMap = await read?.('ConfigMap', namespace, name).catch(() => undefined);
    if (!configMap) throw new ProbeFailure(`the nodes' CAs in ConfigMap ${namespace}/${name} could not be read`);
    const bundle = (configMap.data as Record<string, unknown> | undefined)?.[key];
    if (typeof bundle === 'string') bundles.push(bundle);
  }
  return bundles;
}
