import { kindOf } from '../../cluster/kinds.js';
import type { KubeObject } from '../../kube/types.js';
import { textOf, valueAt } from '../../util/json.js';
import type { SourceObject } from '../types.js';

const KEEPS_SEALED_SECRET = 'sealedsecrets.bitnami.com/skip-set-owner-references';

interface MadeSecret extends SourceObject {
  /** The Secret is deleted when its producer is deleted, or when the producer names another Secret. */
  isOwned: boolean;
}

function producedSecret(producer: KubeObject): { name?: string; isOwned: boolean } | undefined {
  const { name, annotations } = producer.metadata ?? {};
  switch (kindOf(producer)) {
    case 'ExternalSecret.external-secrets.io':
      return {
        name: textOf(valueAt(producer.spec, 'target', 'name')) ?? name,
        isOwned: (valueAt(producer.spec, 'target', 'creationPolicy') ?? 'Owner') === 'Owner',
      };
    case 'SealedSecret.bitnami.com': {
      const inTemplate = valueAt(producer.spec, 'template', 'metadata', 'annotations', KEEPS_SEALED_SECRET);
      return { name, isOwned: (inTemplate ?? annotations?.[KEEPS_SEALED_SECRET]) !== 'true' };
    }
    default:
      return undefined;
  }
}

/**
 * The Secrets that ExternalSecrets and SealedSecrets produce. A repository seldom holds a Secret itself, so it deletes
 * or renames one by editing the producer.
 */
export function secretsMadeBy(objects: readonly SourceObject[]): MadeSecret[] {
  return objects.flatMap(({ raw: producer, locate }) => {
    const { name, isOwned = false } = producedSecret(producer) ?? {};
    if (!name) return [];
    const raw = { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: producer.metadata?.namespace } };
    return [{ raw, locate, isOwned }];
  });
}
