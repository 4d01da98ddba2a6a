import { kindOf } from '../../cluster/kinds.js';
import type { KubeObject } from '../../kube/types.js';
import { textOf, valueAt } from '../../util/json.js';
import type { SourceObject } from '../types.js';

const KEEPS_SEALED_SECRET = 'sealedsecrets.bitnami.com/skip-set-owner-references';

interface MadeSecret extends SourceObject {
  /** It goes when its maker goes, or names another. */
  isOwned: boolean;
}

function productOf(maker: KubeObject): { name?: string; isOwned: boolean } | undefined {
  const { name, annotations } = maker.metadata ?? {};
  switch (kindOf(maker)) {
    case 'ExternalSecret.external-secrets.io':
      return {
        name: textOf(valueAt(maker.spec, 'target', 'name')) ?? name,
        isOwned: (valueAt(maker.spec, 'target', 'creationPolicy') ?? 'Owner') === 'Owner',
      };
    case 'SealedSecret.bitnami.com': {
      const mark = valueAt(maker.spec, 'template', 'metadata', 'annotations', KEEPS_SEALED_SECRET);
      return { name, isOwned: (mark ?? annotations?.[KEEPS_SEALED_SECRET]) !== 'true' };
    }
    default:
      return undefined;
  }
}

/** A repository seldom holds a Secret itself. It deletes or renames one through what makes it. */
export function secretsMadeBy(objects: readonly SourceObject[]): MadeSecret[] {
  return objects.flatMap(({ raw: maker, locate }) => {
    const { name, isOwned = false } = productOf(maker) ?? {};
    if (!name) return [];
    const raw = { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: maker.metadata?.namespace } };
    return [{ raw, locate, isOwned }];
  });
}
