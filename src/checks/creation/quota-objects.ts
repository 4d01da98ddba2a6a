// Models object count quotas, such as count/replicasets.apps, in the ResourceQuota admission plugin:
// pkg/admission/plugin/resourcequota/controller.go in kubernetes/apiserver.

import type { QuotaFact } from '../../cluster/facts/admission.js';
import type { Fact } from '../../cluster/facts/fact.js';
import { describeRef } from '../../cluster/facts/meta.js';
import { childrenOf } from '../../cluster/owners.js';
import { isSameRevision } from '../../cluster/revisions.js';
import { thousandths } from '../../kube/quantity.js';
import { ONE } from '../../kube/resources.js';
import type { CheckContext } from '../context.js';
import { doubtIf } from '../doubt.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';

const REVISION = { kind: 'ControllerRevision', resource: 'count/controllerrevisions.apps' } as const;

/** What each controller must create before it creates a pod. */
const INTERMEDIATES = {
  Deployment: { kind: 'ReplicaSet', resource: 'count/replicasets.apps' },
  StatefulSet: REVISION,
  DaemonSet: REVISION,
  CronJob: { kind: 'Job', resource: 'count/jobs.batch' },
} as const;

export function exhaustedObjectCounts(subject: Subject, quota: QuotaFact, { view }: CheckContext): Observation[] {
  const { object, previous } = subject;
  if (object.kind === 'Pod' || object.podSetOf || !(object.kind in INTERMEDIATES) || quota.scopes.length > 0) return [];
  const { kind, resource } = INTERMEDIATES[object.kind as keyof typeof INTERMEDIATES];
  const hard = quota.hard[resource];
  if (hard === undefined) return [];
  const isThisRevision = (other: Fact): boolean => 'fingerprint' in other && isSameRevision(other, object);
  const isSeen = view.coverage.gap(kind, object.namespace) === undefined;
  const exists = isSeen ? childrenOf(view, object).some(isThisRevision) : !!previous && isThisRevision(previous);
  if (kind !== 'Job' && exists) return [];
  const used = isSeen ? BigInt(view.list(kind, object.namespace).length) * ONE : thousandths(quota.used?.[resource]);
  if (used + ONE <= thousandths(hard)) return [];
  // Finished Jobs are cleaned up. Old revisions are deleted only after a rollout has ended.
  const mayClear = used > 0n && (kind === 'Job' || !isSeen);
  return [
    {
      doubts: doubtIf(mayClear, 'may-clear', `some of the ${kind}s that count against the quota may be deleted soon`),
      field: 'spec',
      cause: `${quota.name} ${resource}`,
      message: `it needs a new ${kind}, and ${describeRef(quota)} allows ${hard} with ${used / ONE} in use`,
      symptom: `no new pod, "exceeded quota: ${quota.name}"`,
      fix: `delete old ${kind}s, or raise ${resource} in the quota`,
      curable: true,
      restsOn: [],
    },
  ];
}
