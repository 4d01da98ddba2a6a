import type { ImageLookup, ImageQuery } from '../checks/images/image-facts.js';
import type { Change } from '../cluster/change.js';
import { refKey } from '../cluster/facts/meta.js';
import type { ClusterView } from '../cluster/view.js';
import type { KubeObject } from '../kube/types.js';
import type { Decision } from '../policy/decision.js';
import { withRegistryTrust } from '../policy/policy.js';
import { review } from '../policy/review.js';
import { type LoadedPolicy, loadPolicy } from '../sources/policy-file/load.js';
import type { ObjectReader } from '../sources/registry/prober.js';
import { shortHash } from '../util/hash.js';
import type { CheckSettings } from './check-settings.js';
import { PROBE_DEADLINE_MS } from './probing.js';

/** Reviews changes under one policy, against one cluster view. */
export interface Reviewer {
  review(change: Change): Promise<Decision>;
  close(): void;
}

export async function policyOf({ policy, registryCa = [] }: CheckSettings): Promise<LoadedPolicy> {
  const loaded = await loadPolicy(policy);
  if (registryCa.length === 0) return loaded;
  const { trustFromCaFiles } = await import('../sources/registry/trust-settings.js');
  return withRegistryTrust(loaded, trustFromCaFiles(registryCa));
}

export async function createReviewer(
  policy: LoadedPolicy,
  view: ClusterView,
  { probeRegistries }: CheckSettings,
  readCluster?: ObjectReader,
): Promise<Reviewer> {
  const decide = (change: Change, images?: ImageLookup): Decision =>
    review(policy, change, view, { entryPoint: 'check', now: Date.now() }, images);
  if (!probeRegistries) return { review: async (change) => decide(change), close: () => {} };

  const { createProber } = await import('../sources/registry/prober.js');
  const prober = createProber({ guard: { allowLoopback: true, ...policy.probes } });
  return {
    review(change) {
      const own = ownObjectsOf(change);
      const readObject: ObjectReader = async (kind, namespace, name) => {
        const key = refKey({ kind, namespace, name });
        return own.has(key) ? own.get(key) : readCluster?.(kind, namespace, name);
      };
      const wait = { deadlineMs: PROBE_DEADLINE_MS, readObject };
      return prober.withImages((images) => decide(change, (query) => images(withOwnSecrets(query, own))), wait);
    },
    close: () => prober.close(),
  };
}

/** By `refKey`, what the change writes. Undefined stands for what it deletes. */
type OwnObjects = ReadonlyMap<string, KubeObject | undefined>;

function ownObjectsOf({ applied, deleted = [] }: Change): OwnObjects {
  return new Map([
    ...deleted.map((fact) => [refKey(fact), undefined] as const),
    ...applied.map(({ fact, raw }) => [refKey(fact), raw] as const),
  ]);
}

/** Two overlays, or two revisions, may give one pull Secret different logins, and must not share an answer. */
function withOwnSecrets(query: ImageQuery, own: OwnObjects): ImageQuery {
  if (!query.pullSecrets) return query;
  const { namespace, names } = query.pullSecrets;
  const keys = names.map((name) => refKey({ kind: 'Secret', namespace, name }));
  const revision = shortHash(JSON.stringify(keys.map((key) => own.has(key) && own.get(key))));
  return { ...query, pullSecrets: { namespace, names, revision } };
}
