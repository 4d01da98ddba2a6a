import type { Fact } from '../../cluster/facts/fact.js';
import { refKey } from '../../cluster/facts/meta.js';
import { PULL_SECRET_KEYS } from '../../kube/image-credentials.js';
import type { KubeObject } from '../../kube/types.js';
import type { ObjectReader } from '../object-reader.js';

/** Keeps the Secrets and ConfigMaps of `kubectl get` output, because probes have no API server to read them from. */
export function listedObjects(): { keep(fact: Fact, raw: KubeObject): void; read: ObjectReader } {
  const kept = new Map<string, KubeObject>();
  return {
    keep(fact, raw) {
      const holdsNoLogin = fact.kind === 'Secret' && !PULL_SECRET_KEYS.has(fact.type ?? '');
      // A probe needs only the type of such a Secret, to say that it is the wrong one.
      if (holdsNoLogin) kept.set(refKey(fact), { kind: 'Secret', type: fact.type });
      else if (fact.kind === 'Secret' || fact.kind === 'ConfigMap') kept.set(refKey(fact), raw);
    },
    read: async (kind, namespace, name) => kept.get(refKey({ kind, namespace, name })),
  };
}
