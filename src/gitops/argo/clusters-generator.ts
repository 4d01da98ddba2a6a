// Models the clusters generator of an ApplicationSet: applicationset/generators/cluster.go in argoproj/argo-cd.

import { requirementsOf, selects } from '../../kube/selectors.js';
import type { LabelSelector, Labels } from '../../kube/types.js';
import { distinct } from '../../util/distinct.js';
import type { Fields } from '../../util/json.js';
import { entriesOf } from '../flux/sources.js';
import type { KnownObjects } from '../gitops-resource.js';
import { Unrenderable } from '../render-task.js';

const SECRET_TYPE = 'argocd.argoproj.io/secret-type';
const OWN_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' };

/** The clusters that are given, or that the repository declares in Secrets. Argo CD's own needs no Secret, but then no selector matches it. */
export function declaredClusters(
  known: KnownObjects,
  selector: LabelSelector,
  given: readonly Labels[] = [],
): Fields[] {
  const inRepository = known
    .ofKind('Secret')
    .filter(({ metadata }) => metadata?.labels?.[SECRET_TYPE] === 'cluster')
    .map((secret) => {
      const entries = entriesOf(secret);
      const { name = '', labels = {}, annotations = {} } = secret.metadata ?? {};
      return parametersOf(entries.get('name') ?? name, entries.get('server') ?? name, { labels, annotations });
    });
  const declared = distinct(
    [
      ...given.map(({ name = '', server = name === OWN_CLUSTER.name ? OWN_CLUSTER.server : name, ...labels }) =>
        parametersOf(name, server, { labels: { [SECRET_TYPE]: 'cluster', ...labels }, annotations: {} }),
      ),
      ...inRepository,
    ],
    ({ name }) => name,
  );
  const needsOwn =
    requirementsOf(selector).length === 0 && !declared.some(({ server }) => server === OWN_CLUSTER.server);
  const clusters = [
    ...declared.filter(({ metadata }) => selects(selector, metadata.labels)),
    ...(needsOwn ? [OWN_CLUSTER] : []),
  ];
  if (clusters.length === 0)
    throw new Unrenderable('its clusters generator selects no cluster that the repository declares', '--argo-cluster');
  return clusters.map((cluster) => ({ ...cluster, nameNormalized: normalized(cluster.name) }));
}

type Metadata = Record<'labels' | 'annotations', Labels>;

function parametersOf(
  name: string,
  server: string,
  metadata: Metadata,
): { name: string; server: string; metadata: Metadata } {
  const flat = Object.entries(metadata).flatMap(([field, map]) =>
    Object.entries(map).map(([key, value]) => [`metadata.${field}.${key}`, value]),
  );
  return { ...Object.fromEntries(flat), name, server, metadata };
}

export function normalized(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d.-]/g, '-');
}
