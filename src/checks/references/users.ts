import type { ObjectRef } from '../../cluster/facts/meta.js';
import type { PodSpecFact } from '../../cluster/facts/pod-spec.js';
import { nestedIndex } from '../../cluster/indexes/definition.js';
import type { Key } from '../../cluster/indexes/groups.js';
import type { Kind } from '../../cluster/kinds.js';
import {
  ownTemplate,
  POD_AND_WORKLOAD_KINDS,
  type PodOrWorkload,
  withoutReplacedVolumes,
} from '../../cluster/pod-or-workload.js';
import { olderReplicaSets } from '../../cluster/revisions.js';
import type { ClusterView } from '../../cluster/view.js';
import { findObjectReferences } from './object-references.js';

/** The kind that the CSI volume attribute `secretProviderClass` names. */
export const SECRET_PROVIDER_CLASS = 'SecretProviderClass.secrets-store.csi.x-k8s.io';

/** The workload's pod spec, without the volumes that a StatefulSet's `volumeClaimTemplates` replace. */
export function effectiveSpec(workload: PodOrWorkload): PodSpecFact {
  return withoutReplacedVolumes(ownTemplate(workload)?.spec ?? { containers: [] }, workload);
}

const keyOf = ({ kind, namespace, name }: ObjectRef): Key => [kind, namespace, name];

function usedObjects(workload: PodOrWorkload): Key[] {
  const template = ownTemplate(workload);
  if (!template) return [];
  const pod = { annotations: template.annotations, spec: effectiveSpec(workload) };
  return findObjectReferences(pod, workload.namespace).map(keyOf);
}

const byUsedObject = nestedIndex(POD_AND_WORKLOAD_KINDS, usedObjects);

/** The workloads and stand-alone Pods that cannot start without the object, in no particular order. */
export function findUsers(view: ClusterView, kind: Kind, namespace: string, name: string): PodOrWorkload[] {
  return [...view.index(byUsedObject).get(kind, namespace, name)];
}

const replicaSetsByUsedObject = nestedIndex(['ReplicaSet'], ({ controller, replicas = 1, template, namespace }) =>
  controller?.kind === 'Deployment' && replicas > 0 && template
    ? findObjectReferences(template, namespace).map(keyOf)
    : [],
);

/** The Deployments whose unfinished rollout still has older pods that need the object. */
export function findOlderUsers(view: ClusterView, kind: Kind, namespace: string, name: string): PodOrWorkload[] {
  return [...view.index(replicaSetsByUsedObject).get(kind, namespace, name)].flatMap((set) => {
    const deployment = view.getCached('Deployment', namespace, set.controller?.name ?? '');
    return deployment && olderReplicaSets(view, deployment).includes(set) ? deployment : [];
  });
}
