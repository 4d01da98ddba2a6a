// Models the effect of an apply on a live object, for the fields that facts keep. kubectl does the merge in
// staging/src/k8s.io/kubectl/pkg/cmd/apply/patcher.go in kubernetes/kubernetes.

import { FLUX_APPLY_POLICY } from '../../kube/managed-fields.js';
import { HOSTNAME } from '../../kube/node-requirements.js';
import { mergeFields } from '../../kube/strategic-merge.js';
import { isConditionTaint } from '../../kube/taints.js';
import { isSameFingerprint } from '../../kube/template-fingerprint.js';
import type { Fields } from '../../util/json.js';
import { fieldsOf, valueAt } from '../../util/json.js';
import type { Fact } from '../facts/fact.js';
import { isWorkload, podSetsOf } from '../facts/fact.js';
import { isScaledDown, type WorkloadFact } from '../facts/workload.js';
import { ownershipFrom } from './ownership.js';

// A server-side apply replaces these maps whole.
const ATOMIC_MAPS = ['nodeSelector', 'labelSelector'];

export interface Merged {
  fact: Fact;
  /** The live object has fields that the manifest lacks, and nothing says whether the apply removes them. */
  isAmbiguous?: boolean;
}

/**
 * The object once the manifest is applied. `original` is the manifest as it was applied before, if the caller has it.
 * `keepsUnowned` chooses the reading of an ambiguous apply.
 */
export function mergeWithLive(live: Fact, manifest: Fact, original: Fact | undefined, keepsUnowned: boolean): Merged {
  if (isStoredVersionOf(manifest, live)) return { fact: manifest };
  if (/^IfNotPresent$/i.test(manifest.annotations[FLUX_APPLY_POLICY] ?? '')) return { fact: live };
  const known = live.ownership ?? (original && ownershipFrom(live, original));
  const { others, fingerprint, isServerSide } = known ?? ownershipFrom(live, manifest);
  const keeps = known !== undefined || keepsUnowned || isPatchOfNode(manifest);
  let fact = withServerState(live, keeps ? mergeFields(others, manifest, isServerSide ? ATOMIC_MAPS : []) : manifest);
  if (isWorkload(fact) && isWorkload(live)) {
    fact = { ...fact, replicas: fact.replicas ?? (known ? undefined : live.replicas) };
    if (isSameFingerprint(fact.fingerprint, fingerprint))
      fact = { ...fact, fingerprint: live.fingerprint, fieldCount: live.fieldCount };
    fact = withRunState(live, fact);
  }
  return { fact, isAmbiguous: !known && !isPatchOfNode(manifest) && mattersToPods(manifest, others) };
}

/** An object from the API server is already whole. Its uid shows that, but a scaled-down ReplicaSet's fact has none. */
function isStoredVersionOf(fact: Fact, live: Fact): boolean {
  return isScaledDown(fact) || (fact.uid !== undefined && (fact.uid === live.uid || isScaledDown(live)));
}

/** The kubelet has set most of a Node. A manifest without the kubelet's own label only adds to that. */
const isPatchOfNode = ({ kind, labels }: Fact): boolean => kind === 'Node' && !(HOSTNAME in labels);

function mattersToPods(manifest: Fact, others: Fields = {}): boolean {
  if (!isWorkload(manifest)) return Object.keys(others).length > 0;
  const { maxSurge = '25%', maxUnavailable = '25%', partition } = fieldsOf(valueAt(others.strategy, 'rollingUpdate'));
  const isUsual =
    manifest.kind === 'Deployment'
      ? maxSurge === '25%' && maxUnavailable === '25%'
      : !partition && (maxSurge === 0 || maxSurge === '25%');
  const type = valueAt(others.strategy, 'type') ?? 'RollingUpdate';
  return !!(others.template || others.paused || others.suspended) || !isUsual || type !== 'RollingUpdate';
}

/** No manifest sets an object's identity, bindings and status. */
function withServerState(live: Fact, next: Fact): Fact {
  const { uid, createdAt, controller } = live;
  const merged = { ...next, uid, createdAt, controller: next.controller ?? controller };
  if (merged.kind === 'Pod' && live.kind === 'Pod') {
    return { ...merged, nodeName: live.nodeName ?? merged.nodeName, status: live.status };
  }
  if (merged.kind === 'Node' && live.kind === 'Node') {
    const conditions = live.taints.filter(
      (taint) => isConditionTaint(taint) && !merged.taints.some(({ key }) => key === taint.key),
    );
    return {
      ...live,
      labels: merged.labels,
      annotations: merged.annotations,
      taints: [...conditions, ...merged.taints],
    };
  }
  if (merged.kind === 'PersistentVolumeClaim' && live.kind === 'PersistentVolumeClaim') {
    const annotations = { ...live.annotations, ...merged.annotations };
    return { ...merged, annotations, spec: { ...live.spec, ...merged.spec }, phase: live.phase };
  }
  if (merged.kind === 'PersistentVolume' && live.kind === 'PersistentVolume') {
    return { ...merged, claimRef: merged.claimRef ?? live.claimRef, phase: live.phase };
  }
  if ('podSets' in merged) {
    const kept = podSetsOf(live);
    return {
      ...merged,
      podSets: merged.podSets?.map((set, index) => ({ ...set, uid, replicas: set.replicas ?? kept[index]?.replicas })),
    };
  }
  if (merged.kind === 'ResourceQuota' && live.kind === 'ResourceQuota') return { ...merged, used: live.used };
  if (merged.kind === 'ConfigMap' && live.kind === 'ConfigMap' && merged.placeholder && !live.ownership) {
    return { ...merged, keys: live.keys, binaryKeys: live.binaryKeys };
  }
  return merged;
}

function withRunState(live: WorkloadFact, merged: WorkloadFact): WorkloadFact {
  // A Job's template is immutable, so a different template means a new Job, which runs. A hook runs again on every
  // apply.
  const { fingerprint, annotations } = merged;
  const runsAgain =
    !isSameFingerprint(fingerprint, live.fingerprint) ||
    'helm.sh/hook' in annotations ||
    'argocd.argoproj.io/hook' in annotations;
  return {
    ...merged,
    restartedAt: merged.restartedAt ?? live.restartedAt,
    finished: runsAgain ? undefined : live.finished,
  };
}
