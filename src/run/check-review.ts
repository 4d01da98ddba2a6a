import type { ImageLookup, ImageQuery } from '../checks/images/image-facts.js';
import type { Change } from '../cluster/change.js';
import { refKey } from '../cluster/facts/meta.js';
import type { KubeObject } from '../kube/types.js';
import type { Decision } from '../policy/decision.js';
import { review } from '../policy/review.js';
import type { ObjectReader } from '../sources/object-reader.js';
import { shortHash } from '../util/hash.js';
import type { Runtime } from './runtime.js';

/** What the change writes, by `refKey`. Undefined stands for an object that it deletes. */
type OwnObjects = ReadonlyMap<string, KubeObject | undefined>;

/** Reviews a change as `check` does. Registry probes use the change's own pull Secrets before the cluster's. */
export function reviewChange({ policy, cluster, resolve }: Runtime, change: Change): Promise<Decision> {
  let own: OwnObjects | undefined;
  const ownObjects = (): OwnObjects => {
    own ??= ownObjectsOf(change);
    return own;
  };
  const readObject: ObjectReader = async (kind, namespace, name) => {
    const key = refKey({ kind, namespace, name });
    return ownObjects().has(key) ? ownObjects().get(key) : cluster.readObject?.(kind, namespace, name);
  };
  const withChangedSecrets = (images: ImageLookup): ImageLookup =>
    Object.assign((query: ImageQuery) => images(withOwnSecrets(query, ownObjects())), {
      willRunAgain: images.willRunAgain,
    });
  const request = { entryPoint: 'check', now: Date.now() } as const;
  return resolve((images) => review(policy(), change, cluster.view, request, images && withChangedSecrets(images)), {
    readObject,
  });
}

function ownObjectsOf({ applied, deleted = [] }: Change): OwnObjects {
  return new Map([
    ...deleted.map((fact) => [refKey(fact), undefined] as const),
    ...applied.map(({ fact, raw }) => [refKey(fact), raw] as const),
  ]);
}

/**
 * Adds a hash of the change's own pull Secrets to the query. Two overlays or revisions may give one Secret different
 * logins, and must not share a cached answer.
 */
function withOwnSecrets(query: ImageQuery, own: OwnObjects): ImageQuery {
  if (!query.pullSecrets) return query;
  const { namespace, names } = query.pullSecrets;
  const keys = names.map((name) => refKey({ kind: 'Secret', namespace, name }));
  const revision = shortHash(JSON.stringify(keys.map((key) => own.has(key) && own.get(key))));
  return { ...query, pullSecrets: { namespace, names, revision } };
}
