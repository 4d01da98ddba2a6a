import { type Fact, toFact } from '../../cluster/facts/fact.js';
import { shortKind } from '../../cluster/kind-names.js';
import { FOLLOWED_KINDS, type Kind } from '../../cluster/kinds.js';
import type { ClusterView } from '../../cluster/view.js';
import type { KubeObject } from '../../kube/types.js';
import { statusOf } from './api-error.js';
import type { Resource } from './client.js';

export interface KindOptions {
  /** Further kinds to read, such as those of a policy's producers. */
  customKinds?: readonly Kind[];
  /** True unless turned off. */
  readSecrets?: boolean;
}

export const SECRETS_OFF = 'reading Secrets is turned off';

export function kindsToRead({ customKinds = [], readSecrets = true }: KindOptions): Kind[] {
  const kinds = new Set([...FOLLOWED_KINDS, ...customKinds]);
  if (!readSecrets) kinds.delete('Secret');
  return [...kinds];
}

/** Helm's release records are most of a cluster's Secret bytes, and no pod uses them. */
export function fieldSelectorOf(kind: Kind): string | undefined {
  return kind === 'Secret' ? 'type!=helm.sh/release.v1' : undefined;
}

/** Why the kind cannot be read, if the error says that asking again soon will not help. */
export function hiddenBecause(kind: Kind, error: unknown): string | undefined {
  if (statusOf(error) === 403) return `RBAC does not allow reading the kind ${shortKind(kind)}`;
  if (statusOf(error) === 404) return `the API server does not serve the kind ${shortKind(kind)}`;
  return undefined;
}

/** The items of a LIST response have no `kind` or `apiVersion`, so these are added first. */
export function factOfItem(kind: Kind, { apiVersion }: Resource, item: KubeObject, view: ClusterView): Fact {
  item.kind ??= shortKind(kind);
  item.apiVersion ??= apiVersion;
  return toFact(item, undefined, view.declaredWorkloads);
}
