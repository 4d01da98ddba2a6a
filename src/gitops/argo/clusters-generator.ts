// Models the clusters generator of an ApplicationSet: applicationset/generators/cluster.go in argoproj/argo-cd.

import { requirementsOf, selects } from '../../kube/selectors.js';
import type { LabelSelector } from '../../kube/types.js';
import type { Fields } from '../../util/json.js';
import { entriesOf } from '../flux/sources.js';
import type { KnownObjects } from '../gitops-resource.js';
import { Unrenderable } from '../render-task.js';

const SECRET_TYPE = 'argocd.argoproj.io/secret-type';
const OWN_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' };

/** The clusters that the repository declares in Secrets. Argo CD's own needs no Secret, but then no selector matches it. */
export function declaredClusters(known: KnownObjects, selector: LabelSelector): Fields[] {
  const declared = known
    .ofKind('Secret')
    .filter(({ metadata }) => metadata?.labels?.[SECRET_TYPE] === 'cluster')
    .map((secret) => {
      const entries = entriesOf(secret);
      const { name = '', labels = {}, annotations = {} } = secret.metadata ?? {};
      const flat = Object.entries({ labels, annotations }).flatMap(([field, map]) =>
        Object.entries(map).map(([key, value]) => [`metadata.${field}.${key}`, value]),
      );
      return {
        ...Object.fromEntries(flat),
        name: entries.get('name') ?? name,
        server: entries.get('server') ?? name,
        metadata: { labels, annotations },
      };
    });
  const needsOwn =
    requirementsOf(selector).length === 0 && !declared.some(({ server }) => server === OWN_CLUSTER.server);
  const clusters = [
    ...declared.filter(({ metadata }) => selects(selector, metadata.labels)),
    ...(needsOwn ? [OWN_CLUSTER] : []),
  ];
  if (clusters.length === 0)
    throw new Unrenderable('its clusters generator selects no cluster that the repository declares');
  return clusters.map((cluster) => ({ ...cluster, nameNormalized: normalized(cluster.name) }));
}

export function normalized(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d.-]/g, '-');
}
